/* Sets of addresses. */
#include "base/ranges.h"

guint hl_ranges_first_after(GArray *set, guint64 address)
{
    guint rank = hl_array_rank(set, address);
    return rank > 0 && hl_at(set, HlRange, rank - 1)->end > address ? rank - 1 : rank;
}

void hl_ranges_remove(GArray *set, HlRange range)
{
    guint first = hl_ranges_first_after(set, range.start);
    guint end = range.start < range.end ? hl_array_rank(set, range.end - 1) : first;
    if (first >= end)
        return;
    HlRange before = {hl_at(set, HlRange, first)->start, range.start};
    HlRange after = {range.end, hl_at(set, HlRange, end - 1)->end};
    g_array_remove_range(set, first, end - first);
    if (after.start < after.end)
        g_array_insert_val(set, first, after);
    if (before.start < before.end)
        g_array_insert_val(set, first, before);
}

void hl_ranges_add(GArray *set, HlRange range)
{
    if (range.start >= range.end)
        return;
    const HlRange *before = hl_array_floor(set, range.start);
    const HlRange *last = hl_array_floor(set, range.end);
    if (before && before->end >= range.start)
        range.start = before->start;
    if (last)
        range.end = MAX(range.end, last->end);
    hl_ranges_remove(set, range);
    g_array_insert_val(set, hl_array_rank(set, range.start), range);
}

guint64 hl_ranges_overlap(GArray *set, HlRange range)
{
    guint64 sum = 0;
    for (guint i = hl_ranges_first_after(set, range.start); i < set->len; i++) {
        HlRange common = hl_range_intersection(*hl_at(set, HlRange, i), range);
        if (common.start == common.end)
            break;
        sum += common.end - common.start;
    }
    return sum;
}
