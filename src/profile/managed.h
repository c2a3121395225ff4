/* A profile of .NET's managed heap.
 *
 * It is a heap profile with fewer metrics: the runtime tells what is allocated, but not what stays alive. The
 * innermost frame of each stack is the object's type, as `new List<int>` or `box Point`. So every view that
 * shows stacks shows types too. */
#pragma once

#include "profile/sites.h"

/* The part of the bytes that is in the large object heap. */
extern const HlMetric hl_large_objects_metric;

static inline gboolean hl_heap_is_managed(const HlHeap *heap)
{
    return (heap->flags & HL_HEAP_IS_MANAGED) != 0;
}

/* The location of such an innermost frame. */
guint32 hl_profile_intern_allocated_type(HlProfile *profile, const char *type, gboolean is_boxed);

typedef struct {
    const char *name; /* NULL for a function that stands for no type */
    gboolean is_boxed;
} HlAllocatedType;

HlAllocatedType hl_allocated_type_of(const HlProfile *profile, guint32 function);
HlAllocatedType hl_allocated_type_of_stack(const HlProfile *profile, guint32 stack);

typedef struct {
    HlAllocatedType type;
    double bytes;
    double allocations;
} HlTypeTotal;

/* HlTypeTotal, most bytes first, for the stacks that the reading's filters select. */
GArray *hl_sum_by_type(const HlReading *reading);
