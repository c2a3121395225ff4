/* Chooses when the program is known, and then passes every call on. */
#include "record/cpu.h"

#include "base/units.h"
#include "record/agent/preload.h"
#include "record/timer/sampler.h"

/* Of the CPU time that the kernel has counted, where that is enough to tell. */
#define EXPECTED_SHARE 0.5
#define NOTABLE_TIME (200 * HL_NS_PER_MS)
#define NOTABLE_SAMPLES 50

struct HlCpuSampler {
    HlSamplerKind kind;
    HlSamplerOptions options;
    const HlCollector *collector;
    gpointer state;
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

/* What the timers cannot do, or NULL. */
static const char *find_obstacle(const HlSamplerOptions *options, const HlProgram *program)
{
    if (!program)
        return "a process that is already running";
    if (options->with_kernel)
        return "the kernel";
    if (!options->event->is_time)
        return options->event->name;
    g_autoptr(HlElfFile) file = hl_elf_file_open(program->path, NULL);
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
    const HlCpuSampler *sampler = state;
    sampler->collector->drain(sampler->state, recording);
}

static void warn_of_unseen_time(const HlCpuSampler *sampler, const HlRecording *recording)
{
    const HlRun *run = &recording->profile->run;
    guint64 period = HL_NS_PER_SECOND / run->frequency;
    guint64 used =
        recording->subject->user_time + (recording->samples_kernel ? recording->subject->kernel_time : 0);
    double seen = (double)(run->samples + run->lost) * (double)period;
    if (sampler->options.event->is_time && used > MAX(NOTABLE_TIME, NOTABLE_SAMPLES * period) &&
        seen < EXPECTED_SHARE * (double)used)
        hl_warn(recording->context->sink, "time-unseen",
                "the samples hold only %s of the program's %s of CPU time\n%s", hl_format_time(seen).text,
                hl_format_time((double)used).text,
                sampler->collector == &hl_perf_collector
                    ? "threads and processes that end before their first sample are missed: raise -F"
                    : "timers miss static programs, programs started without LD_PRELOAD, and the start and "
                      "end of a process; perf events do not");
}

static gboolean flush(gpointer state, HlRecording *recording, gboolean is_last)
{
    const HlCpuSampler *sampler = state;
    sampler->collector->flush(sampler->state, recording, is_last);
    if (is_last)
        warn_of_unseen_time(sampler, recording);
    return TRUE;
}

const HlCollector hl_cpu_collector = {"cpu", HL_SAMPLES_ADD, prepare, attach, drain, flush};
