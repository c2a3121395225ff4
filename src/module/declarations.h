/* Looks in source text for what sparse debug info leaves out: where functions are declared.
 *
 * These are heuristics that read conventionally formatted code, and do not parse it. `source` may be NULL,
 * and then nothing is found. */
#pragma once

#include "module/function.h"
#include "module/source.h"

/* The nearest line at or above `line` that starts the definition of a function called `name`, or 0. */
guint32 hl_find_definition(HlSource *source, HlLanguage language, const char *name, guint32 line);

/* The first line that defines a Rust function called `name`, or 0. */
guint32 hl_find_rust_function(HlSource *source, const char *name);

/* The line that opens the closure or lambda whose code starts at `line`. 0 if there is none, or if the code
 * belongs to an `operator()` that is spelled out. */
guint32 hl_find_closure_start(HlSource *source, HlLanguage language, guint32 line);

/* The name of the Rust `fn` around `line`, and in `found` its line. NULL if there is none. */
char *hl_find_rust_function_around(HlSource *source, guint32 line, guint32 *found);

/* Whether the braces of the definition that starts at `start` are still open at `line`. */
gboolean hl_definition_reaches(HlSource *source, guint32 start, guint32 line);

/* How many more braces one line opens than it closes. `text` may be NULL. */
int hl_brace_balance(const char *text);
