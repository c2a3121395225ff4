/* What a trace has beside its samples.
 *
 * The samples hold the calls and the self time of each stack, and cover every call. The innermost frame of
 * such a stack is the function that was called. Here is what does not add up: how long single calls took. All
 * times are in nanoseconds. */
#pragma once

#include "profile/profile.h"

/* In the order in which a recording has them. */
typedef enum { HL_TRACE_TIME, HL_TRACE_CALLS, HL_TRACE_METRICS } HlTraceMetric;

extern const HlMetric hl_trace_metrics[HL_TRACE_METRICS];

/* The longest calls of the run are kept singly, and beside those the slowest of each function. */
#define HL_KEPT_CALLS 20000
#define HL_SLOWEST_CALLS 5

/* Durations are counted in buckets. Each doubling has this many of equal width, so a bucket's middle is
 * within 1.6% of all that is in it. */
#define HL_BUCKET_BITS 5
#define HL_BUCKETS_PER_DOUBLING (1U << HL_BUCKET_BITS)
#define HL_DOUBLINGS (64 - HL_BUCKET_BITS + 1)

static inline guint hl_duration_bucket(guint64 duration)
{
    guint shift = 63 - (guint)__builtin_clzll(duration | HL_BUCKETS_PER_DOUBLING) - HL_BUCKET_BITS;
    return shift * HL_BUCKETS_PER_DOUBLING + (guint)(duration >> shift);
}

/* The shortest duration in the bucket. */
guint64 hl_bucket_start(guint bucket);

typedef struct {
    guint64 bucket;
    guint64 calls;
} HlBucket;

/* These values are stored in recordings. */
typedef enum {
    HL_CALLS_PARTIAL = 1,    /* some copy of the function has no probes, so there may have been more calls */
    HL_CALLS_INCOMPLETE = 2, /* some call's end was not seen, so it may seem longer or shorter than it was */
} HlCallsFlags;

/* A function that has probes, and was called. In a merged profile, one function may have several of these. */
typedef struct {
    guint32 location; /* whose innermost frame is the function */
    guint flags;
    guint64 shortest;
    guint64 longest;
    GArray *histogram; /* HlBucket, in order; empty if its calls were only counted */
} HlTracedFunction;

typedef struct {
    guint64 duration; /* less the cost of probes, and less the time that its fiber was suspended */
    guint64 start;
    guint64 extent; /* by the clock, from its start to its end */
    guint32 stack;
    guint32 thread;
} HlCall;

typedef struct {
    const char *name;
    const char *file;    /* or NULL */
    const char *reason;  /* a clause about the function */
    gboolean is_partial; /* other copies of it have probes */
} HlUntraced;

struct HlTrace {
    double probe_cost;        /* of one timed call, as it was measured and subtracted */
    guint64 probed_functions; /* whether they were called or not */
    guint64 call_limit;
    guint64 kept_from;   /* every call that took longer than this is among `calls` */
    gboolean is_rebuilt; /* the program was built anew, with other inlining */
    GArray *functions;   /* HlTracedFunction */
    GArray *calls;       /* HlCall, the longest first */
    GArray *untraced;    /* HlUntraced */
    GStringChunk *strings;
};

HlTrace *hl_trace_new(void);
void hl_trace_free(HlTrace *trace);

/* Copies the strings. */
void hl_trace_add_untraced(HlTrace *trace, HlUntraced untraced);

/* Puts the longest call first. */
void hl_trace_sort_calls(HlTrace *trace);

/* Where the things of one profile begin in another, to which they were appended. */
typedef struct {
    guint32 location;
    guint32 stack;
    guint32 thread;
    guint64 time;
} HlMergeOffsets;

void hl_trace_merge(HlProfile *profile, const HlProfile *other, HlMergeOffsets offsets);
