/* Hands out the padding between functions, for islands that have no room in their own function. */
#pragma once

#include "flow/flow.h"

/* It borrows the module and the disassembler. */
typedef struct {
    HlModule *module;
    HlDisassembler *disassembler;
    HlIdMap taken; /* the addresses of islands */
} HlPadding;

/* The addresses (guint64) in `reach` at which there is room for a long jump. No two overlap, and none has
 * bytes that a gate may need. The caller unrefs them. */
GArray *hl_padding_find(const HlPadding *padding, HlRange reach);

void hl_padding_take(HlPadding *padding, guint64 island);

/* How many bytes of padding there are from `start` to the next function's alignment. */
guint hl_padding_size(HlModule *module, guint64 start);
