/* Tells whether the JIT has left nothing of a C# benchmark.
 *
 * Its time cannot show that, as the call through a delegate takes as long as a small benchmark does. So its
 * machine code is read. */
#pragma once

#include "base/context.h"
#include "bench/runner.h"

/* This starts the runtime `variant` once more, unless the candidate's timings show that it does some work.
 * FALSE if the code cannot be had, or is not for x86. */
gboolean hl_method_is_emptied(const HlCandidate *candidate, const char *variant, const HlContext *context);
