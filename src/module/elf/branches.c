/* Decodes the direct branches of x86 and AArch64. */
#include "module/elf/branches.h"

#define X86_CALL 0xe8
#define X86_JUMP 0xe9
#define X86_CALL_OR_JUMP_MASK 0xfe
#define X86_SHORT_JUMP 0xeb
#define X86_ENDBR64 0xfa1e0ff3
#define AARCH64_BTI_C 0xd503245f

/* Both B and BL, which differ in the top bit. */
#define AARCH64_BRANCH_MASK 0x7c000000
#define AARCH64_BRANCH 0x14000000

#define LONGEST_LONE_JUMP 9

typedef struct {
    const HlArch *arch;
    guint step;          /* between the addresses at which an instruction may start */
    guint32 landing_pad; /* the instruction that may stand first in any function */
    guint8 opcode_mask;  /* a call or a far jump has `opcode` in these bits of its first byte */
    guint8 opcode;
    /* Moves past a branch, and gives its target. `base` is the address of the cursor's first byte. */
    gboolean (*read)(HlCursor *code, guint64 base, guint64 *target);
} Decoder;

static gboolean read_x86(HlCursor *code, guint64 base, guint64 *target)
{
    guint8 opcode = hl_cursor_u8(code);
    /* Short jumps are common inside functions, so one counts only where it is the last instruction. */
    gboolean is_short = opcode == X86_SHORT_JUMP && hl_cursor_left(code) == 1;
    if (opcode != X86_CALL && opcode != X86_JUMP && !is_short)
        return FALSE;
    gint64 distance = is_short ? (gint8)hl_cursor_u8(code) : (gint32)hl_cursor_u32(code);
    *target = base + code->at + (guint64)distance;
    return !code->failed;
}

static gboolean read_aarch64(HlCursor *code, guint64 base, guint64 *target)
{
    guint64 address = base + code->at;
    guint32 word = hl_cursor_u32(code);
    /* The low 26 bits are a signed number of instructions. */
    gint64 distance = (gint32)(word << 6) / 16;
    *target = address + (guint64)distance;
    return (word & AARCH64_BRANCH_MASK) == AARCH64_BRANCH;
}

static const Decoder *decoder_of(const HlElfFile *file)
{
    static const Decoder decoders[] = {
        {&hl_arch_x86_64, 1, X86_ENDBR64, X86_CALL_OR_JUMP_MASK, X86_CALL, read_x86},
        {&hl_arch_i386, 1, X86_ENDBR64 | 1U << 24, X86_CALL_OR_JUMP_MASK, X86_CALL, read_x86},
        {&hl_arch_aarch64, 4, AARCH64_BTI_C, 0, 0, read_aarch64},
    };
    for (guint i = 0; i < G_N_ELEMENTS(decoders) && file->header.e_type != ET_REL; i++)
        if (decoders[i].arch == file->arch)
            return &decoders[i];
    return NULL;
}

GArray *hl_elf_branches(const HlElfFile *file)
{
    GArray *branches = hl_array_new(HlBranch);
    const Decoder *decoder = decoder_of(file);
    const HlElfSection *text = hl_elf_section(file, ".text");
    if (!decoder || !text)
        return branches;
    guint64 base = text->header.sh_addr;
    const HlCursor code = hl_elf_section_raw(file, text);
    for (gsize offset = 0; offset < code.size; offset += decoder->step) {
        if ((code.bytes[offset] & decoder->opcode_mask) != decoder->opcode)
            continue;
        HlCursor instruction = hl_cursor_at(code, offset);
        guint64 target;
        if (decoder->read(&instruction, base, &target) && hl_range_has(file->code, target))
            hl_push(branches, HlBranch, target, base + offset);
    }
    hl_array_sort(branches, NULL);
    return branches;
}

static gboolean read_lone_jump(const HlElfFile *file, HlRange range, guint64 *target)
{
    const Decoder *decoder = range.end - range.start <= LONGEST_LONE_JUMP ? decoder_of(file) : NULL;
    if (!decoder)
        return FALSE;
    HlCursor rest = hl_elf_read(file, range.start);
    HlCursor code = hl_cursor_slice(&rest, range.end - range.start);
    HlCursor after_pad = code;
    if (hl_cursor_u32(&after_pad) == decoder->landing_pad)
        code = after_pad;
    return decoder->read(&code, range.start, target) && hl_cursor_left(&code) == 0;
}

GArray *hl_elf_lone_jumps(const HlElfFile *file, const HlSymbols *symbols)
{
    GArray *jumps = hl_array_new(HlBranch);
    for (guint i = 0; i < symbols->symbols->len; i++) {
        const HlSymbol *symbol = hl_at(symbols->symbols, HlSymbol, i);
        guint64 target;
        if (symbol->is_code && !symbol->is_plt && read_lone_jump(file, symbol->range, &target))
            hl_push(jumps, HlBranch, target, symbol->range.start);
    }
    hl_elf_section_release(file, hl_elf_section(file, ".text"));
    hl_array_sort(jumps, NULL);
    return jumps;
}
