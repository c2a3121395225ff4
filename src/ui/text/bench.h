/* A Measurement as text. */
#pragma once

#include "bench/measurement.h"
#include "ui/text/page.h"

/* The results, the verdicts, and the functions that changed. */
void hl_text_bench(HlPage *page, const HlMeasurement *measurement);
