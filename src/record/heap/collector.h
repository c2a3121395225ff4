/* The heap collector: sums up what the heap agent tells of each allocation. */
#pragma once

#include "record/recorder.h"

typedef struct HlHeapCollector HlHeapCollector;

typedef struct {
    gboolean measures_unused;
    guint64 sample_period;   /* the mean bytes between two recorded allocations; with 0, all are recorded */
    gboolean is_only_native; /* the user knows that a managed heap is not seen */
} HlHeapOptions;

HlHeapCollector *hl_heap_collector_new(HlHeapOptions options);
void hl_heap_collector_free(HlHeapCollector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlHeapCollector, hl_heap_collector_free)

/* Its state is an HlHeapCollector. */
extern const HlCollector hl_heap_collector;
