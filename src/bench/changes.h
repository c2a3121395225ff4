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

/* For whatever compares two files. The first says that code was compared, and gives how many changes earlier
 * files had. The second empties `change` into the Measurement, unless it is among those. */
guint hl_measurement_begin_changes(HlMeasurement *measurement);
void hl_measurement_take_change(HlMeasurement *measurement, guint earlier, HlCodeChange *change);
void hl_code_change_clear(gpointer change);
