/* Object files and kernel modules, which have no addresses until a linker gives them some.
 *
 * We lay the sections out one after another, code first and from 0, and give each symbol that is not defined
 * here an address after those. A relocation then simply means an address, as in a linked file. */
#pragma once

#include "module/elf/file.h"

typedef struct {
    guint64 address; /* of the bytes that it changes */
    guint64 symbol;  /* the symbol's address */
    gint64 addend;
    gboolean has_addend;    /* else it stands in those bytes */
    gboolean is_of_section; /* the symbol is only a section's start */
    guint32 symbol_index;
    const HlRelocationType *type; /* NULL if it simply names the symbol */
} HlRelocation;

/* Sets the sections' addresses, `file->code` and `file->outside`. */
void hl_object_lay_out(HlElfFile *file);

/* For any kind of file; FALSE if the symbol has none. `section` gets NULL for one from outside. */
gboolean hl_symbol_address(const HlElfFile *file, const GElf_Sym *symbol, guint32 index, guint64 *address,
                           const HlElfSection **section);

/* The made-up address of a symbol's GOT slot. */
guint64 hl_object_got_slot(const HlElfFile *file, guint32 symbol_index);

/* Appends the HlRelocation of a section. */
void hl_object_relocations(const HlElfFile *file, const HlElfSection *section, GArray *relocations);

/* A copy of `contents`, which are those of a section of data, with its relocations applied. */
GBytes *hl_object_relocate(const HlElfFile *file, const HlElfSection *section, GBytes *contents);
