/* The inside of a ledger, which ledger.c keeps up and reports.c reads. Others see it only so that the
 * functions in ledger.h can be inlined. */
#pragma once

#include "record/heap/timeline.h"
#include "record/heap/totals.h"

typedef struct {
    guint32 stack;  /* HL_NO_ID if the account is vacant */
    guint32 change; /* in the open interval, plus one; or 0 */
    guint32 totals; /* an id in the ledger's pool */
    guint32 blocks; /* that are live; a table of blocks numbers them in 32 bits too */
    guint64 live;
    guint64 peak_serial; /* the peak that `at_peak` and the unused bytes in its totals belong to */
    guint64 at_peak;
} HlStackAccount;

typedef struct {
    guint32 account;
    guint64 most_serial; /* the most that `at_most` belongs to */
    HlHeapChange change;
} HlOpenChange;

typedef struct {
    const HlProfile *profile;
    GArray *accounts;
    GArray *account_of_stack; /* guint32, plus one */
    GArray *changes;          /* HlOpenChange */
    HlTotalsPool totals;
    guint64 most_serial;
    guint64 sample_period;
    double count_carried;  /* the fraction of a block that the counts still lack */
    GArray *vacant;        /* guint32: accounts that were given up at the start of a window */
    GArray *window_stacks; /* HlStackNode: those of the last window */
    HlTimeline timeline;
    gboolean is_stopped;
    guint64 time;
    guint64 live;
    guint64 peak;
    guint64 peak_serial;
    gboolean is_unused_unknown;
    struct {
        guint64 serial;
        guint64 size;
        guint32 account;
    } newest;
    gboolean newest_may_replace;
} HlLedger;

static inline HlStackAccount *hl_ledger_account_at(const HlLedger *ledger, guint32 id)
{
    return hl_at(ledger->accounts, HlStackAccount, id);
}

/* Where the id of the stack's account is kept, plus one. */
static inline guint32 *hl_ledger_account_slot(HlLedger *ledger, guint32 stack)
{
    if (stack >= ledger->account_of_stack->len)
        g_array_set_size(ledger->account_of_stack, stack + 1);
    return hl_at(ledger->account_of_stack, guint32, stack);
}

/* HlHeapChange, of the interval that is open. */
GArray *hl_ledger_list_changes(const HlLedger *ledger);
void hl_ledger_forget_changes(HlLedger *ledger);

/* The rare parts of hl_ledger_set_time and hl_ledger_scale. */
__attribute__((cold)) void hl_ledger_close_interval(HlLedger *ledger, guint64 time);
__attribute__((cold)) guint64 hl_ledger_scale_sample(const HlLedger *ledger, guint64 size, guint64 amount);
