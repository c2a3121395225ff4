/* From the names that compilers emit to the names that people wrote. */
#pragma once

#include "module/function.h"

/* What GCC appends to a coroutine's symbol to name the type of its frame. */
#define HL_COROUTINE_FRAME ".Frame"

/* `symbol` without what compilers and linkers append (.cold, .isra.0, .llvm.123, @GLIBC_2.2.5). For a part of
 * a coroutine or an OpenMP region, that is the symbol of the function that it was written in. */
char *hl_symbol_stem(const char *symbol);

/* Sets the name, instance, signature and closure depth from a linker's symbol, and the language where
 * the symbol shows it. A closure is named by `function->line`, so set that first. */
void hl_name_from_symbol(HlFunction *function, const char *symbol, GStringChunk *strings);

/* The same from a name that is spelled as a demangler would, in `function->language`. */
void hl_name_from_text(HlFunction *function, const char *text, GStringChunk *strings);

/* `OUTER::{closure:LINE}`. `outer` may be NULL or empty, and `line` 0. */
char *hl_closure_name(const char *outer, guint32 line);

/* The name of the symbol's function or variable. */
char *hl_symbol_name(const char *symbol);

/* For tables: `<a::b::Type as c::Trait>::f` becomes `<Type as Trait>::f`, and the inline namespaces of the
 * C++ libraries, which nobody writes, are left out. */
char *hl_name_shorten(const char *name);

/* A type of the debug info as a programmer writes it: `std::string`, and no inline namespaces. */
char *hl_type_as_written(const char *type);

/* The short names of the first few of `functions` (HlFunction): "a, b, c and 2 more". */
char *hl_names_in_brief(const GPtrArray *functions);

/* The last part of a qualified name: `push`. */
const char *hl_name_last_part(const char *name);

/* The last identifier of a name, before any `{closure}`. */
char *hl_last_identifier(const char *name);

/* The last two parts of a qualified name: `String::push`. */
const char *hl_name_tail(const char *name);

/* Letters, digits and underscores to look for in names. */
typedef struct {
    const char *text;
    gboolean is_whole; /* not as part of a longer word */
} HlWord;

gboolean hl_name_has(const char *name, HlWord word);

/* Past the bracket at `open` and all that it encloses; `end` if it is not closed. */
const char *hl_name_skip_group(const char *open, const char *end);

/* The first `needle` in [text, end) outside all brackets, or NULL. */
const char *hl_name_find(const char *text, const char *end, const char *needle);
