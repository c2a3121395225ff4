/* One thread may begin a pause and another end it. So events wait until those of all threads have come, and
 * are then taken in order of time. */
#include "record/managed/collections.h"

#include "base/units.h"

enum { GC_START = 1, RESTART_END = 3, SUSPEND_BEGIN = 9 };
enum { SUSPEND_FOR_GC = 1, SUSPEND_FOR_GC_PREPARATION = 6 };

#define LONGEST_DISORDER HL_NS_PER_SECOND
#define OLDEST (HL_GENERATIONS - 1)

typedef struct {
    guint64 time;
    guint32 id;
    guint32 detail; /* the generation that is collected, or why threads are suspended */
} Step;

struct HlCollectionLog {
    GArray *waiting;
    guint64 pause_start; /* 0 outside a pause */
    guint32 generation;  /* of this pause, or HL_NO_ID */
    HlCollections totals[HL_GENERATIONS];
};

HlCollectionLog *hl_collection_log_new(void)
{
    return g_memdup2(&(HlCollectionLog){hl_array_new(Step), .generation = HL_NO_ID}, sizeof(HlCollectionLog));
}

void hl_collection_log_free(HlCollectionLog *log)
{
    g_array_unref(log->waiting);
    g_free(log);
}

void hl_collection_log_take(HlCollectionLog *log, const HlClrEvent *event)
{
    if (event->id != GC_START && event->id != RESTART_END && event->id != SUSPEND_BEGIN)
        return;
    HlCursor payload = event->payload;
    if (event->id == GC_START)
        hl_cursor_u32(&payload); /* its number */
    hl_push(log->waiting, Step, event->time, event->id, hl_cursor_u32(&payload));
}

static void end_pause(HlCollectionLog *log, guint64 time)
{
    guint64 pause = time - MIN(time, log->pause_start);
    HlCollections *totals = &log->totals[MIN(log->generation, OLDEST)];
    hl_collections_add(totals, (HlCollections){0, pause, pause});
    log->pause_start = 0;
}

static void take_step(HlCollectionLog *log, const Step *step)
{
    if (step->id == GC_START) {
        guint32 generation = MIN(step->detail, OLDEST);
        log->totals[generation].count++;
        log->generation = log->generation == HL_NO_ID ? generation : MAX(log->generation, generation);
    } else if (step->id == RESTART_END && log->pause_start) {
        end_pause(log, step->time);
    } else if (step->id == SUSPEND_BEGIN &&
               (step->detail == SUSPEND_FOR_GC || step->detail == SUSPEND_FOR_GC_PREPARATION)) {
        log->pause_start = step->time;
        log->generation = HL_NO_ID;
    }
}

void hl_collection_log_report(HlCollectionLog *log, gboolean is_last, HlHeap *heap)
{
    GArray *waiting = log->waiting;
    hl_array_sort(waiting, NULL);
    guint64 latest = waiting->len > 0 ? hl_last(waiting, Step)->time : 0;
    guint due = is_last ? waiting->len : hl_array_rank(waiting, latest - MIN(latest, LONGEST_DISORDER));
    for (guint i = 0; i < due; i++)
        take_step(log, hl_at(waiting, Step, i));
    g_array_remove_range(waiting, 0, due);
    for (guint i = 0; i < HL_GENERATIONS; i++)
        hl_collections_add(&heap->collections[i], log->totals[i]);
}
