/* Tells whether a benchmark takes no longer than a loop that does nothing. */
#pragma once

#include "bench/runner.h"

/* Nanoseconds for one iteration of an empty loop on a core that nothing else slows down. */
double hl_empty_loop_time(void);

/* The candidate must have timings. In a close case this runs a few more slices, which are not recorded. */
gboolean hl_benchmark_is_empty(HlCandidate *candidate);
