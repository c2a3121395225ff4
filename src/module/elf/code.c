/* What decoding an ELF module's code needs beyond its bytes: ARM's instruction sets, and relocations. */
#include "module/elf/object.h"
#include "module/elf/private.h"

/* A 64-bit PowerPC function ends in a table for debuggers, which starts with a word of zeros. */
static HlCodeKind find_traceback_table(const HlElfModule *elf, guint64 address)
{
    const HlSymbol *function = hl_symbols_at(elf->symbols, address);
    guint64 end = function ? function->range.end : G_MAXUINT64;
    guint64 table = address;
    for (HlCursor words = hl_elf_read(elf->file, address); table < end && hl_cursor_u32(&words) != 0;)
        table += 4;
    return (HlCodeKind){elf->base.arch, table == address, table == address ? end : table};
}

HlCodeKind hl_elf_code_kind(HlModule *module, guint64 address)
{
    if (module->arch->elf_machine == EM_PPC64)
        return find_traceback_table(hl_elf_load(module), address);
    GArray *marks = hl_elf_load(module)->symbols->marks;
    guint rank = hl_array_rank(marks, address);
    char kind = rank ? hl_at(marks, HlCodeMark, rank - 1)->kind : 'x';
    return (HlCodeKind){kind == 't' && module->arch->thumb ? module->arch->thumb : module->arch, kind == 'd',
                        rank < marks->len ? hl_at(marks, HlCodeMark, rank)->address : G_MAXUINT64};
}

static GArray *code_relocations(HlElfModule *elf)
{
    if (elf->relocations)
        return elf->relocations;
    elf->relocations = hl_array_new(HlRelocation);
    for (guint i = 0; i < elf->file->sections->len; i++) {
        const HlElfSection *section = hl_at(elf->file->sections, HlElfSection, i);
        if (section->header.sh_flags & SHF_EXECINSTR)
            hl_object_relocations(elf->file, section, elf->relocations);
    }
    for (guint i = 0; i < elf->relocations->len; i++) {
        HlRelocation *relocation = hl_at(elf->relocations, HlRelocation, i);
        relocation->address += relocation->type && relocation->type->kind == HL_RELOCATE_PAIR ? 4 : 0;
    }
    hl_array_sort(elf->relocations, NULL);
    return elf->relocations;
}

/* FALSE where it is spread over the instruction's fields, and the symbol alone could mislead. */
static gboolean find_addend(const HlElfModule *elf, const HlRelocation *relocation, const HlMeaning *meaning,
                            guint64 *addend)
{
    gboolean is_bpf = elf->file->header.e_machine == EM_BPF;
    HlCursor word = hl_elf_read(elf->file, relocation->address + (is_bpf ? 4 : 0));
    *addend = (guint64)relocation->addend;
    if (relocation->has_addend)
        return TRUE;
    if (meaning->ref == HL_REF_CODE)
        *addend = (guint64)(gint32)(meaning->target - relocation->address);
    else if (is_bpf || elf->base.arch == &hl_arch_i386 || (relocation->type && relocation->type->size == 4))
        *addend = (guint64)hl_cursor_int(&word, 4);
    else
        return !relocation->is_of_section;
    return TRUE;
}

void hl_elf_link(HlModule *module, HlRange instruction, HlMeaning *meaning)
{
    HlElfModule *elf = hl_elf_load(module);
    if (elf->file->header.e_type != ET_REL)
        return;
    /* Of an x86 instruction's two, the first is that of its memory operand. */
    GArray *relocations = code_relocations(elf);
    guint index = instruction.start ? hl_array_rank(relocations, instruction.start - 1) : 0;
    const HlRelocation *relocation =
        index < relocations->len ? hl_at(relocations, HlRelocation, index) : NULL;
    HlRelocationKind kind = relocation && relocation->type ? relocation->type->kind : HL_RELOCATE_SET;
    guint64 addend = 0;
    if (!relocation || relocation->address >= instruction.end || kind == HL_RELOCATE_IGNORE ||
        !find_addend(elf, relocation, meaning, &addend)) {
        if ((meaning->ref_length == 0 && meaning->ref != HL_REF_CODE) || meaning->ref == HL_REF_IMMEDIATE ||
            (meaning->ref == HL_REF_MEMORY && module->arch == &hl_arch_i386))
            meaning->ref = HL_REF_NONE;
        return;
    }

    if (kind == HL_RELOCATE_GOT)
        meaning->target = hl_object_got_slot(elf->file, relocation->symbol_index);
    else
        meaning->target = relocation->symbol + (kind == HL_RELOCATE_SYMBOL ? 0 : addend) +
                          (kind == HL_RELOCATE_FROM_END ? instruction.end - relocation->address : 0);
    if (meaning->ref == HL_REF_NONE || meaning->ref == HL_REF_IMMEDIATE)
        meaning->ref_length = 0;
    if (meaning->ref == HL_REF_NONE || meaning->ref == HL_REF_IMMEDIATE || meaning->ref == HL_REF_PAGE)
        meaning->ref = meaning->value_type != HL_VALUE_INTEGER ? HL_REF_MEMORY : HL_REF_ADDRESS;
    meaning->is_padding = false;
}
