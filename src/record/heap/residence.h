/* Checks what was seen of a process's heap against its anonymous resident memory.
 *
 * The memory is looked at as it grows, and judged at the end, when all events are in. Stacks, static data and
 * what the program mapped itself need no allocations to explain them. The rest may be several times the
 * heap's peak, as allocators round sizes up, and keep what was freed. */
#pragma once

#include "process/memory.h"

/* What the events of one process have shown. */
typedef struct {
    guint64 live; /* each of these three with an allowance for every block's overhead */
    guint64 peak;
    guint64 ever;
    GArray *own_memory; /* a set of ranges: what the program has mapped itself */
} HlSeenMemory;

#define HL_BLOCK_OVERHEAD 32

static inline void hl_seen_memory_add(HlSeenMemory *seen, guint64 bytes)
{
    seen->live += bytes;
    seen->ever += bytes;
    seen->peak = MAX(seen->peak, seen->live);
}

/* The largest that was found. All zeros is none. */
typedef struct {
    guint64 anonymous;
    guint64 stacks;
    guint64 own; /* static data, and the program's own mappings */
    gboolean has_sanitizer;
    gboolean has_agent; /* if not, the process has executed a program that is not watched */
} HlResidence;

/* Looks at the process, but closely only if its memory has grown, and is more than its heap explains. */
void hl_residence_look(HlResidence *residence, guint32 pid, const HlSeenMemory *seen);

/* The resident bytes that nothing explains, if they are many; else 0. */
guint64 hl_residence_unexplained(const HlResidence *residence, const HlSeenMemory *seen);

/* The same if an allocator is hidden, which may keep its blocks in the program's own memory. With `has_pool`
 * one is known to do that, and some of its calls may have been seen. */
guint64 hl_residence_unexplained_by_heap(const HlResidence *residence, const HlSeenMemory *seen,
                                         gboolean has_pool);
