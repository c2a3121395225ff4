/* The layout and the relocations of object files. */
#include "module/elf/object.h"

#include "module/elf/symbol_table.h"

/* Between sections, so that an address just past one is not taken for the next. */
#define SECTION_GAP 64

/* Each symbol from outside has this much room for offsets into it, and its GOT slot at the end. */
#define OUTSIDE_STRIDE ((guint64)1 << 24)
#define OUTSIDE_START ((guint64)1 << 44)

void hl_object_lay_out(HlElfFile *file)
{
    for (guint i = 0; i < file->sections->len; i++) {
        const GElf_Shdr *header = &hl_at(file->sections, HlElfSection, i)->header;
        if ((header->sh_type == SHT_REL || header->sh_type == SHT_RELA) &&
            header->sh_info < file->sections->len)
            hl_at(file->sections, HlElfSection, header->sh_info)->relocations = i;
    }
    guint64 next = 0;
    for (int wants_code = TRUE; wants_code >= FALSE; wants_code--) {
        for (guint i = 0; i < file->sections->len; i++) {
            GElf_Shdr *header = &hl_at(file->sections, HlElfSection, i)->header;
            if (!(header->sh_flags & SHF_ALLOC) || ((header->sh_flags & SHF_EXECINSTR) != 0) != wants_code)
                continue;
            header->sh_addr = next;
            if (header->sh_size)
                next = (next + MIN(header->sh_size, G_MAXUINT32) + 2 * SECTION_GAP - 1) / SECTION_GAP *
                       SECTION_GAP;
        }
        if (wants_code)
            file->code = (HlRange){0, next};
    }
    file->outside = (HlRange){OUTSIDE_START, G_MAXUINT64};
}

gboolean hl_symbol_address(const HlElfFile *file, const GElf_Sym *symbol, guint32 index, guint64 *address,
                           const HlElfSection **section)
{
    gboolean is_object = file->header.e_type == ET_REL;
    gboolean is_here =
        symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < MIN(file->sections->len, SHN_LORESERVE);
    *section = is_here ? hl_at(file->sections, HlElfSection, symbol->st_shndx) : NULL;
    *address = !is_object ? symbol->st_value
               : is_here  ? (*section)->header.sh_addr + symbol->st_value
                          : OUTSIDE_START + index * OUTSIDE_STRIDE;
    /* The lowest bit of an ARM function's address says that it is Thumb code. */
    if (file->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
        *address &= ~(guint64)1;
    return is_here || (is_object && (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_COMMON));
}

guint64 hl_object_got_slot(const HlElfFile *file, guint32 symbol_index)
{
    return file->outside.start + (symbol_index + 1ULL) * OUTSIDE_STRIDE - 8;
}

void hl_object_relocations(const HlElfFile *file, const HlElfSection *section, GArray *relocations)
{
    if (!section->relocations || !file->arch)
        return;
    const HlElfSection *table = hl_at(file->sections, HlElfSection, section->relocations);
    HlSymbolTable symbols = hl_symbol_table(file, hl_elf_linked_section(file, table));
    GElf_Rela entry;
    for (int i = 0; hl_elf_relocation(file, table, i, &entry); i++) {
        HlRelocation relocation = {.address = section->header.sh_addr + entry.r_offset,
                                   .addend = entry.r_addend,
                                   .has_addend = table->header.sh_type == SHT_RELA,
                                   .symbol_index = (guint32)GELF_R_SYM(entry.r_info),
                                   .type =
                                       hl_arch_relocation(file->arch, (guint32)GELF_R_TYPE(entry.r_info))};
        GElf_Sym symbol;
        const HlElfSection *home;
        if (relocation.symbol_index && hl_symbol_table_get(&symbols, relocation.symbol_index, &symbol) &&
            hl_symbol_address(file, &symbol, relocation.symbol_index, &relocation.symbol, &home)) {
            relocation.is_of_section = GELF_ST_TYPE(symbol.st_info) == STT_SECTION;
            g_array_append_val(relocations, relocation);
        }
    }
}

/* Keeps the length of the number that stands there. */
static void store_leb(guint8 *bytes, gsize size, guint64 value)
{
    for (gsize i = 0; i < size; i++, value >>= 7)
        bytes[i] = (guint8)((value & 0x7f) | (i + 1 < size ? 0x80 : 0));
}

static void apply(const HlRelocation *relocation, guint8 *bytes, HlCursor place)
{
    HlRelocationKind kind = relocation->type->kind;
    gboolean is_leb = kind == HL_RELOCATE_SET_LEB || kind == HL_RELOCATE_SUBTRACT_LEB;
    gsize start = place.at;
    guint64 old = is_leb ? hl_cursor_uleb(&place) : hl_cursor_uint(&place, relocation->type->size);
    if (place.failed)
        return;
    guint64 value = relocation->symbol + (relocation->has_addend ? (guint64)relocation->addend : old);
    value = kind == HL_RELOCATE_ADD                                            ? old + value
            : kind == HL_RELOCATE_SUBTRACT || kind == HL_RELOCATE_SUBTRACT_LEB ? old - value
                                                                               : value;
    gsize size = place.at - start;
    if (is_leb)
        store_leb(bytes + start, size, value);
    for (gsize i = 0; i < size && !is_leb; i++)
        bytes[start + (place.big_endian ? size - 1 - i : i)] = (guint8)(value >> 8 * i);
}

GBytes *hl_object_relocate(const HlElfFile *file, const HlElfSection *section, GBytes *contents)
{
    g_autoptr(GArray) relocations = hl_array_new(HlRelocation);
    hl_object_relocations(file, section, relocations);
    if (relocations->len == 0)
        return g_bytes_ref(contents);
    gsize size = g_bytes_get_size(contents);
    guint8 *bytes = g_memdup2(g_bytes_get_data(contents, NULL), size);
    for (guint i = 0; i < relocations->len; i++) {
        const HlRelocation *relocation = hl_at(relocations, HlRelocation, i);
        if (relocation->type)
            apply(relocation, bytes,
                  hl_cursor_at(hl_elf_cursor(file, bytes, size),
                               relocation->address - section->header.sh_addr));
    }
    return g_bytes_new_take(bytes, size);
}
