/* One step up the live stack, with the usual call-frame rows cached in a short form. */
#pragma once

#include "unwind/policy.h"

#define HL_ROW_SET_BITS 11
#define HL_ROWS_PER_SET 4

/* The usual row, which needs only sp or fp and a few words of the stack. */
typedef struct {
    uint64_t address;
    int32_t cfa_offset;
    int8_t ra_word; /* from the CFA */
    int8_t fp_word; /* here and below: 0 if the register is unchanged */
    int8_t base_word;
    bool is_from_fp;
} HlPlainRow;

/* Makes `*stack` start at `sp` or reach further than it did, if that memory can be read. */
typedef bool (*HlWidenFunc)(HlCursor *stack, uint64_t sp);

typedef struct {
    _Alignas(64) HlPlainRow sets[1 << HL_ROW_SET_BITS][HL_ROWS_PER_SET];
    HlCursor stack; /* the memory that a walk may read */
    uint64_t code_mask;

    /* NULL if `stack` is all memory. Then only rows are followed, as a frame pointer might lead anywhere. */
    HlWidenFunc widen;

    /* For the slow steps. They are not on the program's stack, which may have little room. */
    HlCfi cfi;
    HlUnwindRow row;
    HlWalk walk;
} HlRows;

/* The registers of one frame. */
typedef struct {
    uint64_t address; /* inside the frame's instruction */
    uint64_t sp;
    uint64_t fp;
    uint64_t base;
} HlPosition;

static inline HlPlainRow *hl_rows_set(HlRows *rows, uint64_t address)
{
    return rows->sets[address * 0x9e3779b97f4a7c15 >> (64 - HL_ROW_SET_BITS)];
}

/* NULL if the row is not cached. */
static inline const HlPlainRow *hl_rows_find(HlRows *rows, uint64_t address)
{
    const HlPlainRow *set = hl_rows_set(rows, address);
    for (unsigned i = 0; i < HL_ROWS_PER_SET; i++)
        if (set[i].address == address)
            return &set[i];
    return NULL;
}

/* Moves `position` to its caller. False, with `position` as it was, where that takes hl_rows_step. */
static inline bool hl_rows_apply(const HlRows *rows, const HlPlainRow *row, HlPosition *position)
{
    uint64_t cfa = (row->is_from_fp ? position->fp : position->sp) + (uint64_t)row->cfa_offset;
    if (cfa <= position->sp || cfa - (uint64_t)rows->stack.bytes > rows->stack.size)
        return false;
    const uint64_t *words = (const uint64_t *)cfa;
    uint64_t pc = words[row->ra_word] & rows->code_mask;
    if (pc == 0)
        return false;
    if (row->fp_word)
        position->fp = words[row->fp_word];
    if (row->base_word)
        position->base = words[row->base_word];
    position->address = pc - 1;
    position->sp = cfa;
    return true;
}

typedef struct {
    HlStep step;
    bool is_certain;     /* the walk ends here whatever the stack holds */
    bool is_interrupted; /* the caller is code that a signal interrupted */
} HlSlowStep;

/* Moves `position` to its caller by any row, and caches the row for the next time if it is plain. */
HlSlowStep hl_rows_step(HlRows *rows, HlPosition *position, bool is_interrupted);

/* The first step from code that a signal interrupted, which may need any register. It moves `rows->walk`. */
HlStep hl_rows_step_from(HlRows *rows, const HlWalk *leaf, bool *has_row);

static inline HlPosition hl_position_of(const HlWalk *walk)
{
    const HlFrameRegisters *registers = walk->registers;
    return (HlPosition){hl_walk_address(walk), walk->values[registers->sp], walk->values[registers->fp],
                        walk->values[registers->base]};
}
