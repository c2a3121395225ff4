/* Writes the stubs and the gates of bodies, in the form of plan.h. */
#pragma once

#include "probe/placement.h"

typedef struct {
    GByteArray *code;
    GArray *fixups;  /* guint32 */
    GArray *patches; /* HlPatch */
} HlStubs;

void hl_stubs_init(HlStubs *stubs);
void hl_stubs_clear(HlStubs *stubs);

void hl_stubs_add(HlStubs *stubs, const HlControlFlow *flow, const HlHitMap *hits,
                  const HlPlacedInstruction *placed);

/* `module` has all the addresses that the module's code may name. */
GBytes *hl_stubs_make_plan(HlStubs *stubs, HlRange module);
