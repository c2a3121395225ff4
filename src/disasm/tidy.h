/* One spelling for the text of every back end. */
#pragma once

#include <glib.h>

/* Lower case, single spaces, "a, b" and "[a + b]"; small and round numbers in decimal. Comments and symbols
 * are dropped. Appends to `out`, after a space if that is not empty. */
void hl_tidy_instruction(const char *text, GString *out);
