/* Chooses when the program is known, and then passes every call on. */
#include "record/cpu.h"

#include "base/units.h"
#include "record/agent/preload.h"
#include "record/agent/protocol.h"
#include "record/runnable.h"
#include "record/survivors.h"
#include "record/timer/sampler.h"

#include <math.h>

/* Less than either of these is not worth a warning. Every process spends a little before and after its
 * samples. */
#define NOTABLE_UNSEEN_SHARE 0.05
#define NOTABLE_UNSEEN_TIME (20 * HL_NS_PER_MS)

/* In standard deviations. */
#define BEYOND_CHANCE 4

struct HlCpuSampler {
    HlSamplerKind kind;
    HlSamplerOptions options;
    const HlCollector *collector;
    gpointer state;
    double sampled_time; /* the sum of all samples so far */
    HlRunnableWatch runnable;
};

HlCpuSampler *hl_cpu_sampler_new(HlSamplerKind kind, const HlSamplerOptions *options)
{
    return g_memdup2(&(HlCpuSampler){kind, *options}, sizeof(HlCpuSampler));
}

void hl_cpu_sampler_free(HlCpuSampler *sampler)
{
    if (sampler->collector == &hl_perf_collector)
        hl_perf_sampler_free(sampler->state);
    else if (sampler->collector)
        hl_timer_sampler_free(sampler->state);
    g_free(sampler);
}

HlPerfSampler *hl_cpu_sampler_perf(const HlCpuSampler *sampler)
{
    return sampler->collector == &hl_perf_collector ? sampler->state : NULL;
}

/* What the timers cannot do, or NULL. */
static const char *find_obstacle(const HlSamplerOptions *options, const HlProgram *program)
{
    if (!program)
        return "a process that is already running";
    if (options->with_kernel)
        return "the kernel";
    if (!options->event->is_time)
        return options->event->name;
    g_autoptr(HlElfFile) file = hl_elf_file_peek(program->path);
    if (file && hl_is_built_for_musl(file))
        return "a program that is built for musl";
    return file && hl_is_linked_statically(file) ? "a program that is linked statically" : NULL;
}

static gboolean prepare(gpointer state, HlRecording *recording, const HlProgram *program, GStrv *environment,
                        GError **error)
{
    HlCpuSampler *sampler = state;
    g_autoptr(GError) refusal = NULL;
    gboolean is_allowed = hl_events_are_allowed(&refusal);
    if (sampler->kind == HL_SAMPLER_PERF || (sampler->kind == HL_SAMPLER_ANY && is_allowed)) {
        sampler->collector = &hl_perf_collector;
        sampler->state = hl_perf_sampler_new(&sampler->options);
        return TRUE;
    }
    const char *obstacle = find_obstacle(&sampler->options, program);
    if (obstacle)
        return hl_fail(error, HL_ERROR_REFUSED, "the timer sampler cannot sample %s%s%s", obstacle,
                       is_allowed ? "\n" : ", and ", is_allowed ? "leave out --sampler" : refusal->message);
    if (sampler->kind == HL_SAMPLER_ANY)
        hl_say(recording->context->sink, HL_SAY_STATUS,
               "this system refuses perf events, so the timer sampler is used (`hotloupe doctor` says more)");
    sampler->collector = &hl_timer_collector;
    sampler->state = hl_timer_sampler_new(sampler->options.frequency);
    return hl_timer_collector.prepare(sampler->state, recording, program, environment, error);
}

static gboolean attach(gpointer state, HlRecording *recording, GError **error)
{
    const HlCpuSampler *sampler = state;
    return sampler->collector->attach(sampler->state, recording, error);
}

static void drain(gpointer state, HlRecording *recording)
{
    HlCpuSampler *sampler = state;
    sampler->collector->drain(sampler->state, recording);
    hl_watch_runnable(&sampler->runnable, recording);
}

/* How far the samples may fall short of the kernel's count by chance alone. The kernel's total is exact, but
 * it divides that into user and system time by sampling at its tick. */
static double chance_shortfall(const HlRecording *recording, double period)
{
    double user = (double)recording->subject->user_time;
    double kernel = (double)recording->subject->kernel_time;
    double variance = period * period;
    if (!recording->samples_kernel && user + kernel > 0)
        variance += user * kernel / (user + kernel) * (period + (double)hl_timer_resolution());
    return BEYOND_CHANCE * sqrt(variance);
}

/* How much of the kernel's count of user time may really be time in the kernel. The kernel divides each
 * process's time by where its ticks fell, and calls all of it user time if none fell in the process. */
static double doubtful_user_time(const HlCpuSampler *sampler, const HlRecording *recording)
{
    const HlPerfSampler *perf = hl_cpu_sampler_perf(sampler);
    if (!perf || recording->samples_kernel)
        return 0;
    return (double)hl_perf_sampler_ended_processes(perf) * (double)hl_timer_resolution();
}

static const char *explain_gap(const HlPerfSampler *perf, gboolean may_be_kernel_time)
{
    if (!perf)
        return "timers miss programs that cannot load hotloupe's library, and the start and end of a "
               "process; perf events do not";
    if (hl_perf_sampler_was_fast(perf))
        return "the start and end of each short-lived thread or process are missed, even at this frequency";
    if (may_be_kernel_time)
        return "processes that end before their first sample are missed: raise -F; some of the rest may be "
               "time in the kernel, which --kernel samples";
    return "threads and processes that end before their first sample are missed: raise -F";
}

/* Lost samples are a gap of their own, and so count as seen here. */
static void check_against_kernel(const HlCpuSampler *sampler, const HlRecording *recording)
{
    HlRun *run = &recording->profile->run;
    const HlSubject *subject = recording->subject;
    run->cpu_time = subject->user_time + (recording->samples_kernel ? subject->kernel_time : 0);
    double period = (double)HL_NS_PER_SECOND / (double)run->frequency;
    double seen = sampler->sampled_time + (double)run->lost * period;
    double unseen = (double)run->cpu_time - seen;
    if (unseen <= NOTABLE_UNSEEN_SHARE * (double)run->cpu_time || unseen <= NOTABLE_UNSEEN_TIME ||
        unseen <= chance_shortfall(recording, period))
        return;
    const HlPerfSampler *perf = hl_cpu_sampler_perf(sampler);
    HlSink *sink = recording->context->sink;
    gboolean may_be_kernel_time = unseen <= doubtful_user_time(sampler, recording);
    /* At a high frequency few samples are missed, so this shortfall is no evidence of a gap. */
    if (may_be_kernel_time && hl_perf_sampler_was_fast(perf)) {
        hl_warn(sink, "kernel-time",
                "another %s of CPU time has no samples, and is probably time in the kernel, which for "
                "short-lived processes is counted as user time\n--kernel samples that too",
                hl_format_time(unseen).text);
        return;
    }
    run->unseen_time = (guint64)unseen;
    hl_warn(sink, "time-unseen", "the samples hold only %s of the program's %s of CPU time\n%s",
            hl_format_time(seen).text, hl_format_time((double)run->cpu_time).text,
            explain_gap(perf, may_be_kernel_time));
}

static gboolean flush(gpointer state, HlRecording *recording, gboolean is_last)
{
    HlCpuSampler *sampler = state;
    if (is_last)
        hl_warn_of_survivors(sampler->collector, sampler->state, recording);
    sampler->collector->flush(sampler->state, recording, is_last);
    if (hl_profile_metric(recording->profile, 0)->resource != HL_RESOURCE_CPU_TIME)
        return TRUE;
    sampler->sampled_time += hl_profile_total(recording->profile, 0);
    if (is_last)
        check_against_kernel(sampler, recording);
    return TRUE;
}

static void start_window(gpointer state)
{
    const HlCpuSampler *sampler = state;
    if (sampler->collector->start_window)
        sampler->collector->start_window(sampler->state);
}

const HlCollector hl_cpu_collector = {"cpu", HL_SAMPLES_ADD, prepare,      attach,
                                      drain, flush,          start_window, .follows_jits = TRUE};
