/* Each function's calls in a trace: how many there were, and how long one took. */
#pragma once

#include "profile/trace.h"

/* A call of less than this many times the probes' cost is too short for its time to mean much. */
#define HL_LEAST_TELLING_COSTS 3

typedef struct {
    gboolean is_traced;
    guint flags;         /* HlCallsFlags */
    guint64 timed_calls; /* 0 if it was only counted, and then the rest is zero too */
    guint64 shortest;
    guint64 median;
    guint64 p99;
    guint64 longest;
    gboolean is_too_short;
    GArray *histogram; /* HlBucket, in order; or NULL */
    guint slowest_count;
    const HlCall *slowest[HL_SLOWEST_CALLS];
} HlCallStats;

/* An HlCallStats for each function of the profile, which must have a trace. They are of the whole run. */
GArray *hl_call_stats_new(const HlProfile *profile);

/* The function that was called, for a stack of a trace. */
static inline guint32 hl_called_function(const HlProfile *profile, guint32 stack)
{
    return hl_profile_frame(profile, hl_profile_stack_location(profile, stack), 0)->function;
}

/* The ids (guint32) of the functions that led to the call, the nearest first. Those that are neither traced nor the
 * user's own are left out, unless no other is there. */
GArray *hl_call_callers(const HlProfile *profile, const GArray *stats, const HlCall *call);
