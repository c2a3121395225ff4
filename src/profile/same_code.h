/* Merged functions in a profile.
 *
 * A compiler or linker may give several functions one copy of their identical machine code. A sample there
 * cannot tell which of them was called, so it is charged to one, and the views name the others. */
#pragma once

#include "module/pattern.h"
#include "profile/reading.h"

/* Borrows `profile`. It reads no code until it is asked about a function. */
HlSameCode *hl_same_code_new(const HlProfile *profile);
void hl_same_code_free(HlSameCode *same_code);

/* The other functions (HlFunction) that have the code of one of the function's sampled copies, by name. The
 * reading owns the array, which is usually empty. */
const GPtrArray *hl_reading_same_code(const HlReading *reading, guint32 function);

/* "same code as a, b, c and 2 more"; NULL if there is no such function. */
char *hl_reading_same_code_text(const HlReading *reading, guint32 function);

/* The best score of the pattern against those other functions. */
guint hl_reading_same_code_score(const HlReading *reading, guint32 function, const HlPattern *pattern);

/* Warns of each merged function that has a notable share. */
void hl_reading_warn_of_same_code(const HlReading *reading, HlSink *sink);
