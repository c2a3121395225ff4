/* A Reading's values by address, and the copies of a function that hold them. */
#pragma once

#include "module/pattern.h"
#include "profile/reading.h"

typedef struct {
    double self;
    double callees; /* spent in what the instruction calls */
} HlCost;

typedef struct {
    HlCopy copy;
    HlCost cost;
} HlCostedCopy;

/* Borrows the reading. */
typedef struct HlCosts HlCosts;

HlCosts *hl_costs_new(const HlReading *reading);
void hl_costs_free(HlCosts *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlCosts, hl_costs_free)

HlCost hl_costs_in(const HlCosts *costs, const HlModule *module, HlRange range);

/* What the code in `ranges` (HlRange) calls, without that code itself. Under recursion this is less than the
 * sum over its instructions. */
double hl_costs_below(const HlCosts *costs, const HlModule *module, GArray *ranges);

/* HlCostedCopy, hottest first: the copies of `function`, and of the closures that count as it, that have
 * any cost. */
GArray *hl_costs_copies(const HlCosts *costs, guint32 function);

/* How many of those, of which there must be one, are worth showing unasked. */
guint hl_notable_copy_count(GArray *copies);

/* The id (guint32) of the function with the most self that has code or source to show; or those of all that
 * have. */
GArray *hl_costs_hottest(const HlCosts *costs, gboolean wants_all, GError **error);

/* The ids (guint32) of the functions that answer best to `pattern`, among those in `rows` (HlTableRow) and in
 * their order. With none, NULL and an error that suggests others. */
GArray *hl_reading_find(const HlReading *reading, GArray *rows, const HlPattern *pattern, GError **error);
