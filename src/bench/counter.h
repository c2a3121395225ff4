/* The clock `instructions`: counts a candidate's instructions under Callgrind, in place of timing it. */
#pragma once

#include "bench/runner.h"

typedef struct HlCounter HlCounter;

HlCounter *hl_counter_new(const HlContext *context);
void hl_counter_free(HlCounter *counter);

/* As a runner's `slice`. The count is for one run of a command, or one iteration of a benchmark. */
gboolean hl_counter_run(HlCounter *counter, HlCandidate *candidate, HlTiming *timing, GError **error);

/* Fills in the `count_changes` of each comparison's candidate. */
void hl_counter_compare_functions(HlCounter *counter, const HlMeasurement *measurement);
