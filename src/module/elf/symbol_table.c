/* Finds a symbol table's entries and names. */
#include "module/elf/symbol_table.h"

HlSymbolTable hl_symbol_table(const HlElfFile *file, const HlElfSection *section)
{
    HlSymbolTable table = {.word_size = file->word_size};
    if (!section || (section->header.sh_type != SHT_SYMTAB && section->header.sh_type != SHT_DYNSYM))
        return table;
    table.entries = hl_elf_section_raw(file, section);
    const HlElfSection *strings = hl_elf_linked_section(file, section);
    if (!strings || strings->header.sh_type != SHT_STRTAB)
        return table;
    HlCursor names = hl_elf_section_raw(file, strings);
    const guint8 *last = names.size ? memrchr(names.bytes, '\0', names.size) : NULL;
    table.names = hl_cursor_slice(&names, last ? (gsize)(last + 1 - names.bytes) : 0);
    return table;
}
