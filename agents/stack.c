/* Successive stacks mostly share their outer frames, so a walk stops where it can prove that the rest is the
 * same as last time.
 *
 * The proof rests on this: a walk is a function of its first frame's registers and of the words that it reads
 * from the stack. For each frame of the last stack the walker keeps what the walk from there outward depended
 * on. That is the frame's address and stack pointer, perhaps its frame pointer, and a list of slots with the
 * values that they held. If a new walk comes to the same registers and all those slots hold the same values,
 * it would repeat the old one step by step. Comparing the slots is several times cheaper than stepping.
 *
 * Invariants of the last stack, whose frames are numbered from the outside in:
 * - `reads` is in the same order, so the reads of a frame are a prefix of those of the next one in.
 * - A frame is reusable only if every step from it outward was by a plain row, and if the walk ended for a
 *   reason that the stack's contents cannot change.
 *
 * A plain row (HlPlainRow) is a call-frame row that only adds a constant to sp or fp and reads up to three
 * slots near there. Other rows may read anything. */
#include "stack.h"

#include "modules.h"

#define FIRST_PAGE 4096

/* A walk that is not yet the last stack: `new_count` new frames, and beyond them `reused` of the last. */
typedef struct {
    uint32_t new_count;
    uint32_t reused;
    HlStep end;
    bool is_end_certain;
} Walk;

/* Compares the first `count` reads with the stack. Gives 0 if all hold; else the number, from 1, of the
 * innermost that does not. Going from the inside out, each slot is one that a walk would read too, and so is
 * mapped. */
static inline size_t find_changed_read(const HlWalker *walker, size_t count)
{
    const HlStackRead *read = walker->reads + count;
    while (read > walker->reads && *read[-1].slot == read[-1].value)
        read--;
    return (size_t)(read - walker->reads);
}

/* Whether the walk from `position` outward is that of the first `*candidates` frames of the last stack. First
 * it lowers `*candidates` past the frames that can match neither here nor further out. */
static inline bool joins_last_stack(const HlWalker *walker, HlPosition position, size_t *candidates)
{
    while (*candidates > 0 && walker->frames[*candidates - 1].sp < position.sp)
        --*candidates;
    if (*candidates == 0 || walker->addresses[*candidates - 1] != position.address)
        return false;
    const HlKnownFrame *known = &walker->frames[*candidates - 1];
    bool has_same_registers = known->sp == position.sp && (!known->needs_fp || known->fp == position.fp);
    if (!has_same_registers || !known->is_reusable)
        return false;
    size_t changed = find_changed_read(walker, known->read_count);
    if (changed == 0)
        return true;
    while (*candidates > 0 && walker->frames[*candidates - 1].read_count >= changed)
        --*candidates;
    return false;
}

/* Fills `new_frames`, and leaves the last stack as it is. The position comes as words, which stay in
 * registers. */
static __attribute__((noinline)) Walk find_frames(HlWalker *walker, uint64_t address, uint64_t sp,
                                                  uint64_t fp, uint64_t base)
{
    HlPosition position = {address, sp, fp, base};
    size_t candidates = walker->depth;
    uint32_t interrupted_frame = UINT32_MAX;
    for (uint32_t count = 0; count < HL_MAX_FRAMES; count++) {
        if (joins_last_stack(walker, position, &candidates)) {
            if (count + candidates <= HL_MAX_FRAMES)
                return (Walk){count, (uint32_t)candidates, walker->end};
            candidates = 0;
        }
        HlNewFrame *frame = &walker->new_frames[count];
        frame->address = position.address;
        frame->sp = position.sp;
        frame->fp = position.fp;
        const HlPlainRow *row = hl_rows_find(&walker->rows, position.address);
        if (row && hl_rows_apply(&walker->rows, row, &position)) {
            frame->row = *row;
            continue;
        }
        frame->row = (HlPlainRow){0};
        /* A copy, or `position` would have to live in memory. */
        HlPosition moved = position;
        HlSlowStep slow = hl_rows_step(&walker->rows, &moved, count == interrupted_frame);
        if (slow.step != HL_STEP_CALLER)
            return (Walk){count + 1, 0, slow.step, slow.is_certain};
        position = moved;
        if (slow.is_interrupted)
            interrupted_frame = count + 1;
    }
    return (Walk){HL_MAX_FRAMES, 0, HL_STEP_LOST};
}

/* Turns `known` from a frame's caller into that frame, by adding what the step between them depended on. */
static inline void add_step(HlWalker *walker, HlKnownFrame *known, HlPlainRow row)
{
    bool was_plain = row.ra_word != 0;
    if (!was_plain)
        known->is_reusable = false;
    if (!known->is_reusable)
        return;
    const uint64_t *cfa = (const uint64_t *)known->sp;
    /* The caller's frame pointer came from a slot, or else it is this frame's too. */
    if (known->needs_fp && row.fp_word) {
        walker->reads[known->read_count++] = (HlStackRead){cfa + row.fp_word, known->fp};
        known->needs_fp = false;
    }
    walker->reads[known->read_count++] = (HlStackRead){cfa + row.ra_word, cfa[row.ra_word]};
    if (row.is_from_fp)
        known->needs_fp = true;
}

/* Makes `walk` the last stack. Gives how many outer addresses stay as they were. */
static inline uint32_t keep_frames(HlWalker *walker, Walk walk)
{
    uint32_t index = walk.reused;
    uint32_t unchanged = walk.reused;
    HlKnownFrame known = {.is_reusable = walk.is_end_certain};
    if (walk.reused > 0)
        known = walker->frames[walk.reused - 1];
    for (uint32_t i = walk.new_count; i-- > 0; index++) {
        const HlNewFrame *frame = &walker->new_frames[i];
        bool extends_unchanged =
            unchanged == index && index < walker->depth && walker->addresses[index] == frame->address;
        if (extends_unchanged)
            unchanged++;
        if (index > 0)
            add_step(walker, &known, frame->row);
        known.sp = frame->sp;
        known.fp = frame->fp;
        walker->frames[index] = known;
        walker->addresses[index] = frame->address;
    }
    if (walk.end != walker->end)
        unchanged = 0;
    walker->depth = index;
    walker->end = walk.end;
    return unchanged;
}

static inline HlLiveStack finish(HlWalker *walker, Walk walk)
{
    uint32_t unchanged = keep_frames(walker, walk);
    HlLiveStack stack = {walker->addresses, walker->depth, unchanged, !hl_is_whole_stack(walk.end)};
    /* The routine that a fiber returns to is kept for the proof, but is no frame. */
    if (walk.end == HL_STEP_FIBER_ENTRY) {
        stack.addresses++;
        stack.depth--;
        if (stack.unchanged > 0)
            stack.unchanged--;
    }
    return stack;
}

static __attribute__((noinline)) void reset(HlWalker *walker, uint32_t generation)
{
    if (walker->generation)
        memset(walker->rows.sets, 0, sizeof walker->rows.sets);
    walker->rows.stack = hl_cursor((const void *)FIRST_PAGE, PTRDIFF_MAX);
    walker->rows.code_mask = hl_arch_host()->registers->code_mask;
    walker->generation = generation;
    walker->depth = 0;
}

/* Rows and frames are void when a module has been unloaded. */
static inline void check_modules(HlWalker *walker)
{
    uint32_t generation = hl_modules_generation() + 1;
    if (walker->generation != generation)
        reset(walker, generation);
}

inline __attribute__((always_inline)) HlLiveStack hl_walk_from_call(HlWalker *walker, HlPosition caller)
{
    check_modules(walker);
    return finish(walker, find_frames(walker, caller.address, caller.sp, caller.fp, caller.base));
}

static Walk find_frames_from(HlWalker *walker, const HlWalk *frame)
{
    HlPosition position = hl_position_of(frame);
    return find_frames(walker, position.address, position.sp, position.fp, position.base);
}

/* The recorder knows all code, and the agent only that of modules. Elsewhere a return address into generated
 * code is told from some other word of the stack by the call before it. */
static bool may_be_code(const HlWalker *walker, uint64_t address)
{
    const HlFrameRegisters *registers = hl_arch_host()->registers;
    if (!hl_modules_code(address, 1).failed || !registers->ends_in_call)
        return true;
    HlCursor memory = hl_cursor(NULL, 0);
    walker->rows.widen(&memory, address + 1 - HL_LONGEST_CALL);
    const uint8_t *code = hl_cursor_take(&memory, HL_LONGEST_CALL);
    return code && registers->ends_in_call(code);
}

typedef struct {
    HlWalker *walker;
    Walk walk;
} Guess;

static bool try_guess(void *data, HlWalk *caller)
{
    Guess *guess = data;
    if (hl_modules_code(hl_walk_address(caller), 1).failed)
        return false;
    guess->walk = find_frames_from(guess->walker, caller);
    size_t frames = guess->walk.new_count + guess->walk.reused - (guess->walk.end == HL_STEP_FIBER_ENTRY);
    return hl_confirms_guess(guess->walk.end, frames);
}

/* The frames beyond the leaf: by its row, or where that leads to no frame by a guess. */
static Walk find_callers(HlWalker *walker, const HlWalk *leaf)
{
    bool has_row;
    Walk by_row = {.end = hl_rows_step_from(&walker->rows, leaf, &has_row)};
    HlWalk caller = walker->rows.walk;
    HlWalk bounded = *leaf;
    bounded.stack = walker->rows.stack;
    bounded.stack_address = (uint64_t)bounded.stack.bytes;
    if (by_row.end == HL_STEP_CALLER && !may_be_code(walker, hl_walk_address(&caller)))
        by_row.end = HL_STEP_LOST;
    if (by_row.end == HL_STEP_CALLER) {
        by_row = find_frames_from(walker, &caller);
        bool has_only_entry = by_row.end == HL_STEP_FIBER_ENTRY && by_row.new_count + by_row.reused == 1;
        if (!has_only_entry)
            return by_row;
    }
    Guess guess = {walker};
    if (hl_should_guess_past_leaf(by_row.end, has_row) && hl_guess_past_leaf(&bounded, try_guess, &guess))
        return guess.walk;
    /* The guesses have overwritten the entry's frame. */
    return by_row.end == HL_STEP_FIBER_ENTRY ? find_frames_from(walker, &caller) : by_row;
}

HlLiveStack hl_walk_from_signal(HlWalker *walker, const HlWalk *leaf, HlWidenFunc widen)
{
    check_modules(walker);
    walker->rows.widen = widen;
    walker->rows.stack = hl_cursor(NULL, 0);
    HlLiveStack stack = finish(walker, find_callers(walker, leaf));
    /* The leaf is not among the known frames, as it is hardly ever the same twice. */
    walker->addresses[walker->depth] = hl_walk_address(leaf);
    stack.depth++;
    return stack;
}
