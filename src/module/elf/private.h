/* The ELF module's own state, shared by the files that implement it. */
#pragma once

#include "base/parallel.h"
#include "module/elf/call_frames.h"
#include "module/elf/debuginfod.h"
#include "module/elf/dwarf/dwarf.h"
#include "module/elf/symbols.h"
#include "module/name_parts.h"

typedef struct {
    HlModule base;
    HlElfFile *file;
    HlCallFrames *call_frames; /* NULL where stacks are not walked */
    HlRange main;              /* empty if there is none; the thread that unwinds finds it on first use */
    gboolean has_sought_main;

    /* Set by hl_elf_open_dwarf. */
    gboolean has_opened_dwarf;
    HlElfFile *debug_file;        /* may be NULL */
    HlElfFile *shared_debug_file; /* dwz's; may be NULL */
    HlDebuginfod debuginfod;
    HlDwarf *dwarf;        /* may be NULL */
    HlOriginFacts facts;   /* but for what the symbols tell */
    HlTask *symbol_reader; /* reads a large table, and sets `lone_jumps`; else NULL */

    /* Set by hl_elf_load. */
    HlSymbols *symbols;
    HlLanguage language;         /* as far as the symbols show */
    GArray *by_stem;             /* the code symbols, by the hash of their stem; made on first use */
    HlIdMap plain_bodies;        /* for bodies without DIEs: their index, by the start of each part */
    GHashTable *completed;       /* the bodies from DWARF that have their aliases */
    GArray *lone_jumps;          /* HlBranch: the functions that are one jump */
    GArray *branches;            /* HlBranch: all direct calls; found on first use */
    GArray *constant_references; /* see constants.c; found on first use */
    GArray *relocations;         /* of an object file's code; read on first use */
    GPtrArray *project_folders;  /* see sources.c; found on first use */
    GBytes *name_index;          /* made or loaded on first use */
} HlElfModule;

/* Takes `file`. If that is NULL, so is the result. */
HlModule *hl_elf_module_new(HlElfFile *file, const char *name, const HlContext *context);

/* Reads symbols and opens the debug info, once. */
HlElfModule *hl_elf_load(HlModule *module);

/* The first half of that, for work that can be done while another thread reads the symbols. */
HlElfModule *hl_elf_open_dwarf(HlModule *module);

/* A new function named after a symbol. It gets the file and line of `place`. */
HlFunction *hl_elf_function_of_symbol(HlElfModule *elf, const HlSymbol *symbol, const HlFunction *place);

/* Fills in a new body's aliases. The second is part of the first, and needs DWARF. */
void hl_elf_add_aliases(HlElfModule *elf, HlBody *body);
void hl_elf_add_merged_rust(HlElfModule *elf, HlBody *body);

/* The size of a constant whose address is taken; G_MAXUINT64 if that cannot be told. */
guint64 hl_elf_constant_size(HlElfModule *elf, guint64 address);

HlBody *hl_elf_body_at(HlModule *module, guint64 address);
void hl_elf_bodies(HlModule *module, const HlWord *word, GPtrArray *bodies);
void hl_elf_search(HlElfModule *elf, const HlWord *word, GPtrArray *bodies);
void hl_elf_load_spans(HlModule *module, HlBody *body);
GArray *hl_elf_scope_spans(HlModule *module, HlBody *body);
gboolean hl_elf_describe(HlModule *module, guint64 address, HlPlace *place);
gboolean hl_elf_handled_ranges(HlModule *module, guint64 address, GArray *ranges);
const char *hl_elf_debug_advice(HlModule *module);
HlCodeKind hl_elf_code_kind(HlModule *module, guint64 address);
void hl_elf_link(HlModule *module, HlRange instruction, HlMeaning *meaning);
HlSource *hl_elf_read_source(HlModule *module, const char *path);
