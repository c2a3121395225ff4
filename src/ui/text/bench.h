/* A Measurement as text. */
#pragma once

#include "bench/measurement.h"
#include "ui/text/page.h"

/* The results, the verdicts, and the functions that changed. */
void hl_text_bench(HlPage *page, const HlMeasurement *measurement);

/* What is missing, and whether the gate passes. */
void hl_text_bench_outcome(HlPage *page, const HlMeasurement *measurement);
