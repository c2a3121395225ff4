/* RISC-V, with its compressed instructions. */
#include "arch/fields.h"

#include <elf.h>

enum {
    LOAD = 0x03,
    LOAD_FLOAT = 0x07,
    IMMEDIATE = 0x13,
    AUIPC = 0x17,
    STORE = 0x23,
    STORE_FLOAT = 0x27,
    BRANCH = 0x63,
    JALR = 0x67,
    JAL = 0x6f
};
enum { SET_ULEB128 = 60, SUBTRACT_ULEB128 = 61 };

#define RETURN_ADDRESS 1

static HlFlow indirect_flow(uint32_t link, uint32_t base)
{
    return link ? HL_FLOW_CALL : base == RETURN_ADDRESS ? HL_FLOW_RETURN : HL_FLOW_JUMP;
}

static void explain_compressed(const HlRawInstruction *raw, uint32_t half, bool has_jal, HlMeaning *meaning)
{
    uint32_t kind = hl_bits(half, 15, 13);
    meaning->is_padding = half == 1;
    if ((half & 3) == 1 && (kind == 5 || (kind == 1 && has_jal))) {
        uint32_t distance = hl_bits(half, 12, 12) << 11 | hl_bits(half, 11, 11) << 4 |
                            hl_bits(half, 10, 9) << 8 | hl_bits(half, 8, 8) << 10 | hl_bits(half, 7, 7) << 6 |
                            hl_bits(half, 6, 6) << 7 | hl_bits(half, 5, 3) << 1 | hl_bits(half, 2, 2) << 5;
        hl_branches(raw, kind == 5 ? HL_FLOW_JUMP : HL_FLOW_CALL, raw->address + hl_sign_extend(distance, 12),
                    meaning);
    } else if ((half & 3) == 1 && kind >= 6) {
        uint32_t distance = hl_bits(half, 12, 12) << 8 | hl_bits(half, 11, 10) << 3 |
                            hl_bits(half, 6, 5) << 6 | hl_bits(half, 4, 3) << 1 | hl_bits(half, 2, 2) << 5;
        hl_branches(raw, HL_FLOW_BRANCH, raw->address + hl_sign_extend(distance, 9), meaning);
    } else if ((half & 0xe07f) == 0x8002) {
        meaning->flow =
            hl_bits(half, 11, 7) ? indirect_flow(hl_bits(half, 12, 12), hl_bits(half, 11, 7)) : HL_FLOW_TRAP;
    }
    /* Which register it writes depends on its form. */
    hl_partial_forget(raw->partial, hl_bits(half, 11, 7));
    hl_partial_forget(raw->partial, 8 + hl_bits(half, (half & 3) ? 9 : 4, (half & 3) ? 7 : 2));
}

/* The second half of an address that auipc began. */
static void explain_completion(uint32_t word, uint64_t base, HlMeaning *meaning)
{
    uint32_t opcode = word & 0x7f;
    bool stores = opcode == STORE || opcode == STORE_FLOAT;
    uint64_t target =
        base + hl_sign_extend(stores ? hl_bits(word, 31, 25) << 5 | hl_bits(word, 11, 7) : word >> 20, 12);
    if (opcode == JALR)
        hl_refers(HL_REF_CODE, target, meaning);
    else if (opcode == IMMEDIATE && hl_bits(word, 14, 12) == 0)
        hl_refers(HL_REF_ADDRESS, target, meaning);
    else if (stores || opcode == LOAD || opcode == LOAD_FLOAT)
        hl_refers(HL_REF_MEMORY, target, meaning);
}

static void explain(const HlRawInstruction *raw, bool is_32_bit, HlMeaning *meaning)
{
    HlCursor bytes = raw->bytes;
    uint32_t word = (uint32_t)hl_cursor_uint(&bytes, bytes.size == 2 ? 2 : 4);
    uint32_t opcode = word & 0x7f;
    uint32_t written = hl_bits(word, 11, 7);
    uint64_t base;
    if (bytes.size == 2) {
        explain_compressed(raw, word, is_32_bit, meaning);
    } else if (opcode == JAL) {
        uint32_t distance = (word >> 31) << 20 | hl_bits(word, 30, 21) << 1 | hl_bits(word, 20, 20) << 11 |
                            hl_bits(word, 19, 12) << 12;
        hl_branches(raw, written ? HL_FLOW_CALL : HL_FLOW_JUMP, raw->address + hl_sign_extend(distance, 21),
                    meaning);
    } else if (opcode == BRANCH) {
        uint32_t distance = (word >> 31) << 12 | hl_bits(word, 30, 25) << 5 | hl_bits(word, 11, 8) << 1 |
                            hl_bits(word, 7, 7) << 11;
        hl_branches(raw, HL_FLOW_BRANCH, raw->address + hl_sign_extend(distance, 13), meaning);
    } else if (opcode == AUIPC) {
        hl_partial_set(raw->partial, written, raw->address + hl_sign_extend(word & 0xfffff000, 32));
    } else {
        meaning->is_padding = word == IMMEDIATE;
        meaning->flow = opcode == JALR ? indirect_flow(written, hl_bits(word, 19, 15)) : HL_FLOW_NEXT;
        hl_holds(1U << hl_bits(word, 13, 12), opcode == LOAD_FLOAT, meaning);
        if (hl_partial_get(raw->partial, hl_bits(word, 19, 15), &base))
            explain_completion(word, base, meaning);
        if (opcode != STORE && opcode != STORE_FLOAT && opcode != LOAD_FLOAT)
            hl_partial_forget(raw->partial, written);
    }
}

static void explain_64(const HlRawInstruction *raw, HlMeaning *meaning)
{
    explain(raw, false, meaning);
}

static void explain_32(const HlRawInstruction *raw, HlMeaning *meaning)
{
    explain(raw, true, meaning);
}

/* auipc t3, upper; ld t3, lower(t3) */
static uint64_t plt_slot(HlCursor entry, uint64_t address, uint64_t got)
{
    uint32_t upper = hl_cursor_u32(&entry);
    uint32_t load = hl_cursor_u32(&entry);
    return (upper & 0x7f) == AUIPC && (load & 0x7f) == LOAD
               ? address + hl_sign_extend(upper & 0xfffff000, 32) + hl_sign_extend(load >> 20, 12)
               : 0;
}

/* The linker may still shorten code, so the assembler leaves every distance in the debug info to it. */
static const HlRelocationType relocations[] = {{R_RISCV_64, HL_RELOCATE_SET, 8},
                                               {R_RISCV_32, HL_RELOCATE_SET, 4},
                                               {R_RISCV_SET32, HL_RELOCATE_SET, 4},
                                               {R_RISCV_SET16, HL_RELOCATE_SET, 2},
                                               {R_RISCV_SET8, HL_RELOCATE_SET, 1},
                                               {R_RISCV_ADD64, HL_RELOCATE_ADD, 8},
                                               {R_RISCV_ADD32, HL_RELOCATE_ADD, 4},
                                               {R_RISCV_ADD16, HL_RELOCATE_ADD, 2},
                                               {R_RISCV_ADD8, HL_RELOCATE_ADD, 1},
                                               {R_RISCV_SUB64, HL_RELOCATE_SUBTRACT, 8},
                                               {R_RISCV_SUB32, HL_RELOCATE_SUBTRACT, 4},
                                               {R_RISCV_SUB16, HL_RELOCATE_SUBTRACT, 2},
                                               {R_RISCV_SUB8, HL_RELOCATE_SUBTRACT, 1},
                                               {SET_ULEB128, HL_RELOCATE_SET_LEB},
                                               {SUBTRACT_ULEB128, HL_RELOCATE_SUBTRACT_LEB},
                                               {R_RISCV_CALL, HL_RELOCATE_PAIR},
                                               {R_RISCV_CALL_PLT, HL_RELOCATE_PAIR},
                                               {R_RISCV_GOT_HI20, HL_RELOCATE_GOT},
                                               {R_RISCV_PCREL_LO12_I, HL_RELOCATE_IGNORE},
                                               {R_RISCV_PCREL_LO12_S, HL_RELOCATE_IGNORE},
                                               {0}};

const HlArch hl_arch_riscv64 = {"riscv64",
                                "riscv64-linux-gnu",
                                EM_RISCV,
                                8,
                                .alignment = 2,
                                .explain = explain_64,
                                .plt_slot = plt_slot,
                                .relocations = relocations};
const HlArch hl_arch_riscv32 = {"riscv32",
                                "riscv64-linux-gnu",
                                EM_RISCV,
                                4,
                                .alignment = 2,
                                .explain = explain_32,
                                .plt_slot = plt_slot,
                                .relocations = relocations};
