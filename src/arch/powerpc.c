/* PowerPC, of 32 and 64 bits and both byte orders. */
#include "arch/fields.h"

#include <elf.h>

enum { CONDITIONAL_BRANCH = 16, BRANCH = 18, REGISTER_BRANCH = 19, TO_LINK = 16, TO_COUNT = 528 };

#define NOP 0x60000000
#define TRAP 0x7fe00008
#define IGNORES_CONDITION 0x14

static void explain(const HlRawInstruction *raw, HlMeaning *meaning)
{
    HlCursor bytes = raw->bytes;
    uint32_t word = hl_cursor_u32(&bytes);
    uint32_t opcode = word >> 26;
    uint32_t extension = hl_bits(word, 10, 1);
    uint64_t origin = word & 2 ? 0 : raw->address;
    bool is_conditional =
        opcode != BRANCH && (hl_bits(word, 25, 21) & IGNORES_CONDITION) != IGNORES_CONDITION;
    HlFlow flow = word & 1 ? HL_FLOW_CALL : is_conditional ? HL_FLOW_BRANCH : HL_FLOW_JUMP;
    meaning->is_padding = word == NOP;
    if (opcode == BRANCH || opcode == CONDITIONAL_BRANCH)
        hl_branches(raw, flow, origin + hl_sign_extend(word & ~3U, opcode == BRANCH ? 26 : 16), meaning);
    else if (opcode == REGISTER_BRANCH && (extension == TO_LINK || extension == TO_COUNT))
        meaning->flow = extension == TO_LINK && flow == HL_FLOW_JUMP ? HL_FLOW_RETURN : flow;
    else if (word == TRAP)
        meaning->flow = HL_FLOW_TRAP;
}

static const HlRelocationType relocations_32[] = {{R_PPC_ADDR32, HL_RELOCATE_SET, 4},
                                                  {R_PPC_PLTREL24, HL_RELOCATE_SYMBOL},
                                                  {R_PPC_GOT16, HL_RELOCATE_GOT},
                                                  {0}};
static const HlRelocationType relocations_64[] = {{R_PPC64_ADDR64, HL_RELOCATE_SET, 8},
                                                  {R_PPC64_ADDR32, HL_RELOCATE_SET, 4},
                                                  {R_PPC64_REL16_HA, HL_RELOCATE_SYMBOL},
                                                  {R_PPC64_REL16_LO, HL_RELOCATE_SYMBOL},
                                                  {0}};

const HlArch hl_arch_ppc = {
    "ppc", "powerpc-linux-gnu", EM_PPC, 4, true, 4, .explain = explain, .relocations = relocations_32};
const HlArch hl_arch_ppcle = {
    "ppcle", "powerpc-linux-gnu", EM_PPC, 4, false, 4, .explain = explain, .relocations = relocations_32};
const HlArch hl_arch_ppc64 = {
    "ppc64", "powerpc64-linux-gnu", EM_PPC64, 8, true, 4, .explain = explain, .relocations = relocations_64};
const HlArch hl_arch_ppc64le = {"ppc64le",          "powerpc64le-linux-gnu",      EM_PPC64, 8, false, 4,
                                .explain = explain, .relocations = relocations_64};
