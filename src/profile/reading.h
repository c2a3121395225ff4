/* A Reading is a Profile seen through one query: one metric, the filters, and one answer to "whose time is
 * it". Every view starts from one, so their totals agree. */
#pragma once

#include "profile/profile.h"

typedef enum { HL_FRAMES_SOURCE, HL_FRAMES_OWN, HL_FRAMES_ALL, HL_FRAMES_PHYSICAL } HlFrameMode;

/* All zeros asks for everything but idle waits. */
typedef struct {
    HlFrameMode frames;
    const char *metric;
    const GRegex *focus; /* keep the samples that have a matching frame */
    const GRegex *hide;  /* charge matching frames to their callers */
    const char *thread;  /* a thread's or a process's id or name */
    gboolean has_time;
    HlRange time;
    gboolean has_idle;        /* keep the waits for work; see activity.h */
    gboolean folds_recursion; /* a call of a function that is already on the stack goes back to that frame */
    gboolean begins_at_site;  /* with HL_FRAMES_ALL: leave out the callers of the innermost own frame */
} HlQuery;

/* A frame as the query reads it. Parents have lower ids. */
typedef struct {
    const char *file;
    guint32 line;
    guint32 function;
    guint32 parent; /* or HL_NO_ID */
    guint8 is_inlined;
    guint8 is_closure; /* it is a closure's frame that counts as `function` */
} HlPathNode;

/* All the samples of one stack. */
typedef struct {
    double value;
    guint32 stack;
    guint32 path;
} HlLeaf;

typedef struct HlSameCode HlSameCode;

typedef struct {
    HlProfile *profile;
    HlQuery query;
    const HlMetric *metric;
    const double *values; /* the metric's, for each sample */
    double total;
    double unfiltered_total; /* without idle waits, unless the query has them */
    double idle_total;       /* of those that it leaves out */
    GArray *paths;           /* HlPathNode */
    GArray *leaves;          /* HlLeaf */
    guint32 *path_of_stack;  /* HL_NO_ID for a stack that no leaf has */
    guint32 *counts_as;      /* for each function: the one that its closure frames went to, or HL_NO_ID */
    guint8 *thread_passes;
    HlIdMap path_ids;      /* with `begins_at_site`: by the parent and the profile's frame */
    GPtrArray *names;      /* see hl_reading_name */
    HlSameCode *same_code; /* see same_code.h */
} HlReading;

/* Borrows `profile`, which must be resolved, and what `query` points to. */
HlReading *hl_reading_new(HlProfile *profile, const HlQuery *query, GError **error);
void hl_reading_free(HlReading *reading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlReading, hl_reading_free)

/* The part of the sample's value that passes the filters. A time filter may take a part of an interval. */
double hl_reading_sample_value(const HlReading *reading, guint sample);

/* The part of that which falls in `time`. */
double hl_reading_sample_value_in(const HlReading *reading, guint sample, HlRange time);

/* What one sample stands for, on average; 0 if the metric is exact. */
double hl_reading_sample_weight(const HlReading *reading);

/* The function's name, with its parameters if it has overloads in this profile. */
static inline const char *hl_reading_name(const HlReading *reading, guint32 function)
{
    return reading->names->pdata[function];
}

static inline const HlPathNode *hl_reading_path(const HlReading *reading, guint32 path)
{
    return hl_at(reading->paths, HlPathNode, path);
}

/* Replaces `calls` with the HlPathNode of each call on `path`, innermost first. A closure's frame directly
 * inside its own function's is no call, but gives that one its line. */
void hl_reading_calls(const HlReading *reading, guint32 path, GArray *calls);
