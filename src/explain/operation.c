/* Reads operations with Zydis, which knows each instruction's hidden operands too. */
#include "explain/operation.h"

#include "base/spelling.h"

#include <Zydis/Zydis.h>

/* rax, rdx, xmm0 and xmm1, in which a call returns its result. */
#define RESULT_REGISTERS ((HlRegisterSet)0x30005)

/* By mnemonic, without the `v` of AVX. The first row that matches counts. */
static const struct {
    HlOperationKind kind;
    const char *const *patterns;
} kinds[] = {
    {HL_OP_MOVE, (const char *const[]){"mov*", NULL}},
    {HL_OP_ADDRESS, (const char *const[]){"lea", NULL}},
    {HL_OP_COMPARE, (const char *const[]){"cmp", "test", "bt", "*comis?", NULL}},
    {HL_OP_CONTROL, (const char *const[]){"j*", "call", "ret", NULL}},
    {HL_OP_MULTIPLY, (const char *const[]){"imul", "mul", "mulx", "pmul*", NULL}},
    {HL_OP_DIVIDE, (const char *const[]){"div", "idiv", NULL}},
    {HL_OP_FLOAT_ADD, (const char *const[]){"adds?", "addp?", "subs?", "subp?", NULL}},
    {HL_OP_FLOAT_MULTIPLY, (const char *const[]){"muls?", "mulp?", NULL}},
    {HL_OP_FLOAT_FUSED, (const char *const[]){"fmadd*", "fmsub*", "fnmadd*", "fnmsub*", NULL}},
    {HL_OP_FLOAT_EXTREME, (const char *const[]){"mins?", "minp?", "maxs?", "maxp?", NULL}},
    {HL_OP_FLOAT_DIVIDE, (const char *const[]){"divs?", "divp?", NULL}},
    {HL_OP_FLOAT_ROOT, (const char *const[]){"sqrt??", NULL}},
};

static HlOperationKind kind_of(const char *stem)
{
    for (guint i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (hl_any_wildcard_matches(kinds[i].patterns, stem))
            return kinds[i].kind;
    return HL_OP_OTHER;
}

/* Scalar code uses packed instructions too: to copy, to clear, to select, and to change signs. */
static gboolean computes_on_lanes(const char *stem)
{
    static const char *const packed[] = {"p*", "*ps", "*pd", NULL};
    static const char *const also_scalar[] = {"mov*",   "xor*",   "and*",   "or*",    "pxor*",   "*unpck*",
                                              "*shuf*", "blend*", "*extr*", "*insr*", "insert*", NULL};
    return hl_any_wildcard_matches(packed, stem) && !hl_any_wildcard_matches(also_scalar, stem);
}

static guint8 number_of(ZydisRegister reg)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
        return (guint8)(whole - ZYDIS_REGISTER_RAX);
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
        return (guint8)(HL_GENERAL_REGISTERS + whole - ZYDIS_REGISTER_ZMM0);
    return HL_NO_REGISTER;
}

static guint8 register_of(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operand->reg.value) : HL_NO_REGISTER;
}

static void add_operand(HlOperation *operation, const ZydisDecodedOperand *operand)
{
    gboolean is_read =
        (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)) != 0;
    gboolean is_written = (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (is_read)
        operation->reads |= hl_register_bit(register_of(operand));
    if (is_written)
        operation->writes |= hl_register_bit(register_of(operand));
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
        return;
    gboolean is_accessed = operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN;
    operation->memory =
        (HlMemoryOperand){number_of(operand->mem.base), number_of(operand->mem.index), operand->mem.scale,
                          is_accessed ? (guint8)(operand->size / 8) : 0, operand->mem.disp.value};
    operation->loads = is_accessed && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ);
    operation->stores = is_accessed && is_written;
}

static gint64 step_of(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands,
                      const HlMemoryOperand *memory)
{
    if (instruction->operand_count_visible == 0 || register_of(&operands[0]) >= HL_GENERAL_REGISTERS)
        return 0;
    gboolean has_constant =
        instruction->operand_count_visible == 2 && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_INC:
        return 1;
    case ZYDIS_MNEMONIC_DEC:
        return -1;
    case ZYDIS_MNEMONIC_ADD:
        return has_constant ? operands[1].imm.value.s : 0;
    case ZYDIS_MNEMONIC_SUB:
        return has_constant ? -operands[1].imm.value.s : 0;
    case ZYDIS_MNEMONIC_LEA:
        return memory->base == register_of(&operands[0]) && memory->index == HL_NO_REGISTER
                   ? memory->displacement
                   : 0;
    default:
        return 0;
    }
}

/* As in `xor eax, eax`, whose result does not depend on the register. */
static gboolean is_zeroing(const char *stem, const ZydisDecodedOperand *operands, guint count)
{
    static const char *const cancelling[] = {"xor*", "pxor*", "sub", "psub*", NULL};
    return count >= 2 && hl_any_wildcard_matches(cancelling, stem) &&
           register_of(&operands[count - 1]) != HL_NO_REGISTER &&
           register_of(&operands[count - 1]) == register_of(&operands[count - 2]);
}

/* The digits of `fmadd231` name the operands that are multiplied, and then the one that is added. */
static HlRegisterSet addend_of(const char *stem, const ZydisDecodedOperand *operands, guint count)
{
    if (strstr(stem, "231"))
        return hl_register_bit(register_of(&operands[0]));
    return hl_register_bit(register_of(&operands[strstr(stem, "132") ? count - 2 : count - 1]));
}

static guint widest_vector(const ZydisDecodedOperand *operands, guint count)
{
    guint bits = 0;
    for (guint i = 0; i < count; i++)
        if (hl_registers_have(HL_ALL_VECTOR, register_of(&operands[i])))
            bits = MAX(bits, ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operands[i].reg.value));
    return bits;
}

HlOperation hl_x86_operation(HlCursor bytes)
{
    HlOperation operation = {
        .mnemonic = "", .last_operand = HL_NO_REGISTER, .memory = {HL_NO_REGISTER, HL_NO_REGISTER}};
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    size_t size = hl_cursor_left(&bytes);
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, hl_cursor_take(&bytes, size), size, &instruction, operands)) ||
        instruction.mnemonic == ZYDIS_MNEMONIC_NOP)
        return operation;

    operation.mnemonic = ZydisMnemonicGetString(instruction.mnemonic);
    const char *stem = operation.mnemonic + (operation.mnemonic[0] == 'v');
    guint visible = instruction.operand_count_visible;
    operation.kind = kind_of(stem);
    for (guint i = 0; i < instruction.operand_count; i++)
        add_operand(&operation, &operands[i]);
    if (is_zeroing(stem, operands, visible))
        operation.reads = 0;
    if (operation.kind == HL_OP_ADDRESS)
        operation.reads = hl_address_registers(&operation);
    if (instruction.cpu_flags && instruction.cpu_flags->tested)
        operation.reads |= hl_register_bit(HL_REGISTER_FLAGS);
    if (instruction.cpu_flags && instruction.cpu_flags->modified)
        operation.writes |= hl_register_bit(HL_REGISTER_FLAGS);
    if (instruction.mnemonic == ZYDIS_MNEMONIC_CALL)
        operation.writes |= RESULT_REGISTERS;
    if (visible > 0)
        operation.last_operand = register_of(&operands[visible - 1]);
    if (operation.kind == HL_OP_FLOAT_FUSED && visible >= 3)
        operation.addend = addend_of(stem, operands, visible);
    if (((operation.reads | operation.writes) & HL_ALL_VECTOR) && computes_on_lanes(stem))
        operation.vector_bits = widest_vector(operands, visible);
    operation.step = step_of(&instruction, operands, &operation.memory);
    operation.is_legacy_sse = instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    return operation;
}
