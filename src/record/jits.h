/* Has the runtimes that we know log the code that they generate. */
#pragma once

#include "process/machine.h"
#include "target/target.h"

typedef struct HlJitLaunch HlJitLaunch;

/* Makes `machine` follow JITs. `*program` may be NULL; if it is such a runtime, it is replaced by one that
 * the result owns. */
HlJitLaunch *hl_jit_launch_new(const HlProgram **program, HlMachine *machine, const HlContext *context);

/* Removes the logs. */
void hl_jit_launch_free(HlJitLaunch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlJitLaunch, hl_jit_launch_free)
