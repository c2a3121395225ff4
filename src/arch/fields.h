/* For the architectures whose instructions are read from their bits. Disassemblers spell their targets in too
 * many ways to go by the text; but all put the target last. */
#pragma once

#include "arch/arch.h"

static inline uint32_t hl_bits(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2U << (high - low)) - 1);
}

/* The lowest `width` bits, as a signed number. */
static inline uint64_t hl_sign_extend(uint64_t value, unsigned width)
{
    uint64_t sign = 1ULL << (width - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

/* The instruction uses an address that its text does not spell. */
static inline void hl_refers(HlRefKind kind, uint64_t target, HlMeaning *meaning)
{
    meaning->ref = kind;
    meaning->target = target;
}

/* It uses an address that its last operand spells. */
static inline void hl_refers_last(const HlRawInstruction *raw, HlRefKind kind, uint64_t target,
                                  HlMeaning *meaning)
{
    const char *space = strrchr(raw->text, ' ');
    hl_refers(kind, target, meaning);
    meaning->ref_start = space ? (uint16_t)(space + 1 - raw->text) : 0;
    meaning->ref_length = space ? (uint16_t)strlen(space + 1) : 0;
}

static inline void hl_branches(const HlRawInstruction *raw, HlFlow flow, uint64_t target, HlMeaning *meaning)
{
    meaning->flow = flow;
    hl_refers_last(raw, HL_REF_CODE, target, meaning);
}

static inline void hl_holds(unsigned size, bool is_float, HlMeaning *meaning)
{
    meaning->value_size = (uint8_t)size;
    meaning->value_type = is_float && size == 4   ? HL_VALUE_FLOAT
                          : is_float && size == 8 ? HL_VALUE_DOUBLE
                                                  : HL_VALUE_INTEGER;
}

static inline void hl_partial_set(HlPartialAddresses *partial, uint32_t reg, uint64_t value)
{
    partial->values[reg] = value;
    partial->known |= 1U << reg;
}

static inline void hl_partial_forget(HlPartialAddresses *partial, uint32_t reg)
{
    partial->known &= ~(1U << reg);
}

static inline bool hl_partial_get(const HlPartialAddresses *partial, uint32_t reg, uint64_t *value)
{
    *value = partial->values[reg];
    return partial->known >> reg & 1;
}
