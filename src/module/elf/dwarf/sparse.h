/* Places and names the functions that the debug info describes only in part.
 *
 * Where a DIE has no file, the line table gives one (extents.h). Where a unit has no scopes, a DIE has only a
 * bare name such as `fmt`, `operator()` or `{closure#0}`, and the rest comes from symbols and source text.
 *
 * The aim is that all copies of one function get the same name, file and line, whichever unit they are in and
 * whether or not they are inlined, since those three are a function's identity.
 *
 * In all of these, `origin` is the DIE of a function that has code in `unit`, and `function->language` is
 * set. */
#pragma once

#include "module/elf/dwarf/units.h"

/* Sets the file, and the line unless it is set. */
void hl_place_by_lines(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *origin, HlFunction *function);

/* Places and names a function that has only a bare name. The names last until the next function is named. */
void hl_describe_bare_function(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *origin, HlFunction *function);

/* Whether a DIE's name is that of any closure or lambda. `name` may be NULL. */
gboolean hl_is_closure_name(const char *name);

/* Whether it is that of a region that the compiler moved out of its function: for OpenMP, or to suspend a
 * coroutine. */
gboolean hl_is_region_name(const char *name);

/* The function in whose source text a closure or region is written, or NULL. */
const HlFunction *hl_function_around(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *origin);
