/* DWARF is the debug info of ELF files: a tree of entries (DIEs) for each compilation unit, and a table of
 * lines. This makes bodies from it, one unit at a time as addresses are asked for. */
#pragma once

#include "module/elf/file.h"
#include "module/elf/name_index.h"
#include "module/elf/symbols.h"
#include "module/module.h"
#include "module/origin.h"

typedef struct HlDwarf HlDwarf;

/* What the units' headers tell. */
typedef struct {
    gboolean has_own_source;     /* a unit lies outside toolchains and registries */
    gboolean has_program_source; /* a unit lies outside toolchains */
    gboolean is_split;           /* a unit lies in a .dwo file or a .dwp package */
} HlDwarfSummary;

/* Makes its functions and bodies in `module`. `shared` is dwz's file or NULL. All must outlive it. */
HlDwarf *hl_dwarf_open(HlElfFile *file, HlElfFile *shared, HlModule *module, const HlOriginFacts *facts,
                       GError **error);
void hl_dwarf_free(HlDwarf *dwarf);

/* Naming a function needs the symbols. So only hl_dwarf_summary and hl_dwarf_add_addresses may come before
 * this. */
void hl_dwarf_set_symbols(HlDwarf *dwarf, const HlSymbols *symbols);

HlDwarfSummary hl_dwarf_summary(const HlDwarf *dwarf);

/* NULL where no function's DIE covers `address`. */
HlBody *hl_dwarf_body_at(HlDwarf *dwarf, guint64 address);

/* Whether one does, without making its body. */
gboolean hl_dwarf_covers(HlDwarf *dwarf, guint64 address);

/* Every function (HlFunction) whose DIE has code that starts at `address`. The caller unrefs the array. */
GPtrArray *hl_dwarf_functions_starting_at(HlDwarf *dwarf, guint64 address);

/* The function with this symbol whose own code the linker dropped, if it is of the unit that has `address`;
 * else NULL. */
const HlFunction *hl_dwarf_discarded_function(HlDwarf *dwarf, guint64 address, const char *symbol);

/* Sets the file and line of a function that has a symbol but no DIE, if the line table has them. */
void hl_dwarf_place_symbol(HlDwarf *dwarf, const HlSymbol *symbol, HlFunction *place);

/* See hl_elf_module_parameter_register. */
int hl_dwarf_parameter_register(HlDwarf *dwarf, guint64 entry, guint position, const char *member);

/* Whether GCC compiled the code at `address`. */
gboolean hl_dwarf_is_from_gcc(HlDwarf *dwarf, guint64 address);

/* A place in the source. What is unknown is NULL or 0. */
typedef struct {
    const char *file;
    guint32 line;
    guint32 column; /* counted from 1 */
} HlPosition;

HlPosition hl_dwarf_position(HlDwarf *dwarf, guint64 address);

/* Appends the bodies of all functions that have a DIE. */
void hl_dwarf_bodies(HlDwarf *dwarf, GPtrArray *bodies);

/* Notes the names in all of them, without making any. FALSE if damage may have hidden some. */
gboolean hl_dwarf_index_names(HlDwarf *dwarf, HlNameIndexer *indexer);

/* Appends the start (guint64) of each range in which a function of that index has code. */
void hl_dwarf_add_addresses(HlDwarf *dwarf, HlNameHolder holder, GArray *addresses);

/* Makes the spans of any body of the module; one that has no DIE may still have lines. */
void hl_dwarf_add_spans(HlDwarf *dwarf, const HlBody *body, gboolean with_lines, GArray *spans);

/* The 16 bytes of the MD5 that the compiler noted for a file that a body named, or NULL. */
const guint8 *hl_dwarf_checksum(const HlDwarf *dwarf, const char *path);
