/* docs/heap.md gives these thresholds. */
#include "store/costly.h"

#define NOTABLE_SHARE 0.02
#define INNERMOST_FRAMES 3

static void mark_costly(const HlProfile *profile, const double *values, guint8 *is_costly)
{
    g_autofree double *sums = g_new0(double, profile->locations->len);
    double total = 0;
    for (guint i = 0; i < profile->samples->len; i++) {
        total += values[i];
        guint32 stack = hl_at(profile->samples, HlSample, i)->stack;
        for (guint depth = 0; values[i] != 0 && depth < INNERMOST_FRAMES && stack != HL_NO_ID; depth++) {
            const HlStackNode *node = hl_at(profile->stacks, HlStackNode, stack);
            sums[node->location] += values[i];
            stack = node->parent;
        }
    }
    for (guint i = 0; i < profile->locations->len; i++)
        is_costly[i] |= sums[i] > NOTABLE_SHARE * total;
}

GArray *hl_find_costly_locations(const HlProfile *profile)
{
    g_autofree guint8 *is_costly = g_new0(guint8, profile->locations->len);
    for (guint32 metric = 0; metric < profile->metrics->len; metric++)
        mark_costly(profile, hl_profile_values(profile, metric), is_costly);
    GArray *costly = hl_array_new(guint32);
    for (guint32 i = 0; i < profile->locations->len; i++)
        if (is_costly[i])
            g_array_append_val(costly, i);
    return costly;
}
