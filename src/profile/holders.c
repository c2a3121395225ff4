/* The recorder reads a lock's owner once, early in a wait. The lock may change hands while the wait goes on,
 * so the owner's intervals count only until it first frees the lock. That shows as the end of some wait for
 * that owner.
 *
 * Locks such as Rust's have no owner. If a wait for one ends just after another thread wakes from a sleep or
 * from I/O that lasted for most of the wait, that thread is taken for the holder, and marked as inferred. */
#include "profile/holders.h"

#include "base/units.h"

/* From a holder's waking to the end of the wait for its lock. Polling times both only this well. */
#define HAND_OVER_TIME (2 * HL_NS_PER_MS)

/* An interval that has this much of its span for itself is one wait, and not a sum of several. */
#define SINGLE_SHARE 0.95

/* Sums overlap one another and the intervals after them, so a search starts this many intervals early. */
#define LOOK_BACK 64
#define MOST_INTERVALS_PER_WAIT 4096

/* An interval in a list that is sorted by time. */
typedef struct {
    guint64 time;
    guint sample;
} Event;

struct HlHolders {
    HlReading *reading;    /* without filters */
    GHashTable *intervals; /* by thread id: its Event, by their start */
    GHashTable *releases;  /* by thread id: the Event at the end of each wait for that thread */
    GArray *wakings;       /* the Event at the end of each sleep and each wait for I/O */
};

static const HlSample *sample_at(const HlHolders *holders, guint index)
{
    return hl_at(holders->reading->profile->samples, HlSample, index);
}

static const HlThread *thread_at(const HlHolders *holders, guint index)
{
    return hl_at(holders->reading->profile->threads, HlThread, sample_at(holders, index)->thread);
}

static HlRange span_at(const HlHolders *holders, guint index)
{
    guint64 start = sample_at(holders, index)->time;
    guint64 duration = hl_profile_interval(holders->reading->profile, index).duration;
    return (HlRange){start, start + MIN(duration, G_MAXUINT64 - start)};
}

static guint32 holder_at(const HlHolders *holders, guint index)
{
    const HlProfile *profile = holders->reading->profile;
    return hl_profile_wait(profile, hl_profile_interval(profile, index).wait)->holder;
}

static gboolean is_single(const HlHolders *holders, guint index)
{
    HlRange span = span_at(holders, index);
    return holders->reading->values[index] >= SINGLE_SHARE * (double)(span.end - span.start);
}

static void add_event(GHashTable *lists, guint32 tid, Event event)
{
    GArray *list = g_hash_table_lookup(lists, GUINT_TO_POINTER(tid));
    if (!list) {
        list = hl_array_new(Event);
        g_hash_table_insert(lists, GUINT_TO_POINTER(tid), list);
    }
    g_array_append_val(list, event);
}

static void sort_events(gpointer key, gpointer list, gpointer unused)
{
    g_array_sort(list, hl_compare_keys);
}

HlHolders *hl_holders_new(const HlReading *reading)
{
    HlProfile *profile = reading->profile;
    HlQuery everything = {HL_FRAMES_ALL, reading->metric->name, .hide = reading->query.hide,
                          .has_idle = TRUE};
    HlHolders *holders = g_new(HlHolders, 1);
    *holders = (HlHolders){hl_reading_new(profile, &everything, NULL),
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                           hl_array_new(Event)};
    for (guint i = 0; i < profile->intervals->len; i++) {
        if (sample_at(holders, i)->thread == HL_NO_ID || hl_reading_sample_value(holders->reading, i) <= 0)
            continue;
        HlRange span = span_at(holders, i);
        HlActivity activity = hl_profile_activity(profile, i);
        add_event(holders->intervals, thread_at(holders, i)->tid, (Event){span.start, i});
        if (!activity.is_waiting || activity.is_idle || !is_single(holders, i))
            continue;
        if (activity.reason == HL_WAIT_LOCK && holder_at(holders, i))
            add_event(holders->releases, holder_at(holders, i), (Event){span.end, i});
        if (activity.reason == HL_WAIT_SLEEP || activity.reason == HL_WAIT_IO)
            hl_push(holders->wakings, Event, span.end, i);
    }
    g_hash_table_foreach(holders->intervals, sort_events, NULL);
    g_hash_table_foreach(holders->releases, sort_events, NULL);
    g_array_sort(holders->wakings, hl_compare_keys);
    return holders;
}

void hl_holders_free(HlHolders *holders)
{
    hl_reading_free(holders->reading);
    g_hash_table_unref(holders->intervals);
    g_hash_table_unref(holders->releases);
    g_array_unref(holders->wakings);
    g_free(holders);
}

static HlHolding holding_of(const HlHolders *holders, guint index, double value)
{
    const HlReading *reading = holders->reading;
    const HlSample *sample = sample_at(holders, index);
    return (HlHolding){value, sample->thread, sample->stack,
                       hl_site_of_path(reading, reading->path_of_stack[sample->stack]),
                       hl_profile_activity(reading->profile, index)};
}

/* The part of `wait` during which `holder` surely had the lock. */
static HlRange until_release(const HlHolders *holders, guint32 holder, HlRange wait)
{
    GArray *releases = g_hash_table_lookup(holders->releases, GUINT_TO_POINTER(holder));
    /* An end right after the start belongs to the lock's previous turn. */
    guint next = releases ? hl_array_rank(releases, wait.start + HL_NS_PER_MS) : 0;
    if (releases && next < releases->len)
        wait.end = MIN(wait.end, hl_at(releases, Event, next)->time);
    return wait;
}

static void share_among_intervals(const HlHolders *holders, GArray *intervals, HlRange time, double value,
                                  GArray *holdings)
{
    guint first = hl_array_rank(intervals, time.start);
    first -= MIN(first, LOOK_BACK);
    guint end = MIN(hl_array_rank(intervals, time.end), first + MOST_INTERVALS_PER_WAIT);
    double sum = 0;
    for (guint i = first; i < end; i++) {
        guint sample = hl_at(intervals, Event, i)->sample;
        double overlap = hl_reading_sample_value_in(holders->reading, sample, time);
        if (overlap <= 0)
            continue;
        HlHolding holding = holding_of(holders, sample, overlap);
        g_array_append_val(holdings, holding);
        sum += overlap;
    }
    for (guint i = 0; i < holdings->len; i++)
        hl_at(holdings, HlHolding, i)->value *= value / sum;
}

static void infer_holder(const HlHolders *holders, guint waiter, double value, GArray *holdings)
{
    HlRange wait = span_at(holders, waiter);
    guint64 length = wait.end - wait.start;
    guint found = HL_NO_ID;
    guint first = hl_array_rank(holders->wakings, wait.end - MIN(wait.end, HAND_OVER_TIME));
    guint end = MIN(hl_array_rank(holders->wakings, wait.end + HAND_OVER_TIME / 2), first + LOOK_BACK);
    for (guint i = first; i < end; i++) {
        guint other = hl_at(holders->wakings, Event, i)->sample;
        gboolean is_sibling = thread_at(holders, other)->pid == thread_at(holders, waiter)->pid &&
                              thread_at(holders, other) != thread_at(holders, waiter);
        if (!is_sibling || hl_reading_sample_value_in(holders->reading, other, wait) < (double)length / 2)
            continue;
        if (found != HL_NO_ID)
            return;
        found = other;
    }
    if (found == HL_NO_ID || length < 2 * HAND_OVER_TIME)
        return;
    HlHolding holding = holding_of(holders, found, value);
    holding.is_inferred = TRUE;
    g_array_append_val(holdings, holding);
}

void hl_holders_explain(const HlHolders *holders, guint sample, double value, GArray *holdings)
{
    g_array_set_size(holdings, 0);
    if (sample_at(holders, sample)->thread == HL_NO_ID)
        return;
    gboolean is_lock = hl_profile_activity(holders->reading->profile, sample).reason == HL_WAIT_LOCK;
    guint32 holder = holder_at(holders, sample);
    GArray *intervals = holder ? g_hash_table_lookup(holders->intervals, GUINT_TO_POINTER(holder)) : NULL;
    if (!intervals) {
        if (is_lock && !holder && is_single(holders, sample))
            infer_holder(holders, sample, value, holdings);
        return;
    }
    /* A sum of short waits does not say when, within its span, the lock was held. */
    if (!is_single(holders, sample)) {
        guint32 thread = sample_at(holders, hl_at(intervals, Event, 0)->sample)->thread;
        hl_push(holdings, HlHolding, value, thread, HL_NO_ID, {HL_NO_ID});
        return;
    }
    HlRange wait = span_at(holders, sample);
    share_among_intervals(holders, intervals, is_lock ? until_release(holders, holder, wait) : wait, value,
                          holdings);
}
