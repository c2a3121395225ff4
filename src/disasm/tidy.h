/* One spelling for the text of every back end. */
#pragma once

#include <glib.h>

/* Lower case, single spaces, "a, b" and "[a + b]"; small and round numbers in decimal. Replaces `out`. */
void hl_tidy_instruction(const char *text, GString *out);
