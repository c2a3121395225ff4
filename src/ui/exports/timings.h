/* A Measurement in the three formats of hyperfine, for the scripts that read those. */
#pragma once

#include "bench/measurement.h"

typedef enum { HL_TIMINGS_JSON, HL_TIMINGS_CSV, HL_TIMINGS_MARKDOWN, HL_TIMINGS_FORMATS } HlTimingsFormat;

char *hl_export_timings(const HlMeasurement *measurement, HlTimingsFormat format);
