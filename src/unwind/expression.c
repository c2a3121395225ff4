/* A stack machine for DWARF expressions without branches. */
#include "unwind/expression.h"

#include <dwarf.h>

#define MAX_DEPTH 16

static bool combine(uint8_t operation, uint64_t *left, uint64_t right)
{
    switch (operation) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_or:
        *left |= right;
        return true;
    case DW_OP_shl:
        *left <<= right & 63;
        return true;
    case DW_OP_shr:
        *left >>= right & 63;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    case DW_OP_lt:
        *left = (int64_t)*left < (int64_t)right;
        return true;
    case DW_OP_drop:
        return true;
    default:
        return false;
    }
}

/* Runs an operation that pushes a value; false if `operation` is not one. */
static bool produce(uint8_t operation, HlCursor *code, const HlWalk *walk, uint64_t *value)
{
    if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
        *value = operation - DW_OP_lit0;
    } else if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
        if (!hl_walk_get(walk, operation - DW_OP_breg0, value))
            hl_cursor_fail(code);
        *value += (uint64_t)hl_cursor_sleb(code);
    } else if (operation >= DW_OP_const1u && operation <= DW_OP_const8s) {
        size_t size = 1U << (operation - DW_OP_const1u) / 2;
        *value = operation & 1 ? (uint64_t)hl_cursor_int(code, size) : hl_cursor_uint(code, size);
    } else if (operation == DW_OP_constu || operation == DW_OP_consts) {
        *value = hl_cursor_leb(code, operation == DW_OP_consts);
    } else {
        return false;
    }
    return true;
}

HlStep hl_expression_evaluate(HlCursor block, const HlWalk *walk, uint64_t cfa, uint64_t *value)
{
    HlCursor code = hl_cursor_slice(&block, hl_cursor_uleb(&block));
    uint64_t stack[MAX_DEPTH] = {cfa};
    size_t top = 0;
    while (hl_cursor_left(&code) > 0) {
        if (top + 1 == MAX_DEPTH)
            return HL_STEP_LOST;
        uint8_t operation = hl_cursor_u8(&code);
        if (produce(operation, &code, walk, &stack[top + 1])) {
            top++;
        } else if (operation == DW_OP_plus_uconst) {
            stack[top] += hl_cursor_uleb(&code);
        } else if (operation == DW_OP_deref) {
            if (!hl_walk_read(walk, stack[top], &stack[top]))
                return HL_STEP_OUT_OF_COPY;
        } else if (top > 0 && combine(operation, &stack[top - 1], stack[top])) {
            top--;
        } else {
            return HL_STEP_LOST;
        }
    }
    *value = stack[top];
    return code.failed ? HL_STEP_LOST : HL_STEP_CALLER;
}
