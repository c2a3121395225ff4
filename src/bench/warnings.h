/* Warnings that a timing may not mean what it seems to. */
#pragma once

#include "bench/runner.h"

/* Runs two builds of a command, and warns if they print different things. FALSE as for a runner.
 * If it is the old one that cannot run at all, that goes to `old_error`, which may be `error`. */
gboolean hl_warn_of_other_output(const HlCandidate *old, const HlCandidate *new, HlSink *sink,
                                 GError **old_error, GError **error);

/* Warns if a result's counts of instructions differ from run to run. */
void hl_warn_of_spread(const HlResult *result, HlSink *sink);

/* Warns if a command has left a process behind. */
void hl_warn_of_survivor(const HlCandidate *candidate, HlSink *sink);

/* Warns if a function was perhaps optimised away. `target` holds the words by which `asm` finds its program.
 * `variant` is the runtime of a C# method. */
void hl_warn_of_no_work(const HlMeasurement *measurement, HlCandidate *candidate, const char *target,
                        const char *variant, const HlContext *context);
