/* Which files of code a candidate really maps, and making an old build map its own.
 *
 * A program may find a library by LD_LIBRARY_PATH, a run path or dlopen, and may execute other programs or
 * itself. Only a run shows what it gets. Programs that are linked statically are not seen. */
#pragma once

#include "bench/runner.h"

/* An empty table of loaded files: from the path that the loader was asked for, to the one that it mapped. */
GHashTable *hl_loads_new(void);

/* Runs the candidate once, and adds all but the system's files to `loads`. `*has_failed` is set if the run
 * failed, so that it may not have loaded everything. FALSE as for a runner. */
gboolean hl_candidate_find_loads(const HlCandidate *candidate, int interrupts, GHashTable *loads,
                                 gboolean *has_failed, GError **error);

/* Makes the program load each library under `new_root` from the same place under `old_root`, if it is there.
 * With equal roots that changes nothing, but costs as much. */
gboolean hl_program_redirect_loads(HlProgram *program, const char *new_root, const char *old_root,
                                   GError **error);
