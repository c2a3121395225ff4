/* Counts the garbage collections of one .NET process, and times their pauses.
 *
 * A *pause* lasts from when the runtime begins to suspend the program's threads until it has restarted them.
 * It belongs to the oldest generation whose collection starts in it. A pause in which none starts is a phase
 * of a background collection, and those are always of the oldest generation. */
#pragma once

#include "module/clr/nettrace.h"
#include "profile/heap.h"

typedef struct HlCollectionLog HlCollectionLog;

HlCollectionLog *hl_collection_log_new(void);
void hl_collection_log_free(HlCollectionLog *log);

/* Takes any event, and uses those that it knows. */
void hl_collection_log_take(HlCollectionLog *log, const HlClrEvent *event);

/* Adds the totals so far to `heap`. They lack the last moments unless `is_last` is set. */
void hl_collection_log_report(HlCollectionLog *log, gboolean is_last, HlHeap *heap);
