/* Sums up how long calls took, in memory that does not grow with their number. */
#pragma once

#include "profile/trace.h"

/* The longest of the calls that it was offered: a heap, with the shortest of them first. */
typedef struct {
    guint64 floor; /* a call must take at least this long to get in */
    guint capacity;
    guint count;
    HlCall *calls;
} HlLongestCalls;

void hl_longest_calls_add(HlLongestCalls *longest, const HlCall *call);
void hl_longest_calls_clear(HlLongestCalls *longest);

/* Of one function. */
typedef struct {
    guint64 shortest;
    HlLongestCalls slowest;
    guint64 *counts[HL_DOUBLINGS]; /* by bucket; each doubling's are allocated on first use */
} HlDurations;

HlDurations *hl_durations_new(void);
void hl_durations_free(HlDurations *durations);

static inline void hl_durations_count(HlDurations *durations, guint64 duration)
{
    guint bucket = hl_duration_bucket(duration);
    guint64 **counts = &durations->counts[bucket / HL_BUCKETS_PER_DOUBLING];
    if (G_UNLIKELY(!*counts))
        *counts = g_new0(guint64, HL_BUCKETS_PER_DOUBLING);
    (*counts)[bucket % HL_BUCKETS_PER_DOUBLING]++;
    durations->shortest = MIN(durations->shortest, duration);
}

/* Fills in the function's extremes and histogram, and appends its slowest calls to `calls`. */
void hl_durations_report(const HlDurations *durations, HlTracedFunction *function, GArray *calls);

/* Sorts the trace's calls, and drops those that are there twice. */
void hl_trace_tidy_calls(HlTrace *trace);
