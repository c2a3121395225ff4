/* Which of the user's functions have other machine code in a new build. */
#pragma once

#include "bench/measurement.h"

/* Adds to the Measurement's `changes`. Builds that do not name their functions are passed over with a
 * warning. */
void hl_measurement_compare_code(HlMeasurement *measurement, const char *old_path, const char *new_path,
                                 const HlContext *context);
