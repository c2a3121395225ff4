/* Where functions are written, as far as the line table shows.
 *
 * Line tables alone (Rust's `line-tables-only`, Clang's -gline-tables-only) give a function's DIE a name, but
 * no file or line. Go's inlined functions and GCC's coroutines have no file either. But each instruction has
 * a line, and it belongs to the innermost function there. Each inlined call has a line too, which belongs to
 * the caller. So a function's file is the one that most of those lines are in. */
#pragma once

#include "module/elf/dwarf/units.h"

typedef struct {
    const char *file;   /* NULL if none of its code has a line */
    guint32 first_line; /* that its DIE declares, or else the first with code */
    guint32 last_line;  /* the last with code */
    Dwarf_Die origin;   /* the DIE that all its copies in the unit refer to */
    guint32 node;       /* of one of its copies */
    gboolean has_entry; /* the unit has a physical copy */
    guint64 entry;
} HlExtent;

/* HlExtent for each function that has code in the unit, by file and then by first line. The first call reads
 * all of the unit's code. The unit owns the array. */
GArray *hl_unit_extents(HlDwarf *dwarf, HlUnit *unit);

/* One of those, or NULL. */
const HlExtent *hl_unit_extent(HlDwarf *dwarf, HlUnit *unit, const Dwarf_Die *origin);

/* The extent of the physical function whose code is `range`, which need not have a DIE. */
HlExtent hl_dwarf_extent_of_code(HlDwarf *dwarf, HlRange range);
