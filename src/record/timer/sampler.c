/* Turns the timer agent's events into samples. */
#include "record/timer/sampler.h"

#include "base/units.h"
#include "record/agent/agents.h"
#include "record/agent/preload.h"

struct HlTimerSampler {
    guint64 period;
    HlRecording *recording;
    HlAgents *agents;
};

HlTimerSampler *hl_timer_sampler_new(guint frequency)
{
    HlTimerSampler *sampler = g_new0(HlTimerSampler, 1);
    sampler->period = MAX(HL_NS_PER_SECOND / frequency, hl_timer_resolution());
    return sampler;
}

void hl_timer_sampler_free(HlTimerSampler *sampler)
{
    g_clear_pointer(&sampler->agents, hl_agents_free);
    g_free(sampler);
}

static void take_samples(gpointer data, HlAgentProcess *process, const HlAgentReport *reports, guint count)
{
    HlTimerSampler *sampler = data;
    HlRecording *recording = sampler->recording;
    for (const HlAgentReport *report = reports; report < reports + count; report++) {
        const HlAgentEvent *event = &report->event;
        if (event->kind != HL_AGENT_SAMPLE)
            continue;
        const guint64 name[] = {event->old_address, event->written, 0};
        hl_machine_name(recording->machine, process->pid, (guint32)event->address, (const char *)name);
        guint32 thread = hl_machine_thread(recording->machine, process->pid, (guint32)event->address);
        hl_profile_add_sample(recording->profile, (HlSample){event->time, report->stack, thread},
                              &(double){(double)event->size});
    }
}

static gboolean prepare(gpointer state, HlRecording *recording, const HlProgram *program, GStrv *environment,
                        GError **error)
{
    static const HlAgentListener listener = {take_samples, .follows_jits = TRUE};
    HlTimerSampler *sampler = state;
    g_autofree char *period = g_strdup_printf("%" G_GUINT64_FORMAT, sampler->period);
    *environment = g_environ_setenv(*environment, HL_AGENT_PERIOD_VARIABLE, period, TRUE);
    sampler->recording = recording;
    sampler->agents =
        hl_agents_new("libhotloupe-timer.so", environment, recording, &listener, sampler, error);
    return sampler->agents != NULL;
}

static gboolean attach(gpointer state, HlRecording *recording, GError **error)
{
    const HlTimerSampler *sampler = state;
    HlRun *run = &recording->profile->run;
    run->event = HL_TIMER_EVENT;
    run->frequency = (HL_NS_PER_SECOND + sampler->period / 2) / sampler->period;
    run->has_times = TRUE;
    /* Time in the kernel is charged to the call that went there. */
    recording->samples_kernel = TRUE;
    hl_profile_add_metric(recording->profile, "cpu", "ns");
    hl_say(recording->context->sink, HL_SAY_DETAIL, "sampling with timers at %u Hz", (guint)run->frequency);
    return TRUE;
}

static void drain(gpointer state, HlRecording *recording)
{
    hl_agents_drain(((HlTimerSampler *)state)->agents);
}

static gboolean flush(gpointer state, HlRecording *recording, gboolean is_last)
{
    HlTimerSampler *sampler = state;
    if (!is_last)
        return TRUE;
    recording->profile->run.lost = hl_agents_finish(sampler->agents);
    if (hl_agents_count(sampler->agents) == 0)
        hl_warn(recording->context->sink, "not-watched",
                "the program did not load hotloupe's library, so the timer sampler saw "
                "nothing\n" HL_CANNOT_PRELOAD);
    return TRUE;
}

const HlCollector hl_timer_collector = {"cpu", HL_SAMPLES_ADD, prepare, attach, drain, flush};
