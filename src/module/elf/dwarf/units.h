/* A module's DWARF as units whose tables are made on first use. Shared by the files of this folder. */
#pragma once

#include "module/elf/dwarf/dwarf.h"
#include "module/elf/dwarf/lines.h"
#include "module/elf/dwarf/scan.h"

typedef struct {
    Dwarf_Die die;      /* the root of its tree */
    Dwarf_Die skeleton; /* where its line table is named: `die`, unless the unit is split */
    HlLanguage language;
    HlLineTable *lines;
    GArray *nodes;     /* HlDieNode */
    GArray *functions; /* HlCodeRange of its physical functions, by address */
} HlUnit;

typedef struct {
    HlRange range;
    HlUnit *unit;
    guint32 node;
} HlCodeRange;

struct HlDwarf {
    HlModule *module;
    const HlOriginFacts *facts;
    Dwarf *handle;
    Dwarf *shared_handle;
    GPtrArray *buffers;
    GHashTable *sections;  /* HlDwarfSections by Dwarf: dwz and split units lie in other files */
    GHashTable *units;     /* HlUnit by Dwarf_CU */
    GArray *unit_ranges;   /* HlCodeRange, by address */
    GPtrArray *code_units; /* the units that have code */
    GHashTable *functions; /* HlFunction by its DIE's bytes */
    GHashTable *bodies;    /* HlBody by its HlDieNode */
    HlLinePool pool;
    HlDwarfSummary summary;
    gboolean is_damaged; /* in a unit that has been scanned */
};

HlUnit *hl_dwarf_unit(HlDwarf *dwarf, Dwarf_CU *cu);
void hl_unit_free(gpointer unit);

HlLineTable *hl_unit_lines(HlDwarf *dwarf, HlUnit *unit);
GArray *hl_unit_nodes(HlDwarf *dwarf, HlUnit *unit);
gboolean hl_unit_die(HlUnit *unit, guint32 node, Dwarf_Die *die);

/* Appends the DIE's ranges of live code, as HlCodeRange. */
void hl_dwarf_add_ranges(const HlDwarf *dwarf, Dwarf_Die *die, HlUnit *unit, guint32 node, GArray *ranges);

/* These follow abstract origins and specifications; 0 or NULL if the attribute is absent. */
guint32 hl_die_number(Dwarf_Die *die, unsigned attribute);
const char *hl_die_string(Dwarf_Die *die, unsigned attribute);
const char *hl_die_file(HlDwarf *dwarf, Dwarf_Die *die, unsigned attribute);

/* The function of a subprogram or an inlined call that lies in `unit`. */
const HlFunction *hl_dwarf_function(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *die);

/* Only its name, and a closure's without the line. That takes no line table. */
const char *hl_dwarf_function_name(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *die, GStringChunk *strings);
