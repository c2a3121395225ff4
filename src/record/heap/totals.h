/* What each stack has allocated and freed so far.
 *
 * A program with very many stacks allocates once from most of them, and their totals are then one of a few.
 * So such stacks share their totals, and a stack gets a copy of its own when it changes them. Shared totals
 * are never changed or freed. */
#pragma once

#include "profile/heap.h"

/* The id of totals that are all 0. */
#define HL_NO_TOTALS 0

typedef struct {
    guint64 figures[HL_HEAP_METRICS];
    HlHeapShape shape;
    guint64 is_own; /* one stack has these to itself */
} HlTotals;

typedef struct {
    GArray *all;    /* HlTotals, by id */
    GArray *vacant; /* guint32: ids that no stack has */
    HlIdMap shared; /* ids, by a hash of the totals */
} HlTotalsPool;

void hl_totals_pool_init(HlTotalsPool *pool);
void hl_totals_pool_clear(HlTotalsPool *pool);

/* Gives the id of a new copy, which is its caller's own. */
guint32 hl_totals_copy(HlTotalsPool *pool, guint32 id);

/* Takes totals that are the caller's own, and gives the id of equal ones, which may be shared. */
guint32 hl_totals_share(HlTotalsPool *pool, guint32 id);

/* Here and below, the pointer holds until the pool next makes a copy. */
static inline const HlTotals *hl_totals_read(const HlTotalsPool *pool, guint32 id)
{
    return hl_at(pool->all, HlTotals, id);
}

/* First replaces `*id` with that of a copy, if those totals are shared. */
static inline HlTotals *hl_totals_change(HlTotalsPool *pool, guint32 *id)
{
    if (G_UNLIKELY(!hl_totals_read(pool, *id)->is_own))
        *id = hl_totals_copy(pool, *id);
    return hl_at(pool->all, HlTotals, *id);
}
