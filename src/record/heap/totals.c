/* Copies and shares totals. */
#include "record/heap/totals.h"

void hl_totals_pool_init(HlTotalsPool *pool)
{
    *pool = (HlTotalsPool){hl_array_new(HlTotals), hl_array_new(guint32)};
    g_array_set_size(pool->all, HL_NO_TOTALS + 1);
}

void hl_totals_pool_clear(HlTotalsPool *pool)
{
    g_array_unref(pool->all);
    g_array_unref(pool->vacant);
    hl_id_map_clear(&pool->shared);
}

guint32 hl_totals_copy(HlTotalsPool *pool, guint32 id)
{
    guint32 copy = pool->all->len;
    if (pool->vacant->len > 0) {
        copy = *hl_last(pool->vacant, guint32);
        g_array_set_size(pool->vacant, pool->vacant->len - 1);
    } else {
        g_array_set_size(pool->all, copy + 1);
    }
    HlTotals *totals = hl_at(pool->all, HlTotals, copy);
    *totals = *hl_totals_read(pool, id);
    totals->is_own = TRUE;
    return copy;
}

static guint64 hash_of(const HlTotals *totals)
{
    guint64 hash = hl_heap_shape_hash(&totals->shape);
    for (guint i = 0; i < HL_HEAP_METRICS; i++)
        hash = hash * 1000003 + totals->figures[i];
    return hash;
}

guint32 hl_totals_share(HlTotalsPool *pool, guint32 id)
{
    HlTotals *totals = hl_at(pool->all, HlTotals, id);
    totals->is_own = FALSE;
    guint32 equal = hl_id_map_intern(&pool->shared, hash_of(totals), id);
    /* Totals whose hash is that of others are only not found by the next stack. */
    if (equal == id || memcmp(hl_totals_read(pool, equal), totals, sizeof *totals) != 0)
        return id;
    g_array_append_val(pool->vacant, id);
    return equal;
}
