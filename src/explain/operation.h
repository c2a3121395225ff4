/* An operation is what one x86-64 instruction does to registers and memory, as far as the rules care. */
#pragma once

#include "bytes/cursor.h"

#include <glib.h>

/* Registers go by these numbers, whatever part of them is used: the general ones as x86 encodes them, then
 * the vector registers, then the flags. */
enum {
    HL_REGISTER_SP = 4,
    HL_REGISTER_FP = 5,
    HL_GENERAL_REGISTERS = 16,
    HL_REGISTER_FLAGS = 48,
    HL_REGISTERS,
    HL_NO_REGISTER = 63, /* no set holds it */
};

typedef guint64 HlRegisterSet;

#define HL_ALL_GENERAL ((HlRegisterSet)0xffff)
#define HL_ALL_VECTOR ((HlRegisterSet)0xffffffff << HL_GENERAL_REGISTERS)

static inline HlRegisterSet hl_register_bit(guint number)
{
    return number == HL_NO_REGISTER ? 0 : (HlRegisterSet)1 << number;
}

static inline gboolean hl_registers_have(HlRegisterSet set, guint number)
{
    return (set & hl_register_bit(number)) != 0;
}

typedef enum {
    HL_OP_OTHER,
    HL_OP_MOVE, /* also a plain load or store */
    HL_OP_ADDRESS,
    HL_OP_COMPARE,
    HL_OP_CONTROL,
    HL_OP_MULTIPLY,
    HL_OP_DIVIDE,
    HL_OP_FLOAT_ADD, /* or subtract */
    HL_OP_FLOAT_MULTIPLY,
    HL_OP_FLOAT_FUSED,   /* multiply and add */
    HL_OP_FLOAT_EXTREME, /* minimum or maximum */
    HL_OP_FLOAT_DIVIDE,
    HL_OP_FLOAT_ROOT,
} HlOperationKind;

typedef struct {
    guint8 base; /* these two may be HL_NO_REGISTER */
    guint8 index;
    guint8 scale;
    guint8 size; /* in bytes; 0 if the instruction only computes the address */
    gint64 displacement;
} HlMemoryOperand;

typedef struct {
    HlOperationKind kind;
    const char *mnemonic; /* a constant: equal mnemonics are the same pointer */
    HlRegisterSet reads;  /* as data, and not for an address */
    HlRegisterSet writes;
    HlRegisterSet addend; /* of a fused multiply-add */
    guint8 last_operand;  /* such as a divisor; HL_NO_REGISTER if that is no register */
    HlMemoryOperand memory;
    gboolean loads;
    gboolean stores;
    gint64 step;            /* if all that it does is to add a constant to a general register; else 0 */
    guint vector_bits;      /* if it computes on several lanes; else 0 */
    gboolean is_legacy_sse; /* it has the encoding from before AVX */
} HlOperation;

/* An instruction that cannot be decoded does nothing. */
HlOperation hl_x86_operation(HlCursor bytes);

static inline HlRegisterSet hl_address_registers(const HlOperation *operation)
{
    return hl_register_bit(operation->memory.base) | hl_register_bit(operation->memory.index);
}

static inline gboolean hl_is_float_arithmetic(const HlOperation *operation)
{
    return operation->kind >= HL_OP_FLOAT_ADD;
}
