/* The heap of one process: matches each free with its block, and keeps the ledger up. A forked child starts
 * with no block, as what it inherits stays its parent's. */
#pragma once

#include "record/agent/agents.h"
#include "record/heap/ledger.h"
#include "record/heap/residence.h"

typedef struct {
    HlLedger *ledger;
    guint32 pid;
    HlBlocks blocks;
    HlBlock resizing[HL_AGENT_WALKERS];
    HlSeenMemory seen;
    guint64 unseen_frees; /* blocks whose address was given out again */
    gboolean has_exited;
    gboolean was_searched; /* for leaks */
    GArray *modules;       /* HlModuleEvent, of those that it has loaded */
    HlResidence residence;
} HlProcessHeap;

HlProcessHeap *hl_process_heap_new(HlLedger *ledger, guint32 pid);
void hl_process_heap_free(HlProcessHeap *heap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlProcessHeap, hl_process_heap_free)

/* Takes in at most HL_REPORTS_AT_ONCE events, up to the first of kind HL_AGENT_ROOTS, which is left to the
 * caller. Gives how many it took. */
guint hl_process_heap_take(HlProcessHeap *heap, const HlAgentReport *reports, guint count);

/* While the process waits at its exit: finds how much of each block of the peak was never written. */
void hl_process_heap_measure_unused(HlProcessHeap *heap);

/* Releases the blocks that are left. */
void hl_process_heap_end(HlProcessHeap *heap, HlBlockFate fate);
