/* Chooses when the program is known, and then passes every call on. */
#include "record/cpu.h"

#include "record/agent/preload.h"
#include "record/timer/sampler.h"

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
    return !program                                 ? "a process that is already running"
           : options->with_kernel                   ? "the kernel"
           : !options->event->is_time               ? options->event->name
           : hl_is_linked_statically(program->path) ? "a program that is linked statically"
                                                    : NULL;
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

static gboolean flush(gpointer state, HlRecording *recording, gboolean is_last)
{
    const HlCpuSampler *sampler = state;
    return sampler->collector->flush(sampler->state, recording, is_last);
}

const HlCollector hl_cpu_collector = {"cpu", HL_SAMPLES_ADD, prepare, attach, drain, flush};
