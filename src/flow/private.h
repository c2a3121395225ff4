/* The steps that make an HlControlFlow. */
#pragma once

#include "flow/flow.h"

/* The places to which an indirect jump may go, according to one instruction that names a table or a label. */
typedef struct {
    guint32 named_by;
    GArray *targets;       /* guint32: instructions, each once */
    gboolean is_label;     /* the instruction names the one target itself */
    gboolean is_truncated; /* only its start could be read */
} HlJumpTable;

/* HlJumpTable, in the order of `named_by`. Needs only the instructions. The caller unrefs the array. */
GArray *hl_find_jump_tables(const HlControlFlow *flow);

/* Needs the blocks and edges. Sets what is reachable, the dominators and the loops. */
void hl_find_dominators_and_loops(HlControlFlow *flow);
