/* The jumps and calls of a whole module, found without decoding it.
 *
 * Every byte is tried as the start of a jump or a call with a 32-bit distance. So none is missed, and a few
 * are found that are none. */
#pragma once

#include "flow/flow.h"

typedef struct {
    guint64 target; /* for a call through memory, the address of the pointer */
    guint64 from;
} HlReference;

typedef struct {
    GArray *jumps; /* HlReference, by target */
    GArray *calls;
} HlReferences;

/* Of an ELF module for x86-64. */
void hl_references_init(HlReferences *references, HlModule *module);
void hl_references_clear(HlReferences *references);

/* A flag for each instruction that other functions may jump to or call. The caller frees them. */
guint8 *hl_references_into(const HlReferences *references, const HlControlFlow *flow,
                           HlDisassembler *disassembler);
