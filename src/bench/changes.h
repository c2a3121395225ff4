/* Which of the user's functions have other machine code in a new build. */
#pragma once

#include "bench/measurement.h"

/* One executable or library, in two builds. */
typedef struct {
    char *paths[HL_SIDES];
    struct json_object *old_digests; /* borrowed; see edits.h. With NULL they are taken from the old file */
} HlFilePair;

/* Adds to the Measurement's `changes`. FALSE if a build does not name its functions. */
gboolean hl_measurement_compare_code(HlMeasurement *measurement, const HlFilePair *pair,
                                     const HlContext *context, GError **error);

/* Whether all the functions with these lasting names have the same code in both, whoever wrote them. */
gboolean hl_functions_are_unchanged(const HlFilePair *pair, GHashTable *names, const HlContext *context);

/* Edited functions first, then by their share, then by the change in their size. */
void hl_changes_sort(GArray *changes);
