/* The trace collector: has probes placed in a program, and sums up the calls that they report. */
#pragma once

#include "record/recorder.h"
#include "record/trace/choice.h"

typedef struct HlTraceCollector HlTraceCollector;

/* Borrows `options`. */
HlTraceCollector *hl_trace_collector_new(const HlTraceOptions *options);
void hl_trace_collector_free(HlTraceCollector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlTraceCollector, hl_trace_collector_free)

/* Its state is an HlTraceCollector. */
extern const HlCollector hl_trace_collector;
