/* Turns the records of the kernel's rings into samples. */
#include "record/perf/sampler.h"

#include "base/units.h"
#include "process/live.h"
#include "record/perf/deep_stacks.h"
#include "record/perf/rate.h"

/* A nap delays the notice of deep stacks and short-lived threads, so it is only this share of the run so far.
 */
#define NAPS_PER_RUN 50

/* The rings wake the recorder about as often by themselves. */
#define SHORTEST_NAP (5 * HL_NS_PER_MS)

/* For each kind of event that takes samples, the thread whose events report this one. */
typedef struct {
    guint32 opened_on[HL_EVENT_PURPOSES];
} ThreadState;

struct HlPerfSampler {
    HlSamplerOptions options;
    HlEventSet *events;
    HlRate rate;
    guint64 ended_processes;
    HlDeepStacks *deep_stacks;
    GArray *threads; /* ThreadState, by the profile's thread */
    HlRecording *recording;
    HlPerfWatchFunc watch; /* or NULL */
    gpointer watch_data;
};

HlPerfSampler *hl_perf_sampler_new(const HlSamplerOptions *options)
{
    HlPerfSampler *sampler = g_new(HlPerfSampler, 1);
    *sampler = (HlPerfSampler){.options = *options, .threads = hl_array_new(ThreadState)};
    return sampler;
}

void hl_perf_sampler_free(HlPerfSampler *sampler)
{
    g_clear_pointer(&sampler->deep_stacks, hl_deep_stacks_free);
    g_clear_pointer(&sampler->events, hl_event_set_free);
    g_array_unref(sampler->threads);
    g_free(sampler);
}

void hl_perf_sampler_watch_switches(HlPerfSampler *sampler, HlPerfWatchFunc watch, gpointer data)
{
    sampler->options.with_switches = TRUE;
    sampler->watch = watch;
    sampler->watch_data = data;
}

gboolean hl_perf_sampler_has_switches(const HlPerfSampler *sampler)
{
    return sampler->events->has[HL_EVENT_SWITCHES];
}

gboolean hl_perf_sampler_was_fast(const HlPerfSampler *sampler)
{
    return hl_rate_was_high(&sampler->rate);
}

guint64 hl_perf_sampler_ended_processes(const HlPerfSampler *sampler)
{
    return sampler->ended_processes;
}

static gboolean attach(gpointer state, HlRecording *recording, GError **error)
{
    HlPerfSampler *sampler = state;
    HlSamplerOptions *options = &sampler->options;
    HlSink *sink = recording->context->sink;
    const HlEvent *event = options->event;
    const HlArch *arch = hl_arch_host();
    if (!arch || !arch->registers)
        return hl_fail(error, HL_ERROR_FAILED, "hotloupe cannot record on this kind of processor");
    guint fastest = (guint)CLAMP(hl_kernel_setting("perf_event_max_sample_rate", G_MAXINT), 1, G_MAXINT);
    if (options->frequency > fastest) {
        hl_warn(sink, "frequency", "sampled at %u Hz, the most that kernel.perf_event_max_sample_rate allows",
                fastest);
        options->frequency = fastest;
    }
    sampler->recording = recording;
    sampler->events =
        hl_event_set_open(options, hl_raised_frequency(options, fastest), recording->subject, error);
    if (!sampler->events)
        return FALSE;
    hl_rate_init(&sampler->rate, sampler->events, options->frequency);
    sampler->deep_stacks = hl_deep_stacks_new(sampler->events, recording);
    hl_event_set_add_waiters(sampler->events, recording->fds);
    hl_say(sink, HL_SAY_DETAIL,
           "sampling %s at %u Hz with %u bytes of stack, through a ring of %zu KiB for each core",
           event->name, options->frequency, options->stack_size & ~7U, sampler->events->ring_size >> 10);

    recording->samples_kernel = options->with_kernel;
    if (options->with_kernel)
        hl_machine_set_kernel(recording->machine, hl_kernel_open(recording->context));
    HlRun *run = &recording->profile->run;
    run->event = event->name;
    run->frequency = options->frequency;
    run->has_times = TRUE;
    hl_profile_add_metric(recording->profile, event->is_time ? hl_cpu_metric : hl_event_metric(event->name));
    return recording->subject->is_ours ||
           hl_live_read_process(recording->machine, (guint32)recording->subject->pid, error);
}

/* A thread that began while we attached may have both events of its own and inherited ones. */
static gboolean is_duplicate(HlPerfSampler *sampler, guint32 thread, const HlOpenEvent *source)
{
    if (thread >= sampler->threads->len)
        g_array_set_size(sampler->threads, thread + 1);
    guint32 *opened_on = &hl_at(sampler->threads, ThreadState, thread)->opened_on[source->purpose];
    if (!*opened_on)
        *opened_on = source->tid;
    return *opened_on != source->tid;
}

/* A repeater's child has no name until it executes the program, and is our own code until then. */
static gboolean is_repeaters(const HlRecording *recording, guint32 thread)
{
    const HlThread *described = hl_at(recording->profile->threads, HlThread, thread);
    return hl_subject_is_repeater(recording->subject, described->pid) ||
           (recording->subject->is_repeater && !described->process);
}

/* A sample weighs as much as its period. The kernel varies that for all events but the clocks. */
static void take_sample(HlPerfSampler *sampler, const HlPerfSample *sample, guint ring)
{
    const HlOpenEvent *source = hl_event_set_find(sampler->events, sample->id);
    if (!source || !hl_rate_accepts(&sampler->rate, source->purpose, sample->time))
        return;
    guint32 thread = hl_machine_thread(sampler->recording->machine, sample->pid, sample->tid);
    if (is_duplicate(sampler, thread, source) || is_repeaters(sampler->recording, thread))
        return;
    hl_rate_note_sample(&sampler->rate, sample->period);
    hl_deep_stacks_add_sample(sampler->deep_stacks, sample, ring, thread);
}

static void take_exit(HlPerfSampler *sampler, HlCursor body)
{
    guint32 pid = hl_cursor_u32(&body);
    hl_cursor_skip(&body, sizeof(guint32)); /* its parent */
    guint32 tid = hl_cursor_u32(&body);
    if (tid == pid)
        sampler->ended_processes++;
    hl_rate_note_exit(&sampler->rate);
}

static void take_record(const HlPerfRecord *record, guint ring, gpointer state)
{
    HlPerfSampler *sampler = state;
    HlRecording *recording = sampler->recording;
    HlPerfSample sample;
    if (record->type == PERF_RECORD_SAMPLE && hl_perf_sample_read(&sampler->events->layout, record, &sample))
        take_sample(sampler, &sample, ring);
    else if (record->type == PERF_RECORD_EXIT)
        take_exit(sampler, record->body);
    else if (record->type == PERF_RECORD_THROTTLE)
        hl_warn(recording->context->sink, "throttled",
                "the kernel paused sampling at times, so the times are too low\nrecord with a lower -F");
    recording->profile->run.lost += hl_perf_record_lost(record);
    hl_perf_record_apply(record, recording->machine);
    if (sampler->watch && record->type != PERF_RECORD_SAMPLE)
        sampler->watch(sampler->watch_data, &sampler->events->layout, record);
}

/* How long the rings may be left alone, which spares most wake-ups; 0 if they must wake the recorder. */
static guint choose_nap_ms(const HlPerfSampler *sampler)
{
    const HlRecording *recording = sampler->recording;
    gboolean serves_another_collector = recording->take_cpu_sample != NULL;
    /* Only a clock's samples come at a known rate. */
    gboolean is_steady = sampler->options.event->is_time && !sampler->rate.is_raised;
    if (serves_another_collector || !is_steady || hl_deep_stacks_are_read(sampler->deep_stacks))
        return 0;
    guint64 nap = MIN(recording->profile->run.duration / NAPS_PER_RUN, hl_event_set_slack(sampler->events));
    return nap < SHORTEST_NAP ? 0 : (guint)(nap / HL_NS_PER_MS);
}

static void drain(gpointer state, HlRecording *recording)
{
    HlPerfSampler *sampler = state;
    g_array_set_size(sampler->threads, recording->profile->threads->len);
    hl_rings_drain(sampler->events->rings, &sampler->events->layout, take_record, sampler);
    hl_event_set_maintain(sampler->events, recording->fds);
    hl_rate_adjust(&sampler->rate);
    hl_deep_stacks_maintain(sampler->deep_stacks);
    recording->nap_ms = choose_nap_ms(sampler);
}

static gboolean flush(gpointer state, HlRecording *recording, gboolean is_last)
{
    const HlPerfSampler *sampler = state;
    if (is_last || recording->has_windows)
        hl_deep_stacks_flush(sampler->deep_stacks);
    if (!is_last)
        return TRUE;
    /* A ring tells of its losses only with its next record, and counts context switches among them. */
    hl_event_set_count_lost(sampler->events, &recording->profile->run.lost);
    hl_rate_report(&sampler->rate, recording->context->sink);
    hl_deep_stacks_report(sampler->deep_stacks);
    return TRUE;
}

const HlCollector hl_perf_collector = {"cpu", HL_SAMPLES_ADD, NULL, attach, drain, flush};
