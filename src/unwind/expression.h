/* The DWARF expressions that call-frame rows use: in PLTs, signal frames and realigned frames. */
#pragma once

#include "unwind/walk.h"

/* `block` stands at the expression's length. Gives HL_STEP_CALLER when `*value` was computed. */
HlStep hl_expression_evaluate(HlCursor block, const HlWalk *walk, uint64_t cfa, uint64_t *value);
