/* Finds where an inlined copy begins and ends in its host's control flow.
 *
 * A region is a set of instructions that control enters once for each call of the copy, and leaves when that
 * call ends. Regions nest as their scopes do. Only a copy with a loop or a call of its own can have one: the
 * instructions of a smaller copy are mixed with its caller's. Where the code leaves a doubt about how often a
 * copy is called, it gets no region, and a reason instead. */
#pragma once

#include "flow/flow.h"

typedef struct {
    const HlControlFlow *flow;
    guint32 *owner; /* for each instruction: the innermost scope whose region has it. The body is scope 0 */
    guint8 *has_region; /* for each scope */
    /* For each wanted scope that has no region, or whose region may miss some calls: why, as a clause about
     * the function. */
    const char **refusal;
} HlRegions;

/* `is_wanted` has a flag for each scope of the body. A split part gets neither a region nor a refusal, as it
 * belongs to the scope around it. Borrows `flow`. */
HlRegions *hl_regions_new(const HlControlFlow *flow, const guint8 *is_wanted);
void hl_regions_free(HlRegions *regions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlRegions, hl_regions_free)

/* The nearest scope around `scope` that has a region, or 0. */
guint32 hl_regions_outer(const HlRegions *regions, guint32 scope);

/* Whether `inner` is `outer`, or lies in its region. */
gboolean hl_regions_hold(const HlRegions *regions, guint32 outer, guint32 inner);

/* Gives a region's instructions back to the one around it. */
void hl_regions_drop(HlRegions *regions, guint32 scope, const char *reason);
