/* Checks of what is preloaded into a program: each records a shell. */
#include "base/files.h"
#include "base/units.h"
#include "doctor/checks.h"
#include "record/cpu.h"
#include "record/heap/collector.h"
#include "store/reader.h"

/* `what` is the name of one sample. */
static char *record_shell(const char *script, const char *what, const HlCollector *collector, gpointer state,
                          const HlContext *context, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("hotloupe-XXXXXX", error);
    if (!folder)
        return NULL;
    g_autofree char *path = g_build_filename(folder, "shell.loupe", NULL);
    g_autoptr(HlSink) quiet = hl_sink_new(NULL, NULL);
    HlContext inner = {quiet, context->settings};
    char *argv[] = {"/bin/sh", "-c", (char *)script, NULL};
    HlProgram program = {.path = argv[0], .argv = argv, .command = argv[0]};
    HlRecordOptions options = {&program, .output = path, .is_unlisted = TRUE};
    HlRecordResult result = {0};
    g_autoptr(HlProfile) profile = hl_record(collector, state, &options, &inner, &result, error)
                                       ? hl_recording_read(path, &inner, error)
                                       : NULL;
    g_free(result.path);
    hl_remove_tree(folder);
    if (!profile)
        return NULL;
    const HlRun *run = &profile->run;
    if (run->samples > run->truncated)
        return g_strdup_printf("saw %u %s%s of /bin/sh, %u with a whole stack", (guint)run->samples, what,
                               hl_plural(run->samples), (guint)(run->samples - run->truncated));
    const HlWarning *cause = hl_sink_warning(quiet, 0);
    if (cause)
        hl_fail(error, HL_ERROR_FAILED, "%s", cause->text);
    else
        hl_fail(error, HL_ERROR_FAILED, "no %s of /bin/sh was seen with a whole stack", what);
    return NULL;
}

static char *check_heap(const HlContext *context, GError **error)
{
    g_autoptr(HlHeapCollector) collector = hl_heap_collector_new((HlHeapOptions){0});
    return record_shell("x=1", "allocation", &hl_heap_collector, collector, context, error);
}

static char *check_timers(const HlContext *context, GError **error)
{
    HlSamplerOptions options = {hl_event_find(NULL, NULL), HL_DEFAULT_FREQUENCY};
    g_autoptr(HlCpuSampler) sampler = hl_cpu_sampler_new(HL_SAMPLER_TIMER, &options);
    return record_shell("i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done", "sample", &hl_cpu_collector,
                        sampler, context, error);
}

const HlCheck hl_heap_check = {"heap profiling", TRUE, check_heap};
const HlCheck hl_timers_check = {"the timer sampler", TRUE, check_timers};
