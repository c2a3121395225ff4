/* BPF, as compilers emit it. What the kernel's JIT makes of it is the host's code. */
#include "arch/fields.h"

#include <elf.h>
#include <linux/bpf.h>

#define SLOT 8

enum { RELOCATE_64 = 2, RELOCATE_32 = 3 };

#define HELPER_NAME(name) "bpf_" #name
static const char *const helpers[] = {__BPF_FUNC_MAPPER(HELPER_NAME)};

static void explain(const HlRawInstruction *raw, HlMeaning *meaning)
{
    HlCursor bytes = raw->bytes;
    uint8_t opcode = hl_cursor_u8(&bytes);
    uint8_t source = (hl_cursor_u8(&bytes) >> (bytes.big_endian ? 0 : 4)) & 15;
    uint64_t offset = (uint64_t)hl_cursor_int(&bytes, 2);
    uint64_t immediate = (uint64_t)hl_cursor_int(&bytes, 4);
    uint64_t next = raw->address + SLOT;
    if (BPF_CLASS(opcode) != BPF_JMP && BPF_CLASS(opcode) != BPF_JMP32)
        return;
    if (BPF_OP(opcode) == BPF_EXIT) {
        meaning->flow = HL_FLOW_RETURN;
    } else if (BPF_OP(opcode) == BPF_CALL && source == BPF_PSEUDO_CALL) {
        hl_branches(raw, HL_FLOW_CALL, next + SLOT * immediate, meaning);
    } else if (BPF_OP(opcode) == BPF_CALL) {
        meaning->flow = HL_FLOW_CALL;
        meaning->builtin =
            source == 0 && immediate < sizeof helpers / sizeof *helpers ? helpers[immediate] : NULL;
    } else if (BPF_OP(opcode) == BPF_JA) {
        hl_branches(raw, HL_FLOW_JUMP, next + SLOT * (BPF_CLASS(opcode) == BPF_JMP32 ? immediate : offset),
                    meaning);
    } else {
        hl_branches(raw, HL_FLOW_BRANCH, next + SLOT * offset, meaning);
    }
}

static const HlRelocationType relocations[] = {
    {RELOCATE_64, HL_RELOCATE_SET, 8}, {RELOCATE_32, HL_RELOCATE_SET, 4}, {0}};

const HlArch hl_arch_bpf = {
    "bpf", "bpf", EM_BPF, 8, false, SLOT, .explain = explain, .relocations = relocations};
const HlArch hl_arch_bpfeb = {
    "bpfeb", "bpf", EM_BPF, 8, true, SLOT, .explain = explain, .relocations = relocations};
