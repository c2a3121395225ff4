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
    HL_HEAP_UNREACHABLE, /* the part of HL_HEAP_LEAKED that no pointer leads to */
    HL_HEAP_INDIRECT,    /* the part of that which other unreachable blocks point to */
    HL_HEAP_STOPPED,     /* live in child processes that a signal ended */
    HL_HEAP_UNUSED,      /* only with --unused */
    HL_HEAP_METRICS
} HlHeapMetric;

extern const HlMetric hl_heap_metrics[HL_HEAP_METRICS];

/* The metrics of a window that is pushed, under the names that Pyroscope knows from Go. */
typedef enum {
    HL_HEAP_WINDOW_LIVE, /* at its end */
    HL_HEAP_WINDOW_BYTES,
    HL_HEAP_WINDOW_ALLOCATIONS,
    HL_HEAP_WINDOW_METRICS
} HlHeapWindowMetric;

extern const HlMetric hl_heap_window_metrics[HL_HEAP_WINDOW_METRICS];

/* `metric` as it is when one allocation is recorded for about `period` bytes; with 0, as it is. */
HlMetric hl_heap_sampled(HlMetric metric, guint64 period);

/* The period of a heap profile whose figures are estimates, or 0. */
guint64 hl_heap_sample_period(const HlProfile *profile);

/* Whether a heap profile has the metric, and its figures are known. */
gboolean hl_heap_knows(const HlProfile *profile, HlHeapMetric metric);

/* Fails, with the likely cause, for a metric of leaks whose figures are unknown. */
gboolean hl_heap_check_known(const HlProfile *profile, const HlMetric *metric, GError **error);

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
    guint32 shape; /* its index in the heap's `shapes` */
} HlHeapStack;

/* A stack's live bytes during an interval, less those at its start. */
typedef struct {
    guint32 stack;
    gint64 bytes;   /* at the end */
    gint64 at_most; /* when the whole heap was at its most */
    gint64 rise;    /* at the stack's own most; where that was not kept, the highest of the other two and 0 */
} HlHeapChange;

static inline gint64 hl_heap_least_rise(const HlHeapChange *change)
{
    return MAX(0, MAX(change->bytes, change->at_most));
}

/* An interval of the run, from the end of the one before it. */
typedef struct {
    guint64 end;
    guint64 live; /* at the end */
    guint64 most;
    guint64 time_of_most;
    guint64 resident;    /* the most that was seen; 0 if nobody looked */
    GArray *changes;     /* HlHeapChange, for the stacks that have any */
    gboolean starts_run; /* in merged profiles: nothing is live before it */
} HlHeapInterval;

/* These values are stored in recordings. */
typedef enum {
    HL_HEAP_WAS_STOPPED = 1,         /* it had no chance to clean up: what is live at the end is no leak */
    HL_HEAP_UNUSED_UNKNOWN = 2,      /* some block of the peak could not be looked into */
    HL_HEAP_IS_BLIND = 4,            /* the program's allocator cannot be watched */
    HL_HEAP_UNREACHABLE_UNKNOWN = 8, /* some process could not be searched for leaks */
    HL_HEAP_IS_MANAGED = 16,         /* it is .NET's; see managed.h */
} HlHeapFlags;

#define HL_GENERATIONS 3

/* The garbage collections of one generation. Times are in nanoseconds. */
typedef struct {
    guint64 count;
    guint64 pause;
    guint64 longest_pause;
} HlCollections;

static inline void hl_collections_add(HlCollections *sum, HlCollections more)
{
    *sum = (HlCollections){sum->count + more.count, sum->pause + more.pause,
                           MAX(sum->longest_pause, more.longest_pause)};
}

struct HlHeap {
    guint flags;
    GArray *stacks;    /* HlHeapStack */
    GArray *timeline;  /* HlHeapInterval */
    GArray *shapes;    /* HlHeapShape: most stacks allocate once, and so share a few */
    HlIdMap shape_ids; /* by their hashes */
    HlCollections collections[HL_GENERATIONS]; /* only of a managed heap */
};

HlHeap *hl_heap_new(void);
void hl_heap_free(HlHeap *heap);

/* An empty array that owns its intervals' changes. */
GArray *hl_heap_timeline_new(void);

void hl_heap_add_stack(HlHeap *heap, guint32 stack, const HlHeapShape *shape);

static inline const HlHeapShape *hl_heap_shape_of(const HlHeap *heap, const HlHeapStack *entry)
{
    return hl_at(heap->shapes, HlHeapShape, entry->shape);
}

guint64 hl_heap_shape_hash(const HlHeapShape *shape);
void hl_heap_shape_add(HlHeapShape *sum, const HlHeapShape *shape);

/* Once the profile is resolved: drops the allocator's frames, and tells what libc and language runtimes keep
 * until exit from leaks. */
void hl_heap_set_apart(HlProfile *profile);

/* After `other`'s stacks and samples were appended to `profile`. The higher peak is the peak of both. */
void hl_heap_merge(HlProfile *profile, const HlProfile *other);
