/* Rebuilds a program so that chosen functions stay real calls, which a probe can always count. */
#pragma once

#include "target/target.h"

/* Like hl_target_resolve, for a Cargo project or a source file. `patterns` ends with NULL; if it is empty or
 * NULL, all of the user's own functions are chosen. A pattern that matches nothing is no error here, as it
 * may name a function of a shared library. Warns about each function that the compiler still inlines. */
HlProgram *hl_no_inline_resolve(const HlTargetRequest *request, char *const *patterns,
                                const HlContext *context, GError **error);
