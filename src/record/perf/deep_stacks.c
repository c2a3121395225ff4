/* Starts and stops the snapshots, and hands on the weight of samples that have none. */
#include "record/perf/deep_stacks.h"

#include "base/units.h"
#include "record/perf/snapshots.h"

/* How long a sample waits for another to take its weight. */
#define LONGEST_WAIT (250 * HL_NS_PER_MS)

/* Snapshots stop when no stack has needed one for this long. */
#define IDLE_TIME (2 * HL_NS_PER_SECOND)

/* A sample with a truncated stack, which is not yet in the profile or in its counts. */
typedef struct {
    HlSample sample;
    double weight;
    HlSample earlier; /* its thread's last deep sample with a snapshot; at time 0 if there is none */
} Waiting;

struct HlDeepStacks {
    HlEventSet *events;
    HlRecording *recording;
    HlSnapshots *snapshots; /* NULL while none are taken */
    guint64 last_needed;
    guint32 refused_pid;
    GArray *waiting; /* Waiting, oldest first */
    GArray *latest;  /* HlSample, by thread: the last deep sample with a snapshot */
    guint64 completed;
    guint64 handed_on;
};

HlDeepStacks *hl_deep_stacks_new(HlEventSet *events, HlRecording *recording)
{
    HlDeepStacks *deep = g_new(HlDeepStacks, 1);
    *deep =
        (HlDeepStacks){events, recording, .waiting = hl_array_new(Waiting), .latest = hl_array_new(HlSample)};
    return deep;
}

static void stop_snapshots(HlDeepStacks *deep)
{
    if (deep->snapshots && !deep->refused_pid)
        deep->refused_pid = hl_snapshots_refused_pid(deep->snapshots);
    g_clear_pointer(&deep->snapshots, hl_snapshots_stop);
}

void hl_deep_stacks_free(HlDeepStacks *deep)
{
    stop_snapshots(deep);
    g_array_unref(deep->waiting);
    g_array_unref(deep->latest);
    g_free(deep);
}

static void add_to_profile(HlDeepStacks *deep, HlSample sample, double weight, gboolean is_truncated)
{
    hl_recording_add_cpu_sample(deep->recording, sample, weight);
    hl_run_count_sample(&deep->recording->profile->run, is_truncated);
}

/* No later sample has come. The earlier one may be written by now, so a copy of it takes the weight. */
static void give_up(HlDeepStacks *deep, const Waiting *waiting)
{
    if (waiting->earlier.time && waiting->sample.time - waiting->earlier.time <= LONGEST_WAIT) {
        hl_recording_add_cpu_sample(deep->recording, waiting->earlier, waiting->weight);
        deep->handed_on++;
    } else {
        add_to_profile(deep, waiting->sample, waiting->weight, TRUE);
    }
}

/* `time` is counted from the start of the profile. */
static void give_up_before(HlDeepStacks *deep, guint64 time)
{
    guint count = 0;
    while (count < deep->waiting->len && hl_at(deep->waiting, Waiting, count)->sample.time < time)
        give_up(deep, hl_at(deep->waiting, Waiting, count++));
    g_array_remove_range(deep->waiting, 0, count);
}

static HlSample *latest_of(HlDeepStacks *deep, guint32 thread)
{
    if (thread >= deep->latest->len)
        g_array_set_size(deep->latest, thread + 1);
    return hl_at(deep->latest, HlSample, thread);
}

/* Removes the thread's waiting samples, and gives the sum of their weights. */
static double take_waiting_weight(HlDeepStacks *deep, guint32 thread)
{
    double weight = 0;
    guint kept = 0;
    for (guint i = 0; i < deep->waiting->len; i++) {
        Waiting waiting = *hl_at(deep->waiting, Waiting, i);
        if (waiting.sample.thread == thread)
            weight += waiting.weight;
        else
            *hl_at(deep->waiting, Waiting, kept++) = waiting;
    }
    deep->handed_on += deep->waiting->len - kept;
    g_array_set_size(deep->waiting, kept);
    return weight;
}

typedef struct {
    HlDeepStacks *deep;
    const HlPerfSample *sample;
    guint ring;
} Request;

static const HlStackCopies *fetch_snapshot(gpointer data)
{
    const Request *request = data;
    HlDeepStacks *deep = request->deep;
    deep->last_needed = request->sample->time;
    if (deep->snapshots)
        return hl_snapshots_find(deep->snapshots, request->ring, request->sample);
    deep->snapshots = hl_snapshots_start(deep->events);
    return NULL;
}

static guint64 since_start(const HlDeepStacks *deep, guint64 time)
{
    return time - MIN(time, deep->recording->start);
}

void hl_deep_stacks_add_sample(HlDeepStacks *deep, const HlPerfSample *sample, guint ring, guint32 thread)
{
    give_up_before(deep, since_start(deep, sample->time - LONGEST_WAIT));
    HlMoreStack more = {fetch_snapshot, &(Request){deep, sample, ring}};
    HlUnwound unwound =
        hl_perf_sample_stack(&deep->events->layout, sample, hl_arch_host(), deep->recording->machine,
                             deep->events->has[HL_EVENT_SWITCHES] ? &more : NULL);
    if (more.outcome == HL_MORE_STACK_EXHAUSTED)
        hl_snapshots_extend(deep->snapshots, ring);
    if (deep->snapshots)
        hl_snapshots_release(deep->snapshots, ring, sample);

    HlSample added = {since_start(deep, sample->time), unwound.stack, thread};
    double weight = (double)sample->period;
    /* In the kernel, whether a thread can be preempted does depend on its stack, so no weight moves there. */
    if (more.outcome == HL_MORE_STACK_NOT_NEEDED || sample->in_kernel) {
        add_to_profile(deep, added, weight, unwound.is_truncated);
    } else if (more.outcome == HL_MORE_STACK_UNAVAILABLE) {
        hl_push(deep->waiting, Waiting, added, weight, *latest_of(deep, thread));
    } else {
        deep->completed++;
        *latest_of(deep, thread) = added;
        add_to_profile(deep, added, weight + take_waiting_weight(deep, thread), unwound.is_truncated);
    }
}

gboolean hl_deep_stacks_are_read(const HlDeepStacks *deep)
{
    return deep->snapshots != NULL;
}

void hl_deep_stacks_maintain(HlDeepStacks *deep)
{
    if (deep->snapshots && hl_now() - deep->last_needed > IDLE_TIME) {
        stop_snapshots(deep);
        hl_deep_stacks_flush(deep);
    }
}

void hl_deep_stacks_flush(HlDeepStacks *deep)
{
    give_up_before(deep, G_MAXUINT64);
    g_array_set_size(deep->latest, 0);
}

void hl_deep_stacks_report(HlDeepStacks *deep)
{
    HlSink *sink = deep->recording->context->sink;
    stop_snapshots(deep);
    if (deep->refused_pid)
        hl_warn(sink, "stack-unreadable",
                "the memory of process %u may not be read, so its stacks are truncated at --stack-size\n"
                "run hotloupe with sudo; or, if you used --pid, let hotloupe start the program",
                deep->refused_pid);
    if (deep->last_needed)
        hl_say(sink, HL_SAY_DETAIL,
               "read %s deep stacks from the program's memory; they also carry the weight of %s samples that "
               "could not be read in time",
               hl_format_count((double)deep->completed).text, hl_format_count((double)deep->handed_on).text);
}
