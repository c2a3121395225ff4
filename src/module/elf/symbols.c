/* Reads symbol tables and dynamic relocations. */
#include "module/elf/symbols.h"

#include "module/elf/object.h"
#include "module/elf/symbol_table.h"

/* A larger table grows as it is read. */
#define MOST_EXPECTED_SYMBOLS 1000000

/* Of the names of one address, people know the lowest best: `realloc` before `__libc_realloc`, `free` before
 * the outdated `cfree@GLIBC_2.2.5`. */
static guint rank_of(const HlSymbol *symbol)
{
    const char *name = symbol->name;
    const char *version = strchr(name, '@');
    guint is_outdated = version && version[1] != '@';
    guint underscores = (guint)MIN(strspn(name, "_"), 3);
    return !symbol->is_ranked
               ? 0
               : (guint)symbol->is_sizeless << 20 | is_outdated << 19 | underscores << 17 |
                     (guint)symbol->is_local << 16 |
                     (name[0] == '_' && strchr("ZR", name[1]) ? 0 : (guint)MIN(strcspn(name, "@"), 0xffff));
}

/* Without mapping symbols, a function's own lowest bit tells the instruction set. */
static void add_mark(HlSymbols *symbols, const HlElfFile *file, const GElf_Sym *symbol, const char *name,
                     guint64 address)
{
    if (name[0] == '$')
        hl_push(symbols->marks, HlCodeMark, address, name[1]);
    else if (file->arch && file->arch->thumb && GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
        hl_push(symbols->marks, HlCodeMark, address, symbol->st_value & 1 ? 't' : 'a');
}

static gboolean is_named_place(const GElf_Sym *symbol, const char *name, gboolean is_code)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    if (!is_code)
        return type == STT_OBJECT || type == STT_TLS;
    /* Linkers give PowerPC's PLT stubs local labels. */
    gboolean is_label =
        type == STT_NOTYPE && GELF_ST_BIND(symbol->st_info) == STB_LOCAL && !strstr(name, ".plt_");
    return type != STT_SECTION && !is_label && name[0] != '$';
}

/* In big-endian 64-bit PowerPC, a function's symbol names a descriptor that starts with its address. */
static const HlElfSection *follow_descriptor(const HlElfFile *file, const HlElfSection *section,
                                             GBytes **descriptors, guint64 *address)
{
    g_autoptr(GBytes) stored = *descriptors ? NULL : hl_elf_section_contents(file, section, NULL);
    if (stored)
        *descriptors = hl_object_relocate(file, section, stored);
    HlCursor words = *descriptors ? hl_elf_cursor(file, g_bytes_get_data(*descriptors, NULL),
                                                  g_bytes_get_size(*descriptors))
                                  : (HlCursor){0};
    hl_cursor_seek(&words, *address - section->header.sh_addr);
    *address = hl_cursor_u64(&words);
    return words.failed ? NULL : hl_elf_section_at(file, *address);
}

static void add_symbol(HlSymbols *symbols, const HlElfFile *file, const GElf_Sym *symbol, HlSymbol entry,
                       const HlElfSection *section)
{
    const GElf_Shdr *header = &section->header;
    entry.is_code = (header->sh_flags & SHF_EXECINSTR) && GELF_ST_TYPE(symbol->st_info) != STT_OBJECT;
    if (header->sh_flags & SHF_EXECINSTR)
        add_mark(symbols, file, symbol, entry.name, entry.range.start);
    /* A linked file's thread-local symbols are offsets, not addresses. */
    if (!(header->sh_flags & SHF_ALLOC) || !is_named_place(symbol, entry.name, entry.is_code) ||
        ((header->sh_flags & SHF_TLS) && !file->outside.start))
        return;
    /* Hand-written code often has no size: it runs to the next symbol. */
    entry.range.end = symbol->st_size || !entry.is_code ? entry.range.start + symbol->st_size
                                                        : header->sh_addr + header->sh_size;
    entry.is_ranked = true;
    entry.is_sizeless = symbol->st_size == 0;
    entry.is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
    entry.is_resolver = GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
    entry.local_entry =
        file->header.e_machine == EM_PPC64 ? (guint8)PPC64_LOCAL_ENTRY_OFFSET(symbol->st_other) : 0;
    gboolean is_powerpc = file->header.e_machine == EM_PPC || file->header.e_machine == EM_PPC64;
    const char *stub = is_powerpc ? strstr(entry.name, ".plt_") : NULL;
    if (stub && strchr(stub + 1, '.')) {
        entry.name = strchr(stub + 1, '.') + 1;
        entry.is_plt = TRUE;
    }
    if (entry.range.end > entry.range.start)
        g_array_append_val(symbols->symbols, entry);
}

static gboolean read_table(HlSymbols *symbols, const HlElfFile *file, const char *table_name)
{
    const HlElfSection *table = file ? hl_elf_section(file, table_name) : NULL;
    if (!table)
        return FALSE;
    HlSymbolTable entries = hl_symbol_table(file, table);
    g_autoptr(GBytes) descriptors = NULL;
    const char *unit = NULL;
    GElf_Sym symbol;
    for (guint32 i = 1; hl_symbol_table_get(&entries, i, &symbol); i++) {
        HlSymbol entry = {.name = hl_symbol_table_name(&entries, &symbol)};
        const HlElfSection *section;
        if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            unit = entry.name && *entry.name ? entry.name : NULL;
        if (!entry.name || !*entry.name || !hl_symbol_address(file, &symbol, i, &entry.range.start, &section))
            continue;
        symbols->has_mangled_names |= hl_symbol_may_be_mangled(entry.name);
        entry.unit = GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? unit : NULL;
        if (file->outside.start)
            hl_push(symbols->slots, HlSlot, hl_object_got_slot(file, i), entry.name);
        gboolean is_descriptor =
            section && file->header.e_machine == EM_PPC64 && strcmp(section->name, ".opd") == 0;
        if (!section || is_descriptor)
            hl_push(symbols->symbols, HlSymbol,
                    {entry.range.start, section ? entry.range.start + 8 : hl_object_got_slot(file, i)},
                    entry.name);
        if (is_descriptor)
            section = follow_descriptor(file, section, &descriptors, &entry.range.start);
        if (section)
            add_symbol(symbols, file, &symbol, entry, section);
    }
    hl_elf_section_release(file, table);
    return TRUE;
}

static void read_relocations(HlSymbols *symbols, const HlElfFile *file, const HlElfSection *section)
{
    HlSymbolTable table = hl_symbol_table(file, hl_elf_linked_section(file, section));
    GElf_Rela relocation;
    for (int i = 0; hl_elf_relocation(file, section, i, &relocation); i++) {
        HlSlot slot = {.address = relocation.r_offset, .target = (guint64)relocation.r_addend};
        guint32 index = (guint32)GELF_R_SYM(relocation.r_info);
        GElf_Sym symbol;
        if (index && hl_symbol_table_get(&table, index, &symbol))
            slot.name = hl_symbol_table_name(&table, &symbol);
        if (slot.name || section->header.sh_type == SHT_RELA)
            g_array_append_val(symbols->slots, slot);
    }
    hl_elf_section_release(file, section);
}

/* Where instructions have one size, an entry is known by its first ones, wherever it starts. */
static void read_plt(HlSymbols *symbols, const HlElfFile *file, const HlElfSection *section, GArray *entries)
{
    const HlElfSection *got =
        hl_elf_section(file, ".got.plt") ? hl_elf_section(file, ".got.plt") : hl_elf_section(file, ".got");
    guint64 size = section->header.sh_entsize == 8 ? 8 : 16;
    guint64 step = hl_arch_is_x86(file->arch) ? size : 4;
    for (HlCursor cursor = hl_elf_section_raw(file, section); hl_cursor_left(&cursor) >= step;
         hl_cursor_skip(&cursor, step)) {
        guint64 address = section->header.sh_addr + cursor.at;
        HlCursor rest = cursor;
        HlCursor entry = hl_cursor_slice(&rest, MIN(size, hl_cursor_left(&cursor)));
        const HlSlot *slot =
            hl_symbols_slot(symbols, file->arch->plt_slot(entry, address, got ? got->header.sh_addr : 0));
        const char *name = slot ? hl_symbols_slot_name(symbols, slot) : NULL;
        if (!name)
            continue;
        symbols->has_mangled_names |= hl_symbol_may_be_mangled(name);
        hl_push(entries, HlSymbol, {address, address + entry.size}, name, .is_code = TRUE, .is_plt = TRUE);
    }
}

static int compare_ranks(gconstpointer a, gconstpointer b)
{
    return (int)rank_of(a) - (int)rank_of(b);
}

/* Sorts, and ends each symbol where the next begins. */
static void settle(GArray *symbols)
{
    hl_array_sort(symbols, compare_ranks);
    guint64 next = G_MAXUINT64;
    for (guint i = symbols->len; i-- > 0;) {
        HlSymbol *symbol = hl_at(symbols, HlSymbol, i);
        if (i + 1 < symbols->len && symbol[1].range.start > symbol->range.start)
            next = symbol[1].range.start;
        symbol->range.end = MIN(symbol->range.end, next);
    }
}

static guint count_symbols(const HlElfFile *file)
{
    if (!file)
        return 0;
    HlSymbolTable table = hl_symbol_table(file, hl_elf_section(file, ".symtab"));
    return (guint)MIN(table.entries.size / sizeof(Elf64_Sym), MOST_EXPECTED_SYMBOLS);
}

HlSymbols *hl_symbols_read(const HlElfFile *file, const HlElfFile *debug)
{
    HlSymbols *symbols = g_new(HlSymbols, 1);
    guint expected = MAX(count_symbols(file), count_symbols(debug));
    *symbols = (HlSymbols){hl_array_new(HlCodeMark), hl_array_new_to_fill(sizeof(HlSymbol), expected),
                           hl_array_new(HlSlot)};
    symbols->is_whole = read_table(symbols, file, ".symtab") || read_table(symbols, debug, ".symtab");
    /* MiniDebugInfo has only what the exported symbols lack. */
    if (!symbols->is_whole || (debug && !hl_elf_section(debug, ".debug_info")))
        read_table(symbols, file, ".dynsym");
    hl_array_sort(symbols->marks, NULL);
    settle(symbols->symbols);

    for (guint i = 0; i < file->sections->len; i++) {
        const HlElfSection *section = hl_at(file->sections, HlElfSection, i);
        if ((section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL) &&
            (section->header.sh_flags & SHF_ALLOC))
            read_relocations(symbols, file, section);
    }
    hl_array_sort(symbols->slots, NULL);

    g_autoptr(GArray) entries = hl_array_new(HlSymbol);
    for (guint i = 0; i < file->sections->len && file->arch && file->arch->plt_slot; i++) {
        const HlElfSection *section = hl_at(file->sections, HlElfSection, i);
        if (g_str_has_prefix(section->name, ".plt") || strcmp(section->name, ".iplt") == 0)
            read_plt(symbols, file, section, entries);
    }
    /* Where they belong, as a rule, which saves sorting all again. */
    if (entries->len > 0)
        g_array_insert_vals(symbols->symbols,
                            hl_array_rank(symbols->symbols, hl_at(entries, HlSymbol, 0)->range.start),
                            entries->data, entries->len);
    settle(symbols->symbols);
    return symbols;
}

void hl_symbols_free(HlSymbols *symbols)
{
    g_array_unref(symbols->symbols);
    g_array_unref(symbols->slots);
    g_array_unref(symbols->marks);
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
