/* An ELF module's symbols by address, its PLT entries among them, and what its relocations put where. */
#pragma once

#include "module/elf/file.h"

typedef struct {
    HlRange range;
    const char *name; /* as the linker spells it */
    const char *unit; /* the source file of a local symbol, or NULL */
    bool is_ranked;   /* it has a place among the names of its address; others go first */
    bool is_sizeless;
    bool is_local;
    bool is_code;
    bool is_plt;
    bool is_resolver;   /* of an indirect function */
    guint8 local_entry; /* on PowerPC, callers in the same module enter this far in */
} HlSymbol;

/* A word that the dynamic linker fills in: with the address of `name`, or else with `target`. */
typedef struct {
    guint64 address;
    const char *name;
    guint64 target;
} HlSlot;

/* On ARM, from here on there is: 'a' ARM code, 't' Thumb code, 'x' AArch64 code, 'd' data. */
typedef struct {
    guint64 address;
    char kind;
} HlCodeMark;

typedef struct {
    GArray *marks;              /* HlCodeMark, by address */
    GArray *symbols;            /* HlSymbol, by address, and then the best-known name first */
    GArray *slots;              /* HlSlot, by address */
    gboolean is_whole;          /* there was a full table, not only the exported symbols */
    gboolean has_mangled_names; /* some name is one of hl_symbol_may_be_mangled */
} HlSymbols;

/* Whether a name can tell of C++ or Rust. */
static inline gboolean hl_symbol_may_be_mangled(const char *name)
{
    return name[0] == '_' ? name[1] == 'R' || name[1] == 'Z'
                          : name[0] == 'r' && g_str_has_prefix(name, "rust_");
}

/* `debug` may be NULL. The names stay in the files. Any thread may call this. */
HlSymbols *hl_symbols_read(const HlElfFile *file, const HlElfFile *debug);
void hl_symbols_free(HlSymbols *symbols);

/* The best symbol that covers `address`, or NULL. Its aliases follow it in `symbols`. */
const HlSymbol *hl_symbols_at(const HlSymbols *symbols, guint64 address);

static inline const HlSymbol *hl_symbols_end(const HlSymbols *symbols)
{
    return hl_at(symbols->symbols, HlSymbol, symbols->symbols->len);
}

const HlSlot *hl_symbols_slot(const HlSymbols *symbols, guint64 address);

/* The linker's name for what a slot points to, or NULL. */
const char *hl_symbols_slot_name(const HlSymbols *symbols, const HlSlot *slot);
