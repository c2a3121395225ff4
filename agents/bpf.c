/* The instructions are those that the kernel's seccomp_check_filter accepts. Jumps only go forward. */
#include "bpf.h"

#include <stdbool.h>

typedef struct {
    uint32_t accumulator;
    uint32_t index;
    uint32_t memory[BPF_MEMWORDS];
} Registers;

static uint32_t load(const Registers *registers, struct sock_filter instruction,
                     const struct seccomp_data *call)
{
    uint32_t value = 0;
    switch (BPF_MODE(instruction.code)) {
    case BPF_ABS:
        if (instruction.k <= sizeof *call - sizeof value)
            __builtin_memcpy(&value, (const char *)call + instruction.k, sizeof value);
        return value;
    case BPF_LEN:
        return sizeof *call;
    case BPF_MEM:
        return registers->memory[instruction.k % BPF_MEMWORDS];
    default:
        return instruction.k;
    }
}

/* False for a division by zero, which ends a filter. */
static bool compute(uint16_t operation, uint32_t *left, uint32_t right)
{
    switch (operation) {
    case BPF_ADD:
        *left += right;
        return true;
    case BPF_SUB:
        *left -= right;
        return true;
    case BPF_MUL:
        *left *= right;
        return true;
    case BPF_DIV:
        *left = right ? *left / right : 0;
        return right != 0;
    case BPF_AND:
        *left &= right;
        return true;
    case BPF_OR:
        *left |= right;
        return true;
    case BPF_XOR:
        *left ^= right;
        return true;
    case BPF_LSH:
        *left <<= right & 31;
        return true;
    case BPF_RSH:
        *left >>= right & 31;
        return true;
    case BPF_NEG:
        *left = -*left;
        return true;
    default:
        return false;
    }
}

/* How many instructions a jump skips. */
static uint32_t jump(struct sock_filter instruction, uint32_t left, uint32_t right)
{
    switch (BPF_OP(instruction.code)) {
    case BPF_JEQ:
        return left == right ? instruction.jt : instruction.jf;
    case BPF_JGT:
        return left > right ? instruction.jt : instruction.jf;
    case BPF_JGE:
        return left >= right ? instruction.jt : instruction.jf;
    case BPF_JSET:
        return left & right ? instruction.jt : instruction.jf;
    default:
        return instruction.k;
    }
}

uint32_t hl_bpf_run(const struct sock_filter *program, size_t length, const struct seccomp_data *call)
{
    Registers registers = {0};
    for (size_t at = 0; at < length; at++) {
        struct sock_filter instruction = program[at];
        uint32_t operand = BPF_SRC(instruction.code) == BPF_X ? registers.index : instruction.k;
        switch (BPF_CLASS(instruction.code)) {
        case BPF_LD:
            registers.accumulator = load(&registers, instruction, call);
            break;
        case BPF_LDX:
            registers.index = load(&registers, instruction, call);
            break;
        case BPF_ST:
            registers.memory[instruction.k % BPF_MEMWORDS] = registers.accumulator;
            break;
        case BPF_STX:
            registers.memory[instruction.k % BPF_MEMWORDS] = registers.index;
            break;
        case BPF_ALU:
            if (!compute(BPF_OP(instruction.code), &registers.accumulator, operand))
                return SECCOMP_RET_KILL;
            break;
        case BPF_JMP:
            at += jump(instruction, registers.accumulator, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(instruction.code) == BPF_A ? registers.accumulator : instruction.k;
        default:
            if (BPF_MISCOP(instruction.code) == BPF_TAX)
                registers.index = registers.accumulator;
            else
                registers.accumulator = registers.index;
        }
    }
    return SECCOMP_RET_KILL;
}
