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
        if (report->kind != HL_AGENT_SAMPLE)
            continue;
        const HlSampleEvent *sample = &report->payload.sample;
        g_autofree char *name = g_strndup(sample->thread_name, sizeof sample->thread_name);
        if (*name)
            hl_machine_name(recording->machine, process->pid, report->thread, name);
        guint32 thread = hl_machine_thread(recording->machine, process->pid, report->thread);
        hl_recording_add_cpu_sample(recording, (HlSample){report->time, report->stack, thread},
                                    (double)sample->cpu_time);
    }
}

static gboolean prepare(gpointer state, HlRecording *recording, const HlProgram *program, GStrv *environment,
                        GError **error)
{
    static const HlAgentListener listener = {"libhotloupe-timer.so", take_samples, .follows_jits = TRUE};
    HlTimerSampler *sampler = state;
    sampler->recording = recording;
    HlAgentPlan plan = {.sample_period = sampler->period};
    sampler->agents = hl_agents_new(&listener, sampler, plan, environment, recording, error);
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
    hl_profile_add_metric(recording->profile, hl_cpu_metric);
    hl_say(recording->context->sink, HL_SAY_DETAIL, "sampling with timers at %u Hz", (guint)run->frequency);
    return TRUE;
}

static void drain(gpointer state, HlRecording *recording)
{
    const HlTimerSampler *sampler = state;
    hl_agents_drain(sampler->agents);
    if (!recording->seeks_survivors)
        return;
    /* A forked child is silent until its first sample. To find it, all of /proc is read, which is too slow to
     * do while anything is still being timed. */
    g_autoptr(GArray) running = hl_agents_find_running(sampler->agents);
    for (guint i = 0; i < running->len; i++)
        hl_machine_add_process(recording->machine, *hl_at(running, guint32, i));
}

static gboolean flush(gpointer state, HlRecording *recording, gboolean is_last)
{
    HlTimerSampler *sampler = state;
    if (is_last)
        hl_agents_finish(sampler->agents);
    recording->profile->run.lost += hl_agents_take_lost(sampler->agents);
    if (is_last && hl_agents_count(sampler->agents) == 0)
        hl_warn(recording->context->sink, "not-watched",
                "the program did not load hotloupe's library, so the timer sampler saw "
                "nothing\n" HL_CANNOT_PRELOAD);
    return TRUE;
}

static void start_window(gpointer state)
{
    const HlTimerSampler *sampler = state;
    hl_agents_forget_stacks(sampler->agents);
    hl_machine_forget_threads(sampler->recording->machine);
}

const HlCollector hl_timer_collector = {"cpu", HL_SAMPLES_ADD, prepare, attach, drain, flush, start_window};
