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
    bool has_plain_cfa =
        row->cfa.kind == HL_RULE_REGISTER_PLUS && (plain.is_from_fp || row->cfa.reg == registers->sp);
    bool has_plain_slots = row->ra.kind == HL_RULE_AT_CFA && reduce_rule(row->ra, &plain.ra_word) &&
                           reduce_rule(row->fp, &plain.fp_word) && reduce_rule(row->base, &plain.base_word);
    if (row->is_signal_frame || !has_plain_cfa || !has_plain_slots || hl_rows_find(rows, address))
        return;
    HlPlainRow *set = hl_rows_set(rows, address);
    for (unsigned i = HL_ROWS_PER_SET - 1; i > 0; i--)
        set[i] = set[i - 1];
    set[0] = plain;
}

/* Without a row, `rows->row` is that of a frame pointer. */
static bool find_row(HlRows *rows, uint64_t address)
{
    if (hl_modules_find_row(address, &rows->cfi, &rows->row))
        return true;
    rows->row = hl_unwind_row_frame_pointer(hl_arch_host()->registers);
    return false;
}

static bool is_fiber_entry(const HlRows *rows, uint64_t address, bool has_row)
{
    const HlFrameRegisters *registers = hl_arch_host()->registers;
    return hl_may_be_fiber_entry(registers, has_row ? &rows->row : NULL) &&
           hl_is_fiber_entry(registers, hl_modules_code(address + 1 - HL_LONGEST_CALL, HL_LONGEST_CALL));
}

/* Applies `rows->row` to `rows->walk`. The stack is widened as the step needs: a frame may be large, and a
 * signal handler's caller may be on another stack. */
static HlStep step_walk(HlRows *rows)
{
    HlWalk *walk = &rows->walk;
    uint64_t sp = walk->values[walk->registers->sp];
    if (rows->widen && sp - (uint64_t)rows->stack.bytes >= rows->stack.size)
        rows->widen(&rows->stack, sp);
    for (;;) {
        walk->stack = rows->stack;
        walk->stack_address = (uint64_t)rows->stack.bytes;
        HlStep step = hl_walk_step(walk, &rows->row);
        if (step != HL_STEP_OUT_OF_COPY || !rows->widen || !rows->widen(&rows->stack, sp))
            return step;
    }
}

HlSlowStep hl_rows_step(HlRows *rows, HlPosition *position, bool is_interrupted)
{
    bool has_row = find_row(rows, position->address);
    if (!is_interrupted && is_fiber_entry(rows, position->address, has_row))
        return (HlSlowStep){HL_STEP_FIBER_ENTRY, .is_certain = true};
    /* The loader's entry point, which calls the libraries' constructors, has no row. */
    if (!has_row && !rows->widen)
        return (HlSlowStep){hl_is_in_loader(position->address) ? HL_STEP_END : HL_STEP_LOST,
                            .is_certain = true};
    cache_if_plain(rows, position->address, &rows->row);

    const HlFrameRegisters *registers = hl_arch_host()->registers;
    HlWalk *walk = &rows->walk;
    walk->registers = registers;
    walk->known = 0;
    walk->is_interrupted = is_interrupted;
    hl_walk_set(walk, registers->pc, position->address + !is_interrupted);
    hl_walk_set(walk, registers->sp, position->sp);
    hl_walk_set(walk, registers->fp, position->fp);
    hl_walk_set(walk, registers->base, position->base);
    HlStep step = step_walk(rows);
    *position = hl_position_of(walk);
    return (HlSlowStep){step, rows->row.ra.kind == HL_RULE_UNDEFINED, walk->is_interrupted};
}

HlStep hl_rows_step_from(HlRows *rows, const HlWalk *leaf, bool *has_row)
{
    *has_row = find_row(rows, hl_walk_address(leaf));
    rows->walk = *leaf;
    return step_walk(rows);
}
