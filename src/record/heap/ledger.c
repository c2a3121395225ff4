/* An account for each stack that allocates.
 *
 * A growing heap sets a new peak with every allocation, so accounts are not copied then. Each notes its live
 * bytes when it first changes after a peak: until then they are its bytes at the peak. */
#include "record/heap/ledger.h"

typedef struct {
    guint32 stack;
    gboolean is_changed; /* in the open interval */
    guint64 peak_serial; /* the peak that its figures of the peak and of unused bytes belong to */
    guint64 live;
    gint64 change;
    guint64 figures[HL_HEAP_METRICS];
    HlHeapShape shape;
} Account;

struct HlLedger {
    const HlProfile *profile;
    GArray *accounts;
    GArray *account_of_stack; /* guint32, plus one */
    GArray *changed;          /* guint32: accounts */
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
};

HlLedger *hl_ledger_new(const HlProfile *profile)
{
    HlLedger *ledger = g_new(HlLedger, 1);
    *ledger = (HlLedger){profile, hl_array_new(Account), hl_array_new(guint32), hl_array_new(guint32)};
    hl_timeline_init(&ledger->timeline);
    return ledger;
}

void hl_ledger_free(HlLedger *ledger)
{
    hl_timeline_clear(&ledger->timeline);
    g_array_unref(ledger->changed);
    g_array_unref(ledger->account_of_stack);
    g_array_unref(ledger->accounts);
    g_free(ledger);
}

static Account *account_at(const HlLedger *ledger, guint32 id)
{
    return hl_at(ledger->accounts, Account, id);
}

static inline guint32 account_of(HlLedger *ledger, guint32 stack)
{
    if (stack >= ledger->account_of_stack->len)
        g_array_set_size(ledger->account_of_stack, stack + 1);
    guint32 *id = hl_at(ledger->account_of_stack, guint32, stack);
    if (!*id)
        *id = hl_push(ledger->accounts, Account, stack)->len;
    return *id - 1;
}

static GArray *list_changes(const HlLedger *ledger)
{
    GArray *changes = hl_array_new(HlHeapChange);
    for (guint i = 0; i < ledger->changed->len; i++) {
        const Account *account = account_at(ledger, *hl_at(ledger->changed, guint32, i));
        if (account->change != 0)
            hl_push(changes, HlHeapChange, account->stack, account->change);
    }
    return changes;
}

static __attribute__((noinline)) void close_interval(HlLedger *ledger, guint64 time)
{
    hl_timeline_advance(&ledger->timeline, time, list_changes(ledger));
    for (guint i = 0; i < ledger->changed->len; i++) {
        Account *account = account_at(ledger, *hl_at(ledger->changed, guint32, i));
        account->change = 0;
        account->is_changed = FALSE;
    }
    g_array_set_size(ledger->changed, 0);
}

void hl_ledger_set_time(HlLedger *ledger, guint64 time)
{
    ledger->time = MAX(ledger->time, time);
    if (time >= ledger->timeline.open.end)
        close_interval(ledger, time);
}

static void catch_up_with_peak(const HlLedger *ledger, Account *account)
{
    if (account->peak_serial == ledger->peak_serial)
        return;
    account->peak_serial = ledger->peak_serial;
    account->figures[HL_HEAP_PEAK] = account->live;
    account->figures[HL_HEAP_UNUSED] = 0;
}

static inline void change_live(HlLedger *ledger, guint32 id, guint64 by)
{
    Account *account = account_at(ledger, id);
    catch_up_with_peak(ledger, account);
    account->live += by;
    ledger->live += by;
    if (ledger->is_stopped)
        return;
    account->change = (gint64)((guint64)account->change + by);
    if (!account->is_changed)
        g_array_append_val(ledger->changed, id);
    account->is_changed = TRUE;
    hl_timeline_set_live(&ledger->timeline, ledger->time, ledger->live);
}

static guint class_of(const guint64 *limits, guint64 value)
{
    guint class = 0;
#pragma GCC unroll 8
    for (guint i = 0; i < HL_HEAP_CLASSES - 1; i++)
        class += value > limits[i];
    return class;
}

gboolean hl_ledger_was_live_at_peak(const HlLedger *ledger, const HlBlock *block)
{
    return block->serial <= ledger->peak_serial;
}

void hl_ledger_allocate(HlLedger *ledger, HlBlock *block, guint32 stack, guint64 size, const HlBlock *old)
{
    block->size = size;
    block->born = ledger->time;
    block->serial = ledger->newest.serial + 1;
    block->account = account_of(ledger, stack);
    block->unused = HL_UNMEASURED;
    Account *account = account_at(ledger, block->account);
    account->figures[HL_HEAP_ALLOCATIONS]++;
    account->figures[HL_HEAP_BYTES] += size;
    account->figures[HL_HEAP_REALLOCS] += old != NULL;
    account->shape.largest = MAX(account->shape.largest, size);
    account->shape.sizes[class_of(hl_heap_size_limits, size)]++;
    if (old && old->address) {
        hl_ledger_release(ledger, old, HL_BLOCK_DROPPED);
        block->born = old->born;
        account->figures[HL_HEAP_COPIED] += old->address != block->address ? MIN(old->size, size) : 0;
        account->shape.growths += size > old->size;
        account->shape.outgrown += size > old->size ? old->size : 0;
    }
    change_live(ledger, block->account, size);
    if (ledger->live > ledger->peak) {
        ledger->peak = ledger->live;
        ledger->peak_serial = block->serial;
        ledger->is_unused_unknown = FALSE;
    }
    ledger->newest_may_replace = !old;
    ledger->newest.serial = block->serial;
    ledger->newest.size = size;
    ledger->newest.account = block->account;
}

/* C++ containers and hash tables grow without realloc: the same instruction allocates half as much again or
 * about twice as much, and the old block is the next to be freed. */
static gboolean is_outgrown(const HlLedger *ledger, const HlBlock *block)
{
    return ledger->newest_may_replace && ledger->newest.size > block->size + block->size / 3 &&
           ledger->newest.size <= 3 * block->size &&
           hl_profile_stack_location(ledger->profile, account_at(ledger, ledger->newest.account)->stack) ==
               hl_profile_stack_location(ledger->profile, account_at(ledger, block->account)->stack);
}

void hl_ledger_release(HlLedger *ledger, const HlBlock *block, HlBlockFate fate)
{
    Account *account = account_at(ledger, block->account);
    change_live(ledger, block->account, -block->size);
    if (hl_ledger_was_live_at_peak(ledger, block)) {
        ledger->is_unused_unknown |= block->unused == HL_UNMEASURED;
        account->figures[HL_HEAP_UNUSED] += block->unused == HL_UNMEASURED ? 0 : block->unused;
    }
    if (fate == HL_BLOCK_LEAKED)
        account->figures[HL_HEAP_LEAKED] += block->size;
    if (fate != HL_BLOCK_FREED)
        return;
    account->shape.lifetimes[class_of(hl_heap_lifetime_limits, ledger->time - block->born)]++;
    if (is_outgrown(ledger, block)) {
        HlHeapShape *grower = &account_at(ledger, ledger->newest.account)->shape;
        grower->growths++;
        grower->outgrown += block->size;
    } else if (ledger->newest.serial - block->serial < HL_SHORT_LIFE) {
        account->figures[HL_HEAP_SHORT_LIVED]++;
    }
    ledger->newest_may_replace = FALSE;
}

void hl_ledger_map_memory(HlLedger *ledger, guint32 stack, guint64 size)
{
    guint32 id = account_of(ledger, stack);
    account_at(ledger, id)->figures[HL_HEAP_MAPPED] += size;
}

void hl_ledger_note_resident(HlLedger *ledger, guint64 size)
{
    ledger->timeline.open.resident = MAX(ledger->timeline.open.resident, size);
}

void hl_ledger_stop_timeline(HlLedger *ledger)
{
    ledger->is_stopped = TRUE;
}

void hl_ledger_report(const HlLedger *ledger, HlProfile *profile, guint flags)
{
    g_clear_pointer(&profile->heap, hl_heap_free);
    HlHeap *heap = profile->heap = hl_heap_new();
    gboolean is_unknown = ledger->is_unused_unknown || ledger->live > 0;
    heap->flags = flags | (is_unknown ? HL_HEAP_UNUSED_UNKNOWN : 0);
    for (guint i = 0; i < ledger->accounts->len; i++) {
        Account account = *account_at(ledger, i);
        catch_up_with_peak(ledger, &account);
        account.figures[HL_HEAP_LEAKED] += account.live;
        if (is_unknown)
            account.figures[HL_HEAP_UNUSED] = 0;
        double values[HL_HEAP_METRICS];
        for (guint j = 0; j < HL_HEAP_METRICS; j++)
            values[j] = (double)account.figures[j];
        hl_profile_add_sample(profile, (HlSample){0, account.stack, HL_NO_ID}, values);
        hl_push(heap->stacks, HlHeapStack, account.stack, account.shape);
    }
    hl_timeline_copy(&ledger->timeline, ledger->time, list_changes(ledger), heap->timeline);
}
