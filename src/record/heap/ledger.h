/* The heap's figures by stack, kept up block by block. */
#pragma once

#include "record/heap/accounts.h"
#include "record/heap/blocks.h"

typedef enum {
    HL_BLOCK_FREED,
    HL_BLOCK_LEAKED,
    HL_BLOCK_STOPPED, /* a signal ended its process, which was not the program's first */
    HL_BLOCK_DROPPED, /* by exec or realloc, or because its free went unseen */
} HlBlockFate;

/* With a `sample_period`, each block stands for as many as were passed over for it. */
HlLedger *hl_ledger_new(const HlProfile *profile, guint64 sample_period);
void hl_ledger_free(HlLedger *ledger);

/* What follows happens at `time`, or at the latest time so far. */
static inline void hl_ledger_set_time(HlLedger *ledger, guint64 time)
{
    ledger->time = MAX(ledger->time, time);
    if (time >= ledger->timeline.open.end)
        hl_ledger_close_interval(ledger, time);
}

/* The block that a realloc replaces, which has been released. Zeros if it is unknown. */
typedef struct {
    guint64 address;
    guint64 size;
    guint64 born;
} HlReplacedBlock;

/* Fills in `block`, which has its address. `old` is NULL unless the call is a realloc. */
void hl_ledger_allocate(HlLedger *ledger, HlBlock *block, guint32 stack, guint64 size,
                        const HlReplacedBlock *old);
void hl_ledger_release(HlLedger *ledger, const HlBlock *block, HlBlockFate fate);
void hl_ledger_map_memory(HlLedger *ledger, guint32 stack, guint64 size);
void hl_ledger_note_resident(HlLedger *ledger, guint64 size);

static inline gboolean hl_ledger_was_live_at_peak(const HlLedger *ledger, const HlBlock *block)
{
    return block->serial <= ledger->peak_serial;
}

guint32 hl_ledger_stack_of(const HlLedger *ledger, const HlBlock *block);

/* `amount` for each of the blocks that one of `size` bytes stands for. */
static inline guint64 hl_ledger_scale(const HlLedger *ledger, guint64 size, guint64 amount)
{
    return ledger->sample_period ? hl_ledger_scale_sample(ledger, size, amount) : amount;
}

/* Ends the timeline: the blocks released from here on outlived the run. */
void hl_ledger_stop_timeline(HlLedger *ledger);

/* Gives the profile its samples and heap tables. What is still live counts as leaked. */
void hl_ledger_report(const HlLedger *ledger, HlProfile *profile, guint flags);

/* In place of that: a sample of hl_heap_window_metrics for each stack that is live or has allocated in this
 * window.
 */
void hl_ledger_report_window(HlLedger *ledger, HlProfile *profile);

/* After the window was taken: gives the profile back the stacks of the live blocks. */
void hl_ledger_start_window(HlLedger *ledger, HlProfile *profile);
