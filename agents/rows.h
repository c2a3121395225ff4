/* One step up the live stack, with the usual call-frame rows cached in a short form. */
#pragma once

#include "unwind/walk.h"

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

typedef struct {
    _Alignas(64) HlPlainRow sets[1 << HL_ROW_SET_BITS][HL_ROWS_PER_SET];
    HlCursor stack; /* the memory that a walk may read */
    uint64_t code_mask;
    bool may_guess; /* follow frame pointers where there is no row */
} HlRows;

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

static inline HlStep hl_rows_apply(const HlRows *rows, const HlPlainRow *row, HlPosition *position)
{
    uint64_t cfa = (row->is_from_fp ? position->fp : position->sp) + (uint64_t)row->cfa_offset;
    if (cfa <= position->sp || cfa - (uint64_t)rows->stack.bytes > rows->stack.size)
        return HL_STEP_LOST;
    const uint64_t *words = (const uint64_t *)cfa;
    uint64_t pc = words[row->ra_word] & rows->code_mask;
    if (row->fp_word)
        position->fp = words[row->fp_word];
    if (row->base_word)
        position->base = words[row->base_word];
    position->address = pc - 1;
    position->sp = cfa;
    return pc ? HL_STEP_CALLER : row->is_from_fp && rows->may_guess ? HL_STEP_LOST : HL_STEP_END;
}

/* Steps by a row that is not cached, and caches it for the next time if it is plain. `*is_certain` says that
 * the walk ends here whatever the stack holds. */
HlStep hl_rows_step(HlRows *rows, HlPosition *position, bool *is_certain);

/* The first step from code that a signal interrupted, which may need any register. */
HlStep hl_rows_step_from(HlRows *rows, HlWalk *leaf, HlPosition *caller);
