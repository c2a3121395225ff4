/* A module's DWARF as units whose tables are made on first use. Shared by the files of this folder. */
#pragma once

#include "module/elf/dwarf/dwarf.h"
#include "module/elf/dwarf/lines.h"
#include "module/elf/dwarf/package.h"
#include "module/elf/dwarf/scan.h"

typedef struct {
    Dwarf_Die die;       /* the root of its tree */
    Dwarf_Die skeleton;  /* where its line table is named: `die`, unless the unit is split */
    guint64 offset;      /* of its header */
    HlLanguage language; /* use hl_unit_language */
    gboolean knows_language;
    gboolean is_missing; /* it is split, and only its skeleton was found */
    HlUnitTraits traits; /* use hl_unit_traits */
    HlLineTable *lines;
    GArray *nodes;         /* HlDieNode, of its code */
    GArray *all_nodes;     /* with declarations and types too, for the parents of those */
    GArray *functions;     /* HlCodeRange of its physical functions, by address */
    GHashTable *discarded; /* the node of each function whose code the linker dropped, by its symbol */
    GArray *extents;       /* see extents.h */
    HlIdMap extent_ids;
} HlUnit;

typedef struct {
    HlRange range;
    HlUnit *unit;
    guint32 node;
} HlCodeRange;

struct HlDwarf {
    HlModule *module;
    const HlOriginFacts *facts;
    const HlElfFile *file;
    const HlSymbols *symbols;
    HlPackage *package; /* NULL unless units are split and packaged */
    Dwarf *handle;
    Dwarf *shared_handle;
    GPtrArray *buffers;
    GHashTable *sections;  /* HlDwarfSections by Dwarf: dwz and split units lie in other files */
    GHashTable *units;     /* HlUnit by Dwarf_CU */
    GArray *unit_ranges;   /* HlCodeRange, by address */
    GPtrArray *code_units; /* the units that have code */
    HlIdMap functions;     /* their index in the module, by where the DIE or its Rust symbol is in memory */
    GHashTable *bodies;    /* HlBody by its HlDieNode */
    HlIdMap origins;       /* by the address of a source file's path */
    GHashTable *lines_by_name; /* these two are for sparse.c */
    GHashTable *symbols_by_name;
    HlLinePool pool;
    GStringChunk *scratch; /* for the parts of one function's name */
    HlDwarfSummary summary;
    gboolean is_damaged; /* in a unit that has been scanned */
};

HlUnit *hl_dwarf_unit(HlDwarf *dwarf, Dwarf_CU *cu);
void hl_unit_free(gpointer unit);

void hl_dwarf_index_units(HlDwarf *dwarf);

HlLanguage hl_unit_language(HlUnit *unit);
HlLineTable *hl_unit_lines(HlDwarf *dwarf, HlUnit *unit);

/* Is called by the thread that has scanned the unit at `index` of `code_units`, unless the unit is damaged.
 * Gives whether the nodes can be dropped. */
typedef gboolean HlUseScan(const HlUnitReader *reader, guint32 index, GArray *nodes, gpointer data);

/* Makes the nodes of all units that have code and no nodes yet, on all processors. `use` may be NULL. */
void hl_dwarf_scan_code(HlDwarf *dwarf, HlUseScan *use, gpointer data);

/* These two scan the unit on first use. */
GArray *hl_unit_nodes(HlDwarf *dwarf, HlUnit *unit);
const HlUnitTraits *hl_unit_traits(HlDwarf *dwarf, HlUnit *unit);

/* The abstract origin of a copy of a function; the DIE itself if it has none. */
Dwarf_Die hl_die_origin(Dwarf_Die die);

gboolean hl_unit_die(HlUnit *unit, guint32 node, Dwarf_Die *die);

/* The function, type or namespace around one of those. */
gboolean hl_die_parent(HlDwarf *dwarf, Dwarf_Die *die, Dwarf_Die *parent);

/* HlCodeRange: the unit's physical functions, by address. */
GArray *hl_unit_functions(HlDwarf *dwarf, HlUnit *unit);

/* Many units may describe the one copy of an inline function that the linker kept: this is the one that
 * counts. */
const HlCodeRange *hl_dwarf_function_at(HlDwarf *dwarf, guint64 address);

/* The linker leaves the ranges of what it discarded at made-up addresses. */
gboolean hl_dwarf_is_live(const HlDwarf *dwarf, HlRange range);

/* Appends the DIE's ranges of live code, as HlCodeRange. */
void hl_dwarf_add_ranges(const HlDwarf *dwarf, Dwarf_Die *die, HlUnit *unit, guint32 node, GArray *ranges);

/* Appends the HlSpan of one range of a physical function. `inlined` has the ranges (HlCodeRange) of what is
 * inlined there, parents first. A span's scope is the `node` of the innermost, or else 0. `lines` may be
 * NULL. */
void hl_cut_into_spans(GArray *spans, HlRange range, GArray *inlined, HlLineTable *lines);

/* It follows abstract origins and specifications; NULL if the attribute is absent. */
const char *hl_die_string(Dwarf_Die *die, unsigned attribute);

/* 0 or NULL for a NULL attribute. */
guint32 hl_attribute_number(Dwarf_Attribute *attribute);
const char *hl_attribute_file(HlDwarf *dwarf, Dwarf_Attribute *attribute);

/* The function of a subprogram or an inlined call that lies in `unit`. */
const HlFunction *hl_dwarf_function(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *die);

/* The C++ name of a namespace or type, as it stands in the names of its functions. */
char *hl_die_qualified_name(HlDwarf *dwarf, Dwarf_Die die);

/* `name` without the scopes that `unit` declares as inline namespaces. */
char *hl_without_inline_namespaces(HlDwarf *dwarf, HlUnit *unit, const char *name);

/* Only its name, which may lack scopes or a closure's line. That seldom takes a line table. It lasts until
 * the next function is named. */
const char *hl_dwarf_function_name(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *die);
