/* The entries of one ELF symbol table, as they are stored. This does not use libelf, so any thread may. */
#pragma once

#include "module/elf/file.h"

typedef struct {
    HlCursor entries;
    HlCursor names; /* up to the last NUL, so each offset in them starts a whole string */
    guint8 word_size;
} HlSymbolTable;

/* It is empty if `section` is NULL or no symbol table. */
HlSymbolTable hl_symbol_table(const HlElfFile *file, const HlElfSection *section);

/* FALSE past the last. The two classes of ELF order a symbol's fields differently. */
static inline gboolean hl_symbol_table_get(const HlSymbolTable *table, guint32 index, GElf_Sym *symbol)
{
    gboolean is_wide = table->word_size == 8;
    HlCursor entry = hl_cursor_at(table->entries, index * (is_wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)));
    *symbol = (GElf_Sym){.st_name = hl_cursor_u32(&entry)};
    if (!is_wide) {
        symbol->st_value = hl_cursor_u32(&entry);
        symbol->st_size = hl_cursor_u32(&entry);
    }
    symbol->st_info = hl_cursor_u8(&entry);
    symbol->st_other = hl_cursor_u8(&entry);
    symbol->st_shndx = hl_cursor_u16(&entry);
    if (is_wide) {
        symbol->st_value = hl_cursor_u64(&entry);
        symbol->st_size = hl_cursor_u64(&entry);
    }
    return !entry.failed;
}

/* NULL if it is damaged. */
static inline const char *hl_symbol_table_name(const HlSymbolTable *table, const GElf_Sym *symbol)
{
    HlCursor name = hl_cursor_at(table->names, symbol->st_name);
    return (const char *)hl_cursor_take(&name, 1);
}
