/* AArch64. */
#include "arch/fields.h"

#include <elf.h>

static const int8_t from_perf[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                   17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};

static const HlFrameRegisters registers = {
    .pc = 32,
    .sp = 31,
    .fp = 29,
    .ra = 30,
    .base = 19,
    .code_mask = (1ULL << 48) - 1,
    .perf_mask = (1ULL << 33) - 1,
    .perf_count = sizeof from_perf,
    .from_perf = from_perf,
};

#define NOP 0xd503201f

static bool is_adrp(uint32_t word)
{
    return (word & 0x9f000000) == 0x90000000;
}

static uint64_t adr_distance(uint32_t word)
{
    return hl_sign_extend(hl_bits(word, 23, 5) << 2 | hl_bits(word, 30, 29), 21);
}

static uint64_t adrp_page(uint32_t word, uint64_t address)
{
    return (address & ~0xfffULL) + (adr_distance(word) << 12);
}

static bool explain_branch(const HlRawInstruction *raw, uint32_t word, HlMeaning *meaning)
{
    if ((word & 0x7c000000) == 0x14000000)
        hl_branches(raw, word >> 31 ? HL_FLOW_CALL : HL_FLOW_JUMP,
                    raw->address + hl_sign_extend(word << 2, 28), meaning);
    else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
        hl_branches(raw, HL_FLOW_BRANCH, raw->address + hl_sign_extend(hl_bits(word, 23, 5) << 2, 21),
                    meaning);
    else if ((word & 0x7e000000) == 0x36000000)
        hl_branches(raw, HL_FLOW_BRANCH, raw->address + hl_sign_extend(hl_bits(word, 18, 5) << 2, 16),
                    meaning);
    else if ((word & 0xfe000000) == 0xd6000000)
        meaning->flow = hl_bits(word, 22, 21) == 0   ? HL_FLOW_JUMP
                        : hl_bits(word, 22, 21) == 1 ? HL_FLOW_CALL
                                                     : HL_FLOW_RETURN;
    else if ((word & 0xffe0001f) == 0xd4200000 || word >> 16 == 0)
        meaning->flow = HL_FLOW_TRAP;
    return meaning->flow != HL_FLOW_NEXT;
}

/* A load or store at an unsigned offset. */
static void explain_access(uint32_t word, uint64_t base, HlMeaning *meaning)
{
    bool is_vector = hl_bits(word, 26, 26);
    uint32_t scale = is_vector && hl_bits(word, 23, 23) ? 4 : word >> 30;
    hl_refers(HL_REF_MEMORY, base + ((uint64_t)hl_bits(word, 21, 10) << scale), meaning);
    hl_holds(1U << scale, is_vector, meaning);
}

static void explain(const HlRawInstruction *raw, HlMeaning *meaning)
{
    HlCursor bytes = raw->bytes;
    uint32_t word = hl_cursor_u32(&bytes);
    uint32_t written = word & 31;
    uint64_t base;
    meaning->is_padding = word == NOP;
    if (word == NOP || explain_branch(raw, word, meaning)) {
        if (meaning->flow == HL_FLOW_CALL)
            raw->partial->known &= ~((1U << 19) - 1);
        return;
    }
    if (is_adrp(word)) {
        hl_refers_last(raw, HL_REF_PAGE, adrp_page(word, raw->address), meaning);
        hl_partial_set(raw->partial, written, meaning->target);
        return;
    }
    bool has_base = hl_partial_get(raw->partial, hl_bits(word, 9, 5), &base);
    if ((word & 0x9f000000) == 0x10000000)
        hl_refers_last(raw, HL_REF_ADDRESS, raw->address + adr_distance(word), meaning);
    else if ((word & 0x3b000000) == 0x18000000)
        hl_refers_last(raw, HL_REF_MEMORY, raw->address + hl_sign_extend(hl_bits(word, 23, 5) << 2, 21),
                       meaning);
    else if (has_base && (word & 0xffc00000) == 0x91000000)
        hl_refers(HL_REF_ADDRESS, base + hl_bits(word, 21, 10), meaning);
    else if ((word & 0x3b000000) == 0x39000000)
        explain_access(word, base, meaning);
    if (!has_base && meaning->ref_length == 0)
        meaning->ref = HL_REF_NONE;
    if ((word & 0x3f000000) != 0x3d000000)
        hl_partial_forget(raw->partial, written);
    if ((word & 0x3a400000) == 0x28400000) /* a pair is loaded */
        hl_partial_forget(raw->partial, hl_bits(word, 14, 10));
}

/* adrp x16, page; ldr x17, [x16, offset] */
static uint64_t plt_slot(HlCursor entry, uint64_t address, uint64_t got)
{
    uint32_t page = hl_cursor_u32(&entry);
    uint32_t load = hl_cursor_u32(&entry);
    return is_adrp(page) && (load & 0xffc00000) == 0xf9400000
               ? adrp_page(page, address) + 8ULL * hl_bits(load, 21, 10)
               : 0;
}

static const HlRelocationType relocations[] = {{R_AARCH64_ABS64, HL_RELOCATE_SET, 8},
                                               {R_AARCH64_ABS32, HL_RELOCATE_SET, 4},
                                               {R_AARCH64_ADR_GOT_PAGE, HL_RELOCATE_GOT},
                                               {R_AARCH64_LD64_GOT_LO12_NC, HL_RELOCATE_GOT},
                                               {0}};

const HlArch hl_arch_aarch64 = {"aarch64",
                                "aarch64-linux-gnu",
                                EM_AARCH64,
                                8,
                                .alignment = 4,
                                .registers = &registers,
                                .explain = explain,
                                .plt_slot = plt_slot,
                                .relocations = relocations};
