/* Asks the shared unwinder, and keeps what it says. */
#include "rows.h"

#include "modules.h"

#define WORD ((int32_t)sizeof(uint64_t))

static bool reduce_rule(HlRule rule, int8_t *word)
{
    *word = (int8_t)(rule.kind == HL_RULE_AT_CFA ? rule.offset / WORD : 0);
    return rule.kind == HL_RULE_SAME || (*word < 0 && *word * WORD == rule.offset);
}

static void cache_if_plain(HlRows *rows, uint64_t address, const HlUnwindRow *row)
{
    const HlFrameRegisters *registers = hl_arch_host()->registers;
    HlPlainRow plain = {address, row->cfa.offset, .is_from_fp = row->cfa.reg == registers->fp};
    if (row->is_signal_frame || row->cfa.kind != HL_RULE_REGISTER_PLUS ||
        (!plain.is_from_fp && row->cfa.reg != registers->sp) || row->ra.kind != HL_RULE_AT_CFA ||
        !reduce_rule(row->ra, &plain.ra_word) || !reduce_rule(row->fp, &plain.fp_word) ||
        !reduce_rule(row->base, &plain.base_word))
        return;
    HlPlainRow *set = hl_rows_set(rows, address);
    memmove(set + 1, set, (HL_ROWS_PER_SET - 1) * sizeof *set);
    *set = plain;
}

static bool find_row(const HlRows *rows, uint64_t address, HlCfi *cfi, HlUnwindRow *row)
{
    if (hl_modules_find_row(address, cfi, row))
        return true;
    *row = hl_unwind_row_frame_pointer(hl_arch_host()->registers);
    return rows->may_guess;
}

static HlStep step_walk(HlWalk *walk, const HlUnwindRow *row, HlPosition *position)
{
    const HlFrameRegisters *registers = walk->registers;
    HlStep step = hl_walk_step(walk, row);
    *position = (HlPosition){hl_walk_address(walk), walk->values[registers->sp], walk->values[registers->fp],
                             walk->values[registers->base]};
    return step;
}

HlStep hl_rows_step(HlRows *rows, HlPosition *position, bool *is_certain)
{
    const HlFrameRegisters *registers = hl_arch_host()->registers;
    HlCfi cfi;
    HlUnwindRow row;
    bool is_found = find_row(rows, position->address, &cfi, &row);
    *is_certain = !is_found || row.ra.kind == HL_RULE_UNDEFINED;
    if (!is_found)
        return HL_STEP_LOST;
    cache_if_plain(rows, position->address, &row);
    HlWalk walk = {registers, .stack = rows->stack, .stack_address = (uint64_t)rows->stack.bytes};
    hl_walk_set(&walk, registers->pc, position->address + 1);
    hl_walk_set(&walk, registers->sp, position->sp);
    hl_walk_set(&walk, registers->fp, position->fp);
    hl_walk_set(&walk, registers->base, position->base);
    return step_walk(&walk, &row, position);
}

HlStep hl_rows_step_from(HlRows *rows, HlWalk *leaf, HlPosition *caller)
{
    HlCfi cfi;
    HlUnwindRow row;
    return find_row(rows, hl_walk_address(leaf), &cfi, &row) ? step_walk(leaf, &row, caller) : HL_STEP_LOST;
}
