/* Recognises programs whose allocations a preloaded library cannot see. Each function warns of what it finds.
 */
#pragma once

#include "base/sink.h"

/* TRUE for a program that cannot use the agent at all. */
gboolean hl_warn_of_unwatchable_program(const char *path, HlSink *sink);

/* TRUE if the program at `path`, which is called `name`, has an allocator linked in. `is_subject` is FALSE
 * for a child of the program that is being recorded. */
gboolean hl_warn_of_hidden_allocator(const char *path, const char *name, gboolean is_subject, HlSink *sink);
