/* Finds where a constant without a symbol ends.
 *
 * Rust's strings have no terminator, and the linker packs them end to end. But it keeps only those that
 * something refers to, so a string ends where the next address begins that code or data refers to. On x86-64
 * those addresses are found without a disassembler, by trying each byte of code as the ModRM byte of a
 * RIP-relative operand. A false hit is rare, as it must land in the constants. */
#include "module/elf/private.h"

#define MODRM_MASK 0xc7
#define MODRM_RIP_RELATIVE 0x05
#define OPCODE_LEA 0x8d

typedef struct {
    guint64 target;
    gboolean is_load; /* it is read there, as opposed to having its address taken */
} Reference;

static void add_references_from_code(GArray *references, HlCursor code, guint64 base, HlRange constants)
{
    for (gsize modrm = 1; modrm + sizeof(guint32) < code.size; modrm++) {
        if ((code.bytes[modrm] & MODRM_MASK) != MODRM_RIP_RELATIVE)
            continue;
        HlCursor operand = hl_cursor_at(code, modrm + 1);
        gint64 distance = hl_cursor_int(&operand, sizeof(guint32));
        guint64 target = base + operand.at + (guint64)distance;
        if (hl_range_has(constants, target))
            hl_push(references, Reference, target, code.bytes[modrm - 1] != OPCODE_LEA);
    }
}

static GArray *find_references(const HlElfModule *elf)
{
    GArray *references = hl_array_new(Reference);
    const HlElfSection *text = hl_elf_section(elf->file, ".text");
    const HlElfSection *rodata = hl_elf_section(elf->file, ".rodata");
    if (!text || !rodata || elf->file->arch != &hl_arch_x86_64 || elf->file->header.e_type != ET_DYN)
        return references;
    HlRange constants = {rodata->header.sh_addr, rodata->header.sh_addr + rodata->header.sh_size};
    add_references_from_code(references, hl_elf_section_raw(elf->file, text), text->header.sh_addr,
                             constants);
    for (guint i = 0; i < elf->symbols->slots->len; i++) {
        const HlSlot *slot = hl_at(elf->symbols->slots, HlSlot, i);
        if (!slot->name && hl_range_has(constants, slot->target))
            hl_push(references, Reference, slot->target);
    }
    hl_array_sort(references, NULL);
    return references;
}

guint64 hl_elf_constant_size(HlElfModule *elf, guint64 address)
{
    if (!elf->constant_references)
        elf->constant_references = find_references(elf);
    GArray *references = elf->constant_references;
    guint next = hl_array_rank(references, address);
    guint first = next;
    /* Code that copies a constant piece by piece refers to its middle too. */
    for (; first > 0 && hl_at(references, Reference, first - 1)->target == address; first--)
        if (hl_at(references, Reference, first - 1)->is_load)
            return G_MAXUINT64;
    if (first == next || next == references->len)
        return G_MAXUINT64;
    return hl_at(references, Reference, next)->target - address;
}
