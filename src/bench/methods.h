/* Which of the user's C# methods have other IL in a new build.
 *
 * Their machine code would not tell: the JIT makes other code from run to run. */
#pragma once

#include "bench/measurement.h"
#include "target/target.h"

/* Adds to the Measurement's `changes`. `variant` is the runtime that both programs are for. */
gboolean hl_measurement_compare_methods(HlMeasurement *measurement, const HlProgram *old,
                                        const HlProgram *new, const char *variant, const HlContext *context,
                                        GError **error);
