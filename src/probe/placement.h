/* Chooses which instructions of a body move into its stub, and where the gates are. */
#pragma once

#include "probe/hits.h"
#include "probe/padding.h"

typedef struct {
    guint8 is_moved;   /* it runs in the stub */
    guint8 is_closed;  /* nothing arrives at its old address any more */
    guint8 gate_size;  /* of the jump that is written at its old address; or 0 */
    guint8 is_covered; /* a gate that starts before it has some of its bytes */
    guint8 is_island;  /* it has some bytes of the long jump to which a short gate leads */
    guint64 island;    /* of a short gate: the address of that long jump */
    guint32 gate_hits; /* the list for all that arrives at its gate */
    guint32
        call_hits; /* of a call that is redirected: the list that its stub reports on the way to the callee */
} HlPlacedInstruction;

/* One for each instruction, which the caller frees. `is_referenced` flags those that other functions jump to.
 * Sets `has_failed` on each transition of `hits` for which there is no room; the result is void if any has
 * it. */
HlPlacedInstruction *hl_place_probes(const HlControlFlow *flow, HlHitMap *hits, const guint8 *is_referenced,
                                     const HlPadding *padding);
