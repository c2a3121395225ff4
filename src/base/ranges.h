/* A set of addresses, as an array of HlRange that are sorted, and neither overlap nor touch. */
#pragma once

#include "base/arrays.h"

void hl_ranges_add(GArray *set, HlRange range);
void hl_ranges_remove(GArray *set, HlRange range);

/* The index of the first range that ends after `address`; the array's length if none does. */
guint hl_ranges_first_after(GArray *set, guint64 address);

/* How many addresses of `range` are in the set. */
guint64 hl_ranges_overlap(GArray *set, HlRange range);

static inline HlRange hl_range_intersection(HlRange a, HlRange b)
{
    guint64 start = MAX(a.start, b.start);
    return (HlRange){start, MAX(start, MIN(a.end, b.end))};
}
