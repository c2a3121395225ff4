/* The heap collector: sums up what the heap agent tells of each allocation. */
#pragma once

#include "record/recorder.h"

typedef struct HlHeapCollector HlHeapCollector;

HlHeapCollector *hl_heap_collector_new(gboolean measures_unused);
void hl_heap_collector_free(HlHeapCollector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlHeapCollector, hl_heap_collector_free)

/* Its state is an HlHeapCollector. */
extern const HlCollector hl_heap_collector;
