/* What a reader must know before trusting a profile. */
#pragma once

#include "profile/reading.h"

/* Warns of too few or lost samples, truncated stacks, an unfinished recording, and missing debug info.
 * Unless `name` is NULL, the warnings about the run start with it. */
void hl_reading_warn(const HlReading *reading, const char *name, HlSink *sink);

/* Warns if two profiles that are compared count CPU time in different ways. */
void hl_warn_of_unlike_samplers(const HlReading *old, const HlReading *new, HlSink *sink);

/* Only of samples that were lost, and of stacks that were truncated. */
void hl_run_warn_of_losses(const HlRun *run, HlSink *sink);

/* Whether the program was on a CPU for less than half of a run of some length. */
gboolean hl_run_mostly_waited(const HlRun *run, double sampled_time);
