/* Looks for signs that some calls of an inlined copy do not pass through its region.
 *
 * Where a compiler knows how a copy's branches will go, it jumps past them (jump threading). In `f(n); g(n);`
 * the test that skips f's loop for n = 0 then skips g's too. That call of g never enters g's region, and may
 * have no instruction at all. */
#pragma once

#include "flow/flow.h"

typedef struct {
    const HlControlFlow *flow;
    const HlSpan **span_of; /* for each instruction; NULL if the debug info gives it no line */
    guint32 scope;          /* the copy has the scopes from this one up to `end` */
    guint32 end;
    const guint32 *is_in_region; /* for each block */
    GArray *headers;             /* guint32: the blocks that head the copy's own loops */
} HlCopyInFlow;

gboolean hl_may_be_bypassed(const HlCopyInFlow *copy);
