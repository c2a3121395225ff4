/* Checks of what recording needs. */
#include "base/units.h"
#include "doctor/checks.h"
#include "process/live.h"
#include "record/perf/sampler.h"
#include "store/folder.h"

#include <unistd.h>

#define WANTED_SAMPLES 10
#define MOST_ROUNDS 100
#define ROUND_LENGTH (5 * HL_NS_PER_MS)

static void keep_busy(void)
{
    for (guint64 end = hl_now() + ROUND_LENGTH; hl_now() < end;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

/* Samples this very process, as `cpu --pid` would. */
static char *sample_self(const char *event, gboolean with_kernel, const HlContext *context, GError **error)
{
    HlSamplerOptions options = {hl_event_find(event, NULL), HL_DEFAULT_FREQUENCY, HL_DEFAULT_STACK_SIZE,
                                with_kernel};
    g_autoptr(HlProfile) profile = hl_profile_new("cpu");
    g_autoptr(HlMachine) machine = hl_machine_new(profile, hl_live_open_module, (gpointer)context);
    g_autoptr(GArray) fds = hl_array_new(struct pollfd);
    g_autoptr(HlPerfSampler) sampler = hl_perf_sampler_new(&options);
    HlRecording recording = {context, profile, machine, &(HlSubject){.pid = getpid()}, hl_now(), fds};
    if (!hl_perf_collector.attach(sampler, &recording, error))
        return NULL;
    for (guint round = 0; round < MOST_ROUNDS && profile->run.samples < WANTED_SAMPLES; round++) {
        keep_busy();
        hl_perf_collector.drain(sampler, &recording);
    }
    if (profile->run.samples > profile->run.truncated)
        return g_strdup_printf("took %u samples of %s, %u with a whole stack", (guint)profile->run.samples,
                               options.event->name, (guint)(profile->run.samples - profile->run.truncated));
    hl_fail(error, HL_ERROR_FAILED, "%s can be opened, but gave no %s\ntry `hotloupe cpu -e task-clock`",
            options.event->name, profile->run.samples ? "whole stack" : "samples");
    return NULL;
}

static char *check_sampling(const HlContext *context, GError **error)
{
    return sample_self(NULL, FALSE, context, error);
}

static char *check_counters(const HlContext *context, GError **error)
{
    char *found = sample_self("instructions", FALSE, context, NULL);
    if (!found)
        hl_fail(error, HL_ERROR_FAILED,
                "none can be sampled here, as is usual in a virtual machine\n"
                "only events such as -e cache-misses need them; CPU time does not");
    return found;
}

static char *check_kernel(const HlContext *context, GError **error)
{
    g_autofree char *sampled = sample_self(NULL, TRUE, context, error);
    if (!sampled)
        return NULL;
    return g_strdup(access("/proc/kcore", R_OK) == 0
                        ? "can be sampled, and its code read from /proc/kcore"
                        : "can be sampled; without /proc/kcore, listing its code needs its vmlinux");
}

static char *check_folder(const HlContext *context, GError **error)
{
    gboolean exists = g_file_test(HL_STORE_FOLDER, G_FILE_TEST_EXISTS);
    if (access(exists ? HL_STORE_FOLDER : ".", W_OK | X_OK) == 0)
        return g_strdup("recordings can go to ./" HL_STORE_FOLDER);
    hl_fail(error, HL_ERROR_FAILED,
            "you cannot write to ./" HL_STORE_FOLDER "\nrecord from another folder, or with -o FILE");
    return NULL;
}

const HlCheck hl_sampling_check = {"CPU sampling", FALSE, check_sampling};
const HlCheck hl_counters_check = {"hardware counters", FALSE, check_counters};
const HlCheck hl_folder_check = {"this folder", FALSE, check_folder};
const HlCheck hl_kernel_check = {"the kernel", FALSE, check_kernel};
