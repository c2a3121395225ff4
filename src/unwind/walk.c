/* Applies a call-frame row to a frame's registers. */
#include "unwind/walk.h"

#include "unwind/expression.h"

/* Inlined, since a step applies four rules and a deep stack has tens of thousands of frames. */
__attribute__((always_inline)) static inline HlStep
apply(const HlWalk *walk, const HlUnwindRow *row, HlRule rule, uint8_t reg, uint64_t cfa, uint64_t *value)
{
    uint64_t address = cfa + (uint64_t)rule.offset;
    switch (rule.kind) {
    case HL_RULE_AT_CFA:
        break;
    case HL_RULE_SAME:
        return hl_walk_get(walk, reg, value) ? HL_STEP_CALLER : HL_STEP_LOST;
    case HL_RULE_CFA_PLUS:
        *value = address;
        return HL_STEP_CALLER;
    case HL_RULE_REGISTER_PLUS:
        if (!hl_walk_get(walk, rule.reg, value))
            return HL_STEP_LOST;
        *value += (uint64_t)rule.offset;
        return HL_STEP_CALLER;
    case HL_RULE_EXPRESSION:
    case HL_RULE_AT_EXPRESSION: {
        HlStep step =
            hl_expression_evaluate(hl_cursor_at(row->cfi->frames, (uint32_t)rule.offset), walk, cfa, value);
        if (step != HL_STEP_CALLER || rule.kind == HL_RULE_EXPRESSION)
            return step;
        address = *value;
        break;
    }
    default:
        return HL_STEP_END;
    }
    if (hl_walk_read(walk, address, value))
        return HL_STEP_CALLER;
    /* In an epilogue the rows still point at slots that were popped: the register has its value back. */
    if (walk->is_interrupted && address < walk->values[walk->registers->sp] && reg != walk->registers->pc)
        return hl_walk_get(walk, reg, value) ? HL_STEP_CALLER : HL_STEP_LOST;
    return address >= walk->stack_address ? HL_STEP_OUT_OF_COPY : HL_STEP_LOST;
}

HlStep hl_walk_step(HlWalk *walk, const HlUnwindRow *row)
{
    const HlFrameRegisters *registers = walk->registers;
    if (row->ra.kind == HL_RULE_UNDEFINED)
        return HL_STEP_END;
    uint64_t cfa = 0;
    uint64_t pc = 0;
    HlStep step = apply(walk, row, row->cfa, registers->sp, 0, &cfa);
    if (step == HL_STEP_CALLER)
        step = apply(walk, row, row->ra, registers->ra, cfa, &pc);
    if (step != HL_STEP_CALLER)
        return step;
    pc &= registers->code_mask;
    if (pc == 0)
        return row->cfi ? HL_STEP_END : HL_STEP_LOST;

    /* Stacks grow down, so a walk that does not go up would never end. Signals may switch stacks. */
    uint64_t sp = walk->values[registers->sp];
    bool goes_up = cfa > sp || (cfa == sp && walk->is_interrupted && pc != walk->values[registers->pc]);
    if (!goes_up && !row->is_signal_frame)
        return HL_STEP_LOST;

    uint64_t fp = 0;
    uint64_t base = 0;
    bool has_fp = apply(walk, row, row->fp, registers->fp, cfa, &fp) == HL_STEP_CALLER;
    bool has_base = apply(walk, row, row->base, registers->base, cfa, &base) == HL_STEP_CALLER;
    walk->known = 0;
    hl_walk_set(walk, registers->pc, pc);
    hl_walk_set(walk, registers->sp, cfa);
    if (has_fp)
        hl_walk_set(walk, registers->fp, fp);
    if (has_base)
        hl_walk_set(walk, registers->base, base);
    walk->is_interrupted = row->is_signal_frame;
    return HL_STEP_CALLER;
}
