/* Recognises the entry of a fiber, and guesses the caller of a leaf. */
#include "unwind/policy.h"

#define MAX_UNDECLARED_PUSHES 7
#define WORD 8

bool hl_is_fiber_entry(const HlFrameRegisters *registers, HlCursor code)
{
    const uint8_t *bytes = hl_cursor_take(&code, HL_LONGEST_CALL);
    return bytes && !registers->ends_in_call(bytes);
}

bool hl_guess_past_leaf(const HlWalk *leaf, HlTryCallerFunc try_caller, void *data)
{
    for (int pushes = 0; pushes <= MAX_UNDECLARED_PUSHES; pushes++) {
        HlUnwindRow row = hl_unwind_row_at_entry(leaf->registers);
        row.cfa.offset += WORD * pushes;
        /* The frame pointer is in the word of this push, or with 0 still in its register. */
        for (int fp_push = 0; fp_push <= pushes; fp_push++) {
            if (fp_push > 0)
                row.fp = (HlRule){.kind = HL_RULE_AT_CFA, .offset = -WORD * (fp_push + 1)};
            HlWalk caller = *leaf;
            if (hl_walk_step(&caller, &row) == HL_STEP_CALLER && try_caller(data, &caller))
                return true;
        }
    }
    return false;
}
