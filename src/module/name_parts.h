/* Finds the parts of a name that is already spelled out, and shortens it for showing. */
#pragma once

#include "module/function.h"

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

/* The last two parts of a qualified name: `String::push`, or `String.Concat`. */
const char *hl_name_tail(const char *name, HlLanguage language);

/* From the last part on that is no closure: `parse::{closure:7}`. */
const char *hl_name_own_part(const char *name);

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

/* Whether [text, end) starts with `prefix`. */
gboolean hl_name_starts(const char *text, const char *end, const char *prefix);
