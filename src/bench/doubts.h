/* Warnings that a timing may not mean what it seems to. */
#pragma once

#include "bench/runner.h"

/* Runs two builds of a command, and warns if they print different things. FALSE as for a runner.
 * If it is the old one that cannot run at all, that goes to `old_error`, which may be `error`. */
gboolean hl_doubt_output(const HlContender *old, const HlContender *new, int interrupts, HlSink *sink,
                         GError **old_error, GError **error);

/* Warns if a function was perhaps optimised away. `target` holds the words by which `asm` finds its program.
 */
void hl_doubt_work(const HlMeasurement *measurement, HlContender *contender, const char *target,
                   HlSink *sink);
