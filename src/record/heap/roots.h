/* The roots of a process that is ending: all that the program can reach without following a pointer to a
 * block. These are its static data, the memory that it mapped itself, and each thread's registers, stack and
 * thread-local storage. The allocator's own memory is no root. */
#pragma once

#include "process/memory.h"
#include "record/agent/events.h"

/* Each is a set of ranges (base/ranges.h), which may still hold blocks. */
typedef struct {
    GArray *memory;
    GArray *of_libc;   /* its static data, which has pointers to the headers of malloc's chunks */
    GArray *registers; /* but this holds their values (guint64) */
} HlRoots;

/* `threads` (HlStoppedThread) is empty if the process has only the one that sent `exit`. */
void hl_roots_find(HlRoots *roots, const HlAddressSpace *space, GArray *own_memory, GArray *threads,
                   const HlRootsEvent *exit);
void hl_roots_clear(HlRoots *roots);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlRoots, hl_roots_clear)
