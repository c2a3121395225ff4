/* 32-bit ARM, in its two instruction sets. */
#include "arch/fields.h"

#include <elf.h>

#define ALWAYS 14
#define LINK_REGISTER 14

static void explain_arm(const HlRawInstruction *raw, HlMeaning *meaning)
{
    HlCursor bytes = raw->bytes;
    uint32_t word = hl_cursor_u32(&bytes);
    uint32_t condition = word >> 28;
    uint64_t target = (uint32_t)(raw->address + 8 + hl_sign_extend((uint64_t)word << 2, 26));
    meaning->is_padding = word == 0xe320f000 || word == 0xe1a00000;
    if (hl_bits(word, 27, 25) == 5 && condition > ALWAYS)
        hl_branches(raw, HL_FLOW_CALL, target + 2ULL * hl_bits(word, 24, 24), meaning);
    else if (hl_bits(word, 27, 25) == 5)
        hl_branches(raw,
                    hl_bits(word, 24, 24) ? HL_FLOW_CALL
                    : condition == ALWAYS ? HL_FLOW_JUMP
                                          : HL_FLOW_BRANCH,
                    target, meaning);
    else if ((word & 0x0ffffff0) == 0x012fff30)
        meaning->flow = HL_FLOW_CALL;
    else if ((word & 0x0ffffff0) == 0x012fff10 || (word & 0x0fff8000) == 0x08bd8000 ||
             (word & 0x0fffffff) == 0x049df004)
        meaning->flow = condition != ALWAYS                                                 ? HL_FLOW_BRANCH
                        : (word & 0x0ffffff0) == 0x012fff10 && (word & 15) != LINK_REGISTER ? HL_FLOW_JUMP
                                                                                            : HL_FLOW_RETURN;
}

/* The branches that take two halfwords. */
static void explain_wide_branch(const HlRawInstruction *raw, uint32_t first, uint32_t second,
                                HlMeaning *meaning)
{
    uint32_t sign = hl_bits(first, 10, 10);
    uint32_t j1 = hl_bits(second, 13, 13);
    uint32_t j2 = hl_bits(second, 11, 11);
    uint32_t low = hl_bits(second, 10, 0) << 1;
    uint64_t pc = raw->address + 4;
    if (second & 0x5000) {
        uint64_t far = hl_sign_extend(sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 |
                                          hl_bits(first, 9, 0) << 12 | low,
                                      25);
        hl_branches(raw, second & 0x4000 ? HL_FLOW_CALL : HL_FLOW_JUMP,
                    (uint32_t)((second & 0x1000 ? pc : pc & ~3ULL) + far), meaning);
    } else if (hl_bits(first, 9, 7) != 7) {
        uint64_t near =
            hl_sign_extend(sign << 20 | j2 << 19 | j1 << 18 | hl_bits(first, 5, 0) << 12 | low, 21);
        hl_branches(raw, HL_FLOW_BRANCH, (uint32_t)(pc + near), meaning);
    }
}

static void explain_thumb(const HlRawInstruction *raw, HlMeaning *meaning)
{
    HlCursor bytes = raw->bytes;
    uint32_t first = hl_cursor_u16(&bytes);
    uint32_t second = hl_cursor_u16(&bytes);
    uint64_t pc = raw->address + 4;
    meaning->is_padding = first == 0xbf00 || first == 0x46c0 || (first == 0xf3af && second == 0x8000);
    if (first >> 11 == 0x1e && second >> 15)
        explain_wide_branch(raw, first, second, meaning);
    else if (first >> 12 == 0xd && hl_bits(first, 11, 8) < ALWAYS)
        hl_branches(raw, HL_FLOW_BRANCH, pc + hl_sign_extend(first << 1, 9), meaning);
    else if (first >> 11 == 0x1c)
        hl_branches(raw, HL_FLOW_JUMP, pc + hl_sign_extend(first << 1, 12), meaning);
    else if ((first & 0xf500) == 0xb100)
        hl_branches(raw, HL_FLOW_BRANCH, pc + (hl_bits(first, 9, 9) << 6 | hl_bits(first, 7, 3) << 1),
                    meaning);
    else if (first >> 8 == 0x47)
        meaning->flow = first & 0x80                            ? HL_FLOW_CALL
                        : hl_bits(first, 6, 3) == LINK_REGISTER ? HL_FLOW_RETURN
                                                                : HL_FLOW_JUMP;
    else if (first >> 8 == 0xbd || (first == 0xe8bd && second >> 15))
        meaning->flow = HL_FLOW_RETURN;

    /* `it` makes up to four instructions conditional. Thumb builds no addresses, so the count is kept there.
     */
    uint64_t *conditional = &raw->partial->values[0];
    if (*conditional > 0 && (meaning->flow == HL_FLOW_JUMP || meaning->flow == HL_FLOW_RETURN))
        meaning->flow = HL_FLOW_BRANCH;
    *conditional = first >> 8 == 0xbf && (first & 15) ? 4U - (unsigned)__builtin_ctz(first)
                                                      : *conditional - (*conditional > 0);
}

static uint32_t rotated_immediate(uint32_t word)
{
    uint32_t by = 2 * hl_bits(word, 11, 8);
    return (word & 0xff) >> by | (word & 0xff) << (-by & 31);
}

/* add ip, pc, a; add ip, ip, b; ldr pc, [ip, c]! */
static uint64_t plt_slot(HlCursor entry, uint64_t address, uint64_t got)
{
    uint32_t first = hl_cursor_u32(&entry);
    uint32_t second = hl_cursor_u32(&entry);
    uint32_t load = hl_cursor_u32(&entry);
    if (first >> 12 != 0xe28fc || second >> 12 != 0xe28cc || load >> 12 != 0xe5bcf)
        return 0;
    return (uint32_t)(address + 8 + rotated_immediate(first) + rotated_immediate(second) + (load & 0xfff));
}

static const HlRelocationType relocations[] = {{R_ARM_ABS32, HL_RELOCATE_SET, 4},
                                               {R_ARM_GOT_PREL, HL_RELOCATE_GOT},
                                               {R_ARM_GOT32, HL_RELOCATE_GOT},
                                               {0}};

const HlArch hl_arch_arm = {"arm",
                            "arm-linux-gnueabihf",
                            EM_ARM,
                            4,
                            .alignment = 4,
                            .explain = explain_arm,
                            .plt_slot = plt_slot,
                            .relocations = relocations,
                            .thumb = &hl_arch_thumb};

const HlArch hl_arch_thumb = {"thumb",
                              "arm-linux-gnueabihf",
                              EM_ARM,
                              4,
                              .alignment = 2,
                              .explain = explain_thumb,
                              .relocations = relocations};
