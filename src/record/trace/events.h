/* Follows the threads and modules of traced processes, and hands each hit to its thread's shadow stack. */
#pragma once

#include "record/agent/agents.h"
#include "record/trace/shadow.h"

typedef struct {
    HlRecording *recording;
    HlCatalog *catalog;
    HlCallTally tally;
    HlIdMap roots;             /* the ids of threads' root contexts, by process and thread id */
    HlCallContext *other_root; /* shared by the threads past the limit; or NULL */
    double cost_sum;           /* of the measurements of one timed hit, in parts of ticks */
    guint64 cost_count;
} HlTraceEvents;

/* `catalog` is borrowed. `tally.contexts` must be set before the first event. */
void hl_trace_events_init(HlTraceEvents *events, HlRecording *recording, HlCatalog *catalog);
void hl_trace_events_clear(HlTraceEvents *events);

/* For an HlAgentListener, whose data starts with an HlTraceEvents. */
void hl_trace_events_take(gpointer data, HlAgentProcess *process, HlEventRun *run);
void hl_trace_events_end(gpointer data, HlAgentProcess *process);

/* Of one timed call, in nanoseconds. */
double hl_trace_events_probe_cost(const HlTraceEvents *events);
