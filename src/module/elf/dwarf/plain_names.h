/* Names the functions of a C unit without libdw, and so on any thread.
 *
 * A name is *plain* if it stands in the function's DIE, or in its abstract origin in the same unit, and needs
 * no scopes and no demangling. It is then what hl_dwarf_function_name gives, unless it is that of an OpenMP
 * region. */
#pragma once

#include "module/elf/dwarf/scan.h"

/* `nodes` are those of the unit's code. Appends each of their names (const char *) to `names`, about once,
 * and gives for each node the index of its name there, or HL_NO_ID if it is no function. The caller frees
 * that. NULL unless all names are plain. The names lie in the unit's sections. */
guint32 *hl_find_plain_names(const HlUnitReader *reader, GArray *nodes, GPtrArray *names);
