/* Finds the logs of the JITs in running processes. */
#pragma once

#include "module/jit/jit.h"
#include "process/machine.h"

/* What is known of one process's generated code. All zeros is a process that has none. */
typedef struct {
    HlJit *jit;
    gboolean has_anonymous_code;
    guint64 next_search;
} HlProcessJit;

/* `name` is the process's, or NULL. */
void hl_process_jit_note(HlProcessJit *state, const HlJitSearch *search, guint32 pid, const char *name,
                         const HlMapping *mapping);
void hl_process_jit_advance(HlProcessJit *state, const HlJitSearch *search, guint32 pid, const char *name,
                            guint64 time);

/* Node writes it into the working folder, and may end before a sample has made us look. */
void hl_jit_remove_unseen_dump(const HlJitSearch *search, guint32 pid);
