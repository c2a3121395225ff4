/* Intervals of equal length, which doubles as the run goes on. */
#include "record/heap/timeline.h"

#define MAX_INTERVALS 256
#define FIRST_LENGTH 16000
#define MOST_RISES 16

void hl_timeline_init(HlTimeline *timeline)
{
    *timeline = (HlTimeline){hl_heap_timeline_new(), {.end = FIRST_LENGTH}, FIRST_LENGTH};
}

void hl_timeline_clear(HlTimeline *timeline)
{
    g_array_unref(timeline->intervals);
}

static int compare_changes(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const HlHeapChange *)a)->stack, ((const HlHeapChange *)b)->stack);
}

static int compare_rises(gconstpointer a, gconstpointer b)
{
    const HlHeapChange *left = a;
    const HlHeapChange *right = b;
    return HL_COMPARE(right->rise - hl_heap_least_rise(right), left->rise - hl_heap_least_rise(left));
}

/* Nearly every stack rises and falls again in each interval, so only the highest rises are kept. This leaves
 * the changes sorted by stack, without those that say nothing. */
static GArray *thin_out(GArray *changes)
{
    g_array_sort(changes, compare_rises);
    g_autoptr(GArray) all = changes;
    GArray *kept = hl_array_new(HlHeapChange);
    for (guint i = 0; i < all->len; i++) {
        HlHeapChange change = *hl_at(all, HlHeapChange, i);
        if (i >= MOST_RISES)
            change.rise = hl_heap_least_rise(&change);
        if (change.bytes != 0 || change.at_most != 0 || change.rise != 0)
            g_array_append_val(kept, change);
    }
    g_array_sort(kept, compare_changes);
    return kept;
}

static HlHeapChange join_change(HlHeapChange first, HlHeapChange second, gboolean is_second_higher)
{
    return (HlHeapChange){MAX(first.stack, second.stack), first.bytes + second.bytes,
                          is_second_higher ? first.bytes + second.at_most : first.at_most,
                          MAX(first.rise, first.bytes + second.rise)};
}

/* The changes of two intervals, each sorted by stack, as those of one. */
static GArray *join_changes(GArray *first, GArray *second, gboolean is_second_higher)
{
    GArray *sum = hl_array_new(HlHeapChange);
    for (guint i = 0, j = 0; i < first->len || j < second->len;) {
        int order = i == first->len ? 1
                    : j == second->len
                        ? -1
                        : compare_changes(hl_at(first, HlHeapChange, i), hl_at(second, HlHeapChange, j));
        HlHeapChange of_first = order <= 0 ? *hl_at(first, HlHeapChange, i++) : (HlHeapChange){0};
        HlHeapChange of_second = order >= 0 ? *hl_at(second, HlHeapChange, j++) : (HlHeapChange){0};
        HlHeapChange joined = join_change(of_first, of_second, is_second_higher);
        g_array_append_val(sum, joined);
    }
    return thin_out(sum);
}

static void join_neighbours(HlTimeline *timeline)
{
    g_autoptr(GArray) old = timeline->intervals;
    timeline->intervals = hl_heap_timeline_new();
    timeline->length *= 2;
    for (guint i = 0; i < old->len; i += 2) {
        const HlHeapInterval *first = hl_at(old, HlHeapInterval, i);
        const HlHeapInterval *second = first + 1;
        const HlHeapInterval *higher = second->most > first->most ? second : first;
        hl_push(timeline->intervals, HlHeapInterval, second->end, second->live, higher->most,
                higher->time_of_most, MAX(first->resident, second->resident),
                join_changes(first->changes, second->changes, higher == second));
    }
}

void hl_timeline_advance(HlTimeline *timeline, guint64 time, GArray *changes)
{
    HlHeapInterval *open = &timeline->open;
    changes = thin_out(changes);
    do {
        open->changes = changes ? g_steal_pointer(&changes) : hl_array_new(HlHeapChange);
        g_array_append_vals(timeline->intervals, open, 1);
        if (timeline->intervals->len == MAX_INTERVALS)
            join_neighbours(timeline);
        *open = (HlHeapInterval){open->end + timeline->length, open->live, open->live, open->end};
    } while (time >= open->end);
}

void hl_timeline_copy(const HlTimeline *timeline, guint64 time, GArray *changes, GArray *copy)
{
    g_array_append_vals(copy, timeline->intervals->data, timeline->intervals->len);
    for (guint i = 0; i < copy->len; i++)
        g_array_ref(hl_at(copy, HlHeapInterval, i)->changes);
    g_array_append_vals(copy, &timeline->open, 1);
    hl_last(copy, HlHeapInterval)->end = time;
    hl_last(copy, HlHeapInterval)->changes = thin_out(changes);
}
