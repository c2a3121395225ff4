/* Intervals of equal length, which doubles as the run goes on. */
#include "record/heap/timeline.h"

#define MAX_INTERVALS 256
#define FIRST_LENGTH 16000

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

/* Both are sorted by stack, and so is their sum. */
static GArray *add_changes(GArray *first, GArray *second)
{
    GArray *sum = hl_array_new(HlHeapChange);
    for (guint i = 0, j = 0; i < first->len || j < second->len;) {
        int order = i == first->len ? 1
                    : j == second->len
                        ? -1
                        : compare_changes(hl_at(first, HlHeapChange, i), hl_at(second, HlHeapChange, j));
        HlHeapChange change =
            order <= 0 ? *hl_at(first, HlHeapChange, i++) : *hl_at(second, HlHeapChange, j++);
        if (order == 0)
            change.bytes += hl_at(second, HlHeapChange, j++)->bytes;
        if (change.bytes != 0)
            g_array_append_val(sum, change);
    }
    return sum;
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
                add_changes(first->changes, second->changes));
    }
}

void hl_timeline_advance(HlTimeline *timeline, guint64 time, GArray *changes)
{
    HlHeapInterval *open = &timeline->open;
    g_array_sort(changes, compare_changes);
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
    hl_last(copy, HlHeapInterval)->changes = changes;
}
