/* libiberty's demanglers, within limits. Where they fail on C++, itanium/outline.h still gives the name. */
#pragma once

#include "module/function.h"

/* NULL if the symbol is neither Rust's nor C++'s, or too long. Otherwise it sets `language` (HlLanguage). */
char *hl_demangle(const char *symbol, guint8 *language);
