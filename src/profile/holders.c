/* The recorder reads a lock's owner once, early in a wait. The lock may change hands while the wait goes on,
 * so the owner's intervals count only until it frees the lock. That shows as the end of any wait for that
 * lock, and what the owner did until then stands for the whole wait.
 *
 * Locks such as Rust's have no owner. If a wait for one ends just after another thread wakes from a sleep or
 * from I/O that lasted for most of the wait, that thread is taken for the holder, and marked as inferred. */
#include "profile/holders.h"

#include "base/units.h"

/* Owners are read, and polling times a wait, only this promptly. */
#define RESOLUTION (2 * HL_NS_PER_MS)

/* A holder that wakes may have to queue for a core, for up to this share of the wait for its lock. */
#define HAND_OVER_SHARE 0.1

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
    GHashTable *releases;  /* by a lock's name: the Event at the end of each wait for it */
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

static const HlWait *wait_at(const HlHolders *holders, guint index)
{
    const HlProfile *profile = holders->reading->profile;
    return hl_profile_wait(profile, hl_profile_interval(profile, index).wait);
}

static gboolean is_single(const HlHolders *holders, guint index)
{
    HlRange span = span_at(holders, index);
    return holders->reading->values[index] >= SINGLE_SHARE * (double)(span.end - span.start);
}

static void add_event(GHashTable *lists, gconstpointer key, Event event)
{
    GArray *list = g_hash_table_lookup(lists, key);
    if (!list) {
        list = hl_array_new(Event);
        g_hash_table_insert(lists, (gpointer)key, list);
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
        add_event(holders->intervals, GUINT_TO_POINTER(thread_at(holders, i)->tid), (Event){span.start, i});
        if (!activity.is_waiting || activity.is_idle || !is_single(holders, i))
            continue;
        /* Locks without a name count as one, which can only end a turn early. */
        if (activity.reason == HL_WAIT_LOCK)
            add_event(holders->releases, wait_at(holders, i)->object, (Event){span.end, i});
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
    return (HlHolding){value, sample->thread, sample->stack, hl_wait_site(reading, sample->stack),
                       hl_profile_activity(reading->profile, index)};
}

/* The start of a wait for a lock, until the lock is next freed. */
static HlRange first_turn(const HlHolders *holders, guint waiter)
{
    HlRange wait = span_at(holders, waiter);
    GArray *releases = g_hash_table_lookup(holders->releases, wait_at(holders, waiter)->object);
    guint next = releases ? hl_array_rank(releases, wait.start) : 0;
    if (releases && next < releases->len)
        wait.end = MIN(wait.end, hl_at(releases, Event, next)->time);
    return wait;
}

/* An owner that is itself waiting for `lock` has not taken it yet, or has freed it, so that does not count.
 */
static void share_among_intervals(const HlHolders *holders, GArray *intervals, const char *lock, HlRange time,
                                  double value, GArray *holdings)
{
    guint first = hl_array_rank(intervals, time.start);
    first -= MIN(first, LOOK_BACK);
    guint end = MIN(hl_array_rank(intervals, time.end), first + MOST_INTERVALS_PER_WAIT);
    double sum = 0;
    for (guint i = first; i < end; i++) {
        guint sample = hl_at(intervals, Event, i)->sample;
        double overlap = hl_reading_sample_value_in(holders->reading, sample, time);
        if (overlap <= 0 || (lock && wait_at(holders, sample)->object == lock))
            continue;
        HlHolding holding = holding_of(holders, sample, overlap);
        g_array_append_val(holdings, holding);
        sum += overlap;
    }
    for (guint i = 0; i < holdings->len; i++)
        hl_at(holdings, HlHolding, i)->value *= value / sum;
}

/* Of the threads that woke just before the wait ended, the first, as the others may have waited for it too.
 * But a sleep goes before I/O: no other thread can have ended a sleep. */
static void infer_holder(const HlHolders *holders, guint waiter, double value, GArray *holdings)
{
    HlRange wait = span_at(holders, waiter);
    double length = (double)(wait.end - wait.start);
    if (length < 2 * RESOLUTION)
        return;
    guint64 hand_over = RESOLUTION + (guint64)(HAND_OVER_SHARE * length);
    guint first = hl_array_rank(holders->wakings, wait.end - hand_over);
    guint end = MIN(hl_array_rank(holders->wakings, wait.end + RESOLUTION / 2), first + LOOK_BACK);
    guint found = HL_NO_ID;
    for (guint i = first; i < end; i++) {
        guint other = hl_at(holders->wakings, Event, i)->sample;
        gboolean is_sibling = thread_at(holders, other)->pid == thread_at(holders, waiter)->pid &&
                              thread_at(holders, other) != thread_at(holders, waiter);
        if (!is_sibling || hl_reading_sample_value_in(holders->reading, other, wait) < length / 2)
            continue;
        gboolean slept = hl_profile_activity(holders->reading->profile, other).reason == HL_WAIT_SLEEP;
        if (found == HL_NO_ID || slept)
            found = other;
        if (slept)
            break;
    }
    if (found == HL_NO_ID)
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
    /* A sum of short waits does not say when, within its span, the lock was held. */
    gboolean is_one_lock_wait =
        hl_profile_activity(holders->reading->profile, sample).reason == HL_WAIT_LOCK &&
        is_single(holders, sample);
    guint32 holder = wait_at(holders, sample)->holder;
    if (!holder && is_one_lock_wait)
        infer_holder(holders, sample, value, holdings);
    GArray *intervals = holder ? g_hash_table_lookup(holders->intervals, GUINT_TO_POINTER(holder)) : NULL;
    if (!intervals)
        return;
    HlRange turn = is_one_lock_wait ? first_turn(holders, sample) : (HlRange){0};
    if (turn.end - turn.start >= RESOLUTION)
        share_among_intervals(holders, intervals, wait_at(holders, sample)->object, turn, value, holdings);
    if (holdings->len == 0) {
        guint32 thread = sample_at(holders, hl_at(intervals, Event, 0)->sample)->thread;
        hl_push(holdings, HlHolding, value, thread, HL_NO_ID, {HL_NO_ID});
    }
}
