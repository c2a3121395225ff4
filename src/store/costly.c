/* docs/heap.md gives these thresholds. */
#include "store/costly.h"

#define NOTABLE_SHARE 0.02
#define INNERMOST_FRAMES 3

static void mark_costly(const HlBatch *batch, const double *values, GArray *stacks, guint location_count,
                        guint8 *is_costly)
{
    g_autofree double *sums = g_new0(double, location_count);
    double total = 0;
    for (guint i = 0; i < batch->samples->len; i++) {
        total += values[i];
        guint32 stack = hl_at(batch->samples, HlSample, i)->stack;
        for (guint depth = 0; values[i] != 0 && depth < INNERMOST_FRAMES && stack != HL_NO_ID; depth++) {
            const HlStackNode *node = hl_at(stacks, HlStackNode, stack);
            sums[node->location] += values[i];
            stack = node->parent;
        }
    }
    for (guint i = 0; i < location_count; i++)
        is_costly[i] |= sums[i] > NOTABLE_SHARE * total;
}

GArray *hl_find_costly_locations(const HlBatch *batch, GArray *stacks, guint location_count)
{
    g_autofree guint8 *is_costly = g_new0(guint8, location_count);
    for (guint i = 0; i < batch->values->len; i++)
        mark_costly(batch, batch->values->pdata[i], stacks, location_count, is_costly);
    GArray *costly = hl_array_new(guint32);
    for (guint32 i = 0; i < location_count; i++)
        if (is_costly[i])
            g_array_append_val(costly, i);
    return costly;
}
