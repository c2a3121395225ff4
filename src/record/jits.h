/* Has the runtimes that we know log the code that they generate. */
#pragma once

#include "process/machine.h"
#include "target/target.h"

typedef enum { HL_NO_JIT, HL_ON_DOTNET, HL_ON_MONO, HL_ON_NODE, HL_ON_JVM } HlJitRuntime;

/* The runtime that the program is, or starts at once. */
HlJitRuntime hl_jit_runtime_of_program(const HlProgram *program);

/* For a `command` that works on the code in files: says so if the program is such a runtime. */
void hl_warn_of_unseen_jit(const HlProgram *program, const char *command, HlSink *sink);

/* For the collector of the native heap: says so if the program is C#. */
void hl_warn_of_unseen_managed_heap(const HlProgram *program, HlSink *sink);

typedef struct HlJitLaunch HlJitLaunch;

/* Makes `machine` follow JITs. `*program` may be NULL; if it is such a runtime, it is replaced by one that
 * the result owns. */
HlJitLaunch *hl_jit_launch_new(const HlProgram **program, HlMachine *machine, const HlContext *context);

/* Into which .NET writes its events; NULL if it does not. */
const char *hl_jit_launch_events_folder(const HlJitLaunch *launch);

/* Removes the logs. */
void hl_jit_launch_free(HlJitLaunch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlJitLaunch, hl_jit_launch_free)
