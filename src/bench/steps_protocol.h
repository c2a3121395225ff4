/* What agents/clock.c and its callers agree on. */
#pragma once

#define HL_CLOCK_AGENT "libhotloupe-clock.so"

/* The function that is called at each reading. */
#define HL_STEP_MARK "hotloupe_clock_was_read"

/* An environment variable that names the clock which steps, and its values. */
#define HL_STEPPED_CLOCK "HOTLOUPE_STEPPED_CLOCK"
#define HL_STEPPED_CPU "cpu"
#define HL_STEPPED_MONOTONIC "monotonic"
