/* The rules of a stack walk that call-frame information does not give: how deep a walk goes, where a stack
 * ends, and what to try when a leaf's row is wrong. The recorder and the agents find and cache rows in
 * different ways, and both follow these rules, so that they see the same stacks. */
#pragma once

#include "unwind/walk.h"

/* A deeper stack keeps this many of its innermost frames, and is truncated. */
#define HL_MAX_FRAMES 65535

/* Whether a walk that ended with `step` has seen every frame. */
static inline bool hl_is_whole_stack(HlStep step)
{
    return step == HL_STEP_END || step == HL_STEP_FIBER_ENTRY;
}

/* A fiber's stack is built by hand, as by makecontext. Its first function "returns" to a routine that ends
 * the fiber, and that return address is the only one on a stack which no call instruction precedes. The stack
 * is whole there, and the routine is not one of its frames.
 *
 * The first test is cheap. `row` is that of the byte before the return address, or NULL if there is none. */
static inline bool hl_may_be_fiber_entry(const HlFrameRegisters *registers, const HlUnwindRow *row)
{
    return registers->ends_in_call && (!row || (row->ends_function && !row->is_signal_frame));
}

/* The second test. `code` is the HL_LONGEST_CALL bytes before the return address. */
bool hl_is_fiber_entry(const HlFrameRegisters *registers, HlCursor code);

/* A C library may call `main` from code that has no row, as musl does. Only its start-up code lies beyond, so
 * the stack is whole at `main`. Finding `main` takes a symbol table, so this says when to look: at a frame
 * without a row, that was reached by a row. The agents never need to, as they walk only under glibc. */
static inline bool hl_may_be_caller_of_main(bool has_row, bool callee_has_row)
{
    return !has_row && callee_has_row;
}

/* For a walk that found no frame beyond its leaf, and ended with `step`. */
static inline bool hl_should_guess_past_leaf(HlStep step, bool leaf_has_row)
{
    return step != HL_STEP_END && (step != HL_STEP_OUT_OF_COPY || !leaf_has_row);
}

/* Whether the walk from a guessed caller, which found `frames` beyond the leaf, shows that the guess was
 * right. Any pointer to a function looks like a fiber's entry, so that counts only after a few real frames.
 */
static inline bool hl_confirms_guess(HlStep step, size_t frames)
{
    return step == HL_STEP_END || (step == HL_STEP_FIBER_ENTRY && frames >= 3);
}

/* Walks on from a guessed caller, and gives whether that confirms the guess. */
typedef bool (*HlTryCallerFunc)(void *data, HlWalk *caller);

/* Hand-written code, glibc's among it, may push registers without saying so. Its return address is then a few
 * words up, and any word below that may be its caller's frame pointer. This tries each such caller until
 * `try_caller` accepts one. */
bool hl_guess_past_leaf(const HlWalk *leaf, HlTryCallerFunc try_caller, void *data);
