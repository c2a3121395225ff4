/* Reads symbol tables and dynamic relocations. */
#include "module/elf/symbols.h"

/* `realloc` before `__libc_realloc`, `free` before the outdated `cfree@GLIBC_2.2.5`. */
static guint rank_of(const char *name, const GElf_Sym *symbol)
{
    const char *version = strchr(name, '@');
    guint is_outdated = version && version[1] != '@';
    guint underscores = (guint)MIN(strspn(name, "_"), 3);
    guint is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
    return (symbol->st_size == 0) << 20 | is_outdated << 19 | underscores << 17 | is_local << 16 |
           (name[0] == '_' && strchr("ZR", name[1]) ? 0 : (guint)MIN(strcspn(name, "@"), 0xffff));
}

static gboolean read_table(HlSymbols *symbols, const HlElfFile *file, const char *table_name)
{
    const HlElfSection *table = file ? hl_elf_section(file, table_name) : NULL;
    Elf_Data *data = table ? elf_getdata(table->handle, NULL) : NULL;
    const char *unit = NULL;
    GElf_Sym symbol;
    for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, table->header.sh_link, symbol.st_name);
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_FILE)
            unit = name && *name ? name : NULL;
        if (!name || !*name || name[0] == '$' || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_shndx >= file->sections->len)
            continue;
        const GElf_Shdr *section = &hl_at(file->sections, HlElfSection, symbol.st_shndx)->header;
        gboolean is_code = (section->sh_flags & SHF_EXECINSTR) && type != STT_OBJECT;
        gboolean is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        gboolean is_entry = type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && !is_local);
        if (!(section->sh_flags & SHF_ALLOC) || !(is_code ? is_entry : type == STT_OBJECT))
            continue;
        /* Hand-written code often has no size: it runs to the next symbol. */
        guint64 end = symbol.st_size || !is_code ? symbol.st_value + symbol.st_size
                                                 : section->sh_addr + section->sh_size;
        if (end > symbol.st_value)
            hl_push(symbols->symbols, HlSymbol, {symbol.st_value, end}, name, is_local ? unit : NULL,
                    rank_of(name, &symbol), is_code);
    }
    return data != NULL;
}

static void read_relocations(HlSymbols *symbols, const HlElfFile *file, const HlElfSection *section)
{
    guint link = section->header.sh_link;
    const HlElfSection *table =
        link < file->sections->len ? hl_at(file->sections, HlElfSection, link) : section;
    Elf_Data *data = elf_getdata(section->handle, NULL);
    Elf_Data *names = elf_getdata(table->handle, NULL);
    GElf_Rela relocation;
    for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
        HlSlot slot = {.address = relocation.r_offset, .target = (guint64)relocation.r_addend};
        GElf_Sym symbol;
        if (GELF_R_SYM(relocation.r_info) && names &&
            gelf_getsym(names, (int)GELF_R_SYM(relocation.r_info), &symbol))
            slot.name = elf_strptr(file->elf, table->header.sh_link, symbol.st_name);
        g_array_append_val(symbols->slots, slot);
    }
}

static void read_plt(const HlSymbols *symbols, const HlElfFile *file, const HlElfSection *section,
                     const HlArch *arch, GArray *entries)
{
    guint64 entry_size = section->header.sh_entsize >= 8 ? section->header.sh_entsize : 16;
    for (HlCursor cursor = hl_elf_section_raw(file, section); hl_cursor_left(&cursor) >= entry_size;) {
        guint64 address = section->header.sh_addr + cursor.at;
        const HlSlot *slot =
            hl_symbols_slot(symbols, arch->plt_slot(hl_cursor_slice(&cursor, entry_size), address));
        const char *name = slot ? hl_symbols_slot_name(symbols, slot) : NULL;
        if (name)
            hl_push(entries, HlSymbol, {address, address + entry_size}, name, .is_code = TRUE,
                    .is_plt = TRUE);
    }
}

static int compare_symbols(gconstpointer a, gconstpointer b)
{
    int order = hl_compare_keys(a, b);
    return order ? order : HL_COMPARE(((const HlSymbol *)a)->rank, ((const HlSymbol *)b)->rank);
}

/* Sorts, and ends each symbol where the next begins. */
static void settle(GArray *symbols)
{
    g_array_sort(symbols, compare_symbols);
    guint64 next = G_MAXUINT64;
    for (guint i = symbols->len; i-- > 0;) {
        HlSymbol *symbol = hl_at(symbols, HlSymbol, i);
        if (i + 1 < symbols->len && symbol[1].range.start > symbol->range.start)
            next = symbol[1].range.start;
        symbol->range.end = MIN(symbol->range.end, next);
    }
}

HlSymbols *hl_symbols_read(const HlElfFile *file, const HlElfFile *debug, const HlArch *arch)
{
    HlSymbols *symbols = g_new(HlSymbols, 1);
    *symbols = (HlSymbols){hl_array_new(HlSymbol), hl_array_new(HlSlot)};
    symbols->is_whole = read_table(symbols, file, ".symtab") || read_table(symbols, debug, ".symtab");
    if (!symbols->is_whole)
        read_table(symbols, file, ".dynsym");
    settle(symbols->symbols);

    for (guint i = 0; i < file->sections->len; i++) {
        const HlElfSection *section = hl_at(file->sections, HlElfSection, i);
        if (section->header.sh_type == SHT_RELA && (section->header.sh_flags & SHF_ALLOC))
            read_relocations(symbols, file, section);
    }
    g_array_sort(symbols->slots, hl_compare_keys);

    g_autoptr(GArray) entries = hl_array_new(HlSymbol);
    for (guint i = 0; i < file->sections->len && arch && arch->plt_slot; i++) {
        const HlElfSection *section = hl_at(file->sections, HlElfSection, i);
        if (g_str_has_prefix(section->name, ".plt") || strcmp(section->name, ".iplt") == 0)
            read_plt(symbols, file, section, arch, entries);
    }
    g_array_append_vals(symbols->symbols, entries->data, entries->len);
    settle(symbols->symbols);
    return symbols;
}

void hl_symbols_free(HlSymbols *symbols)
{
    g_array_unref(symbols->symbols);
    g_array_unref(symbols->slots);
    g_free(symbols);
}

const HlSymbol *hl_symbols_at(const HlSymbols *symbols, guint64 address)
{
    const HlSymbol *last = hl_array_floor(symbols->symbols, address);
    if (!last)
        return NULL;
    guint first = last->range.start ? hl_array_rank(symbols->symbols, last->range.start - 1) : 0;
    const HlSymbol *best = hl_at(symbols->symbols, HlSymbol, first);
    return address < best->range.end ? best : NULL;
}

const HlSlot *hl_symbols_slot(const HlSymbols *symbols, guint64 address)
{
    const HlSlot *slot = hl_array_floor(symbols->slots, address);
    return slot && slot->address == address ? slot : NULL;
}

const char *hl_symbols_slot_name(const HlSymbols *symbols, const HlSlot *slot)
{
    if (slot->name)
        return slot->name;
    const HlSymbol *symbol = hl_symbols_at(symbols, slot->target);
    return symbol && symbol->range.start == slot->target ? symbol->name : NULL;
}
