/* The stack walker. Its caller finds and caches the rows; one step applies one row. */
#pragma once

#include "unwind/cfi.h"

typedef struct {
    const HlFrameRegisters *registers;
    uint64_t values[HL_MAX_REGISTERS]; /* by DWARF number */
    uint64_t known;                    /* a bit for each of `values` */
    bool is_interrupted;               /* pc is the next instruction to run, not a return address */
    HlCursor stack;                    /* a copy of the stack, or the stack itself */
    uint64_t stack_address;
} HlWalk;

typedef enum {
    HL_STEP_CALLER,
    HL_STEP_END,         /* this was the thread's first frame */
    HL_STEP_OUT_OF_COPY, /* the caller lies beyond `stack` */
    HL_STEP_LOST,
    HL_STEP_FIBER_ENTRY, /* the frame before this was a fiber's first; see policy.h */
} HlStep;

static inline void hl_walk_set(HlWalk *walk, uint8_t reg, uint64_t value)
{
    walk->values[reg] = value;
    walk->known |= 1ULL << reg;
}

static inline bool hl_walk_get(const HlWalk *walk, uint64_t reg, uint64_t *value)
{
    if (reg >= HL_MAX_REGISTERS || !(walk->known >> reg & 1))
        return false;
    *value = walk->values[reg];
    return true;
}

static inline bool hl_walk_read(const HlWalk *walk, uint64_t address, uint64_t *value)
{
    HlCursor cursor = hl_cursor_at(walk->stack, address - walk->stack_address);
    *value = hl_cursor_u64(&cursor);
    return !cursor.failed;
}

/* An address inside the current frame's instruction: a return address belongs to the call before it. */
static inline uint64_t hl_walk_address(const HlWalk *walk)
{
    return walk->values[walk->registers->pc] - !walk->is_interrupted;
}

/* Moves to the caller. Any other result leaves `walk` as it was, so that another row can be tried. */
HlStep hl_walk_step(HlWalk *walk, const HlUnwindRow *row);
