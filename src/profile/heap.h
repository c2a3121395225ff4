/* What a heap profile has beside its samples: figures that do not add up, and the timeline. */
#pragma once

#include "profile/profile.h"

/* The metrics of a heap profile, in the order in which a recording has them. */
typedef enum {
    HL_HEAP_BYTES,
    HL_HEAP_ALLOCATIONS,
    HL_HEAP_PEAK,
    HL_HEAP_LEAKED, /* live at the end; hl_heap_set_apart moves the runtime's part to HL_HEAP_KEPT */
    HL_HEAP_KEPT,
    HL_HEAP_REALLOCS,
    HL_HEAP_COPIED,
    HL_HEAP_SHORT_LIVED,
    HL_HEAP_MAPPED,
    HL_HEAP_UNUSED, /* only with --unused */
    HL_HEAP_METRICS
} HlHeapMetric;

extern const HlMetric hl_heap_metrics[HL_HEAP_METRICS];

/* A block is short-lived if it is freed before this many more are allocated. */
#define HL_SHORT_LIFE 8

#define HL_HEAP_CLASSES 8

/* The largest size and the longest lifetime of each class but the last. */
extern const guint64 hl_heap_size_limits[HL_HEAP_CLASSES - 1];
extern const guint64 hl_heap_lifetime_limits[HL_HEAP_CLASSES - 1];

typedef struct {
    guint64 largest;
    guint64 growths;  /* by realloc, or by a larger block that replaces the last */
    guint64 outgrown; /* the bytes of the blocks that were too small */
    guint64 sizes[HL_HEAP_CLASSES];
    guint64 lifetimes[HL_HEAP_CLASSES]; /* of the blocks that were freed */
} HlHeapShape;

typedef struct {
    guint32 stack;
    HlHeapShape shape;
} HlHeapStack;

typedef struct {
    guint32 stack;
    gint64 bytes;
} HlHeapChange;

/* An interval of the run, from the end of the one before it. */
typedef struct {
    guint64 end;
    guint64 live; /* at the end */
    guint64 most;
    guint64 time_of_most;
    guint64 resident;    /* the most that was seen; 0 if nobody looked */
    GArray *changes;     /* HlHeapChange: how each stack's live bytes differ from the interval before */
    gboolean starts_run; /* in merged profiles: nothing is live before it */
} HlHeapInterval;

/* These values are stored in recordings. */
typedef enum {
    HL_HEAP_WAS_STOPPED = 1,    /* it had no chance to clean up: what is live at the end is no leak */
    HL_HEAP_UNUSED_UNKNOWN = 2, /* some block of the peak could not be looked into */
    HL_HEAP_IS_BLIND = 4,       /* the program's allocator cannot be watched */
} HlHeapFlags;

struct HlHeap {
    guint flags;
    GArray *stacks;   /* HlHeapStack */
    GArray *timeline; /* HlHeapInterval */
};

HlHeap *hl_heap_new(void);
void hl_heap_free(HlHeap *heap);

/* An empty array that owns its intervals' changes. */
GArray *hl_heap_timeline_new(void);

void hl_heap_shape_add(HlHeapShape *sum, const HlHeapShape *shape);

/* Once the profile is resolved: tells what libc and language runtimes keep until exit from leaks. */
void hl_heap_set_apart(HlProfile *profile);

/* After `other`'s stacks and samples were appended to `profile`. The higher peak is the peak of both. */
void hl_heap_merge(HlProfile *profile, const HlProfile *other);
