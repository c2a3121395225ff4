/* A DWARF package (.dwp): the split units of a whole program in one file.
 *
 * The format is that of section 7.3.5 of DWARF 5, or the GNU extension of DWARF 4 that preceded it. An index
 * gives, for each unit's id, the unit's slice of each section. libdw reads packages only from 0.191. So each
 * unit is shown to libdw as a file of its own, whose sections are those slices. libdw then reads names and
 * references, but not addresses, which lie in the program's file: hl_packaged_ranges reads those. */
#pragma once

#include "module/elf/dwarf/forms.h"
#include "module/elf/dwarf/sections.h"

typedef struct HlPackage HlPackage;

/* Where the addresses of one unit of a package are. */
typedef struct {
    HlDwarfFormat format;
    HlCursor info;
    HlCursor addresses;   /* the program's .debug_addr, from the unit's first entry */
    HlCursor range_lists; /* from the place that the unit's offsets count from */
    guint64 base;         /* the address that its range lists count from */
} HlPackagedUnit;

/* Takes `file`, also when it fails. */
HlPackage *hl_package_open(HlElfFile *file, GError **error);
void hl_package_free(HlPackage *package);

/* Finds the root DIE of the unit that belongs to `skeleton`. `program` has the skeleton's sections. */
gboolean hl_package_find(HlPackage *package, Dwarf_Die *skeleton, const HlDwarfSections *program,
                         Dwarf_Die *split);

/* The unit that holds `die`; NULL if the DIE is not from this package. */
const HlPackagedUnit *hl_package_unit_of(const HlPackage *package, const Dwarf_Die *die);

/* Appends the DIE's ranges, as HlRange. A damaged list gives what precedes the damage. */
void hl_packaged_ranges(const HlPackagedUnit *unit, Dwarf_Die *die, GArray *ranges);
