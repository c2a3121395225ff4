/* A profile as pprof, in parts that Pyroscope takes with its default limits. */
#pragma once

#include "profile/reading.h"

/* It takes 16,000 samples in a profile, and 2 MB at once. */
#define HL_PART_SAMPLES 15000
#define HL_PART_BYTES (1U << 20)

/* GBytes, not compressed; there is at least one. Their figures add up to the reading's. */
GPtrArray *hl_pprof_parts(const HlReading *reading, HlSink *sink);
