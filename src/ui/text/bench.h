/* A Measurement as text. */
#pragma once

#include "bench/bench.h"
#include "ui/text/page.h"

/* The results, the verdicts, and the functions that changed. */
void hl_text_bench(HlPage *page, const HlMeasurement *measurement);

/* What is missing, and whether the gate passes. */
void hl_text_bench_outcome(HlPage *page, const HlMeasurement *measurement);

/* The names of the benchmarks, a line each. */
void hl_text_benchmarks(HlPage *page, const HlBench *bench);

/* One line, which is not ended. `done` is a share. */
void hl_text_bench_progress(HlPage *page, const char *name, guint rounds, double done);

void hl_text_profile_diff(HlPage *page, const HlProfileDiff *diff);
