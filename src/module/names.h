/* From the names that compilers emit to the names that people wrote. */
#pragma once

#include "module/function.h"

/* What GCC appends to a coroutine's symbol to name the type of its frame. */
#define HL_COROUTINE_FRAME ".Frame"

/* What Clang appends to it, to name the code of one `co_await`. */
#define HL_AWAIT_WRAPPER ".__await_suspend_wrapper_"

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
