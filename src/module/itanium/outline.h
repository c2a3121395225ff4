/* Reads the outline of a C++ symbol: its scopes, its name and its number of parameters.
 *
 * Since version 18, Clang mangles concepts, `requires` clauses and the types of template parameters, as the
 * Itanium C++ ABI now asks. libiberty rejects such a symbol as a whole. Everything new lies inside template
 * arguments, parameter types and constraints, and a function's name needs none of those. So this reader
 * follows the whole grammar (section 5.1 of the ABI), but only steps over those parts. It therefore needs no
 * table of substitutions, and its output is never much longer than the symbol. */
#pragma once

#include <glib.h>

/* Stands for the arguments of a template. */
#define HL_OMITTED_ARGUMENTS "<...>"

/* Spelled as a demangler would, such as `app::Box<...>::get(_, _) const`. NULL if the symbol is malformed. */
char *hl_itanium_outline(const char *symbol);
