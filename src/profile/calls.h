/* Each function's calls in a trace: how many there were, and how long one took. */
#pragma once

#include "profile/table.h"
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

static inline guint32 hl_traced_function_id(const HlProfile *profile, const HlTracedFunction *function)
{
    return hl_profile_frame(profile, hl_at(profile->locations, HlLocation, function->location), 0)->function;
}

/* The function that was called, for a stack of a trace. */
static inline guint32 hl_called_function(const HlProfile *profile, guint32 stack)
{
    return hl_profile_frame(profile, hl_profile_stack_location(profile, stack), 0)->function;
}

/* The ids (guint32) of the functions that led to the call, the nearest first. Those that are neither traced
 * nor the user's own are left out, unless no other is there. */
GArray *hl_call_callers(const HlProfile *profile, const GArray *stats, const HlCall *call);

typedef struct {
    HlTableRow row; /* in the reading's metric */
    double calls;
    double self_time;
    double total_time;
    const HlCallStats *stats;
} HlCallRow;

typedef struct {
    const HlReading *reading;
    GArray *stats; /* from hl_call_stats_new */
    GArray *rows;  /* HlCallRow, most self first: the traced functions that pass the filters, and any other to
                      which the query gives a figure of its own */
    double time;
    double calls;
} HlCallTable;

/* NULL unless the profile is a trace. */
HlCallTable *hl_call_table_new(const HlReading *reading);
void hl_call_table_free(HlCallTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlCallTable, hl_call_table_free)

/* Whether the call passes the reading's filters by thread and time. */
gboolean hl_reading_has_call(const HlReading *reading, const HlCall *call);

/* The single calls (HlCall) that pass all its filters: by thread, and each before those that it holds. */
GArray *hl_reading_single_calls(const HlReading *reading);

/* Fails for a trace, which knows the time of functions, and not that of their lines. */
gboolean hl_check_has_lines(const HlProfile *profile, GError **error);
