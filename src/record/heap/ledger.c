/* An account for each stack that allocates.
 *
 * A growing heap sets a new peak with every allocation, so accounts are not copied then. Each notes its live
 * bytes when it first changes after a peak: until then they are its bytes at the peak. The same is done for
 * the most of each interval of the timeline. */
#include "record/heap/ledger.h"

#include <math.h>

HlLedger *hl_ledger_new(const HlProfile *profile, guint64 sample_period)
{
    HlLedger *ledger = g_new(HlLedger, 1);
    *ledger = (HlLedger){profile,
                         hl_array_new(HlStackAccount),
                         hl_array_new(guint32),
                         hl_array_new(HlOpenChange),
                         .sample_period = sample_period,
                         .vacant = hl_array_new(guint32),
                         .window_stacks = hl_array_new(HlStackNode)};
    hl_totals_pool_init(&ledger->totals);
    hl_timeline_init(&ledger->timeline);
    return ledger;
}

void hl_ledger_free(HlLedger *ledger)
{
    hl_timeline_clear(&ledger->timeline);
    hl_totals_pool_clear(&ledger->totals);
    g_array_unref(ledger->changes);
    g_array_unref(ledger->vacant);
    g_array_unref(ledger->window_stacks);
    g_array_unref(ledger->account_of_stack);
    g_array_unref(ledger->accounts);
    g_free(ledger);
}

static inline HlTotals *totals_to_change(HlLedger *ledger, HlStackAccount *account)
{
    return hl_totals_change(&ledger->totals, &account->totals);
}

static __attribute__((noinline)) guint32 open_account(HlLedger *ledger, guint32 stack)
{
    if (ledger->vacant->len == 0)
        return hl_push(ledger->accounts, HlStackAccount, stack)->len - 1;
    guint32 id = *hl_last(ledger->vacant, guint32);
    g_array_set_size(ledger->vacant, ledger->vacant->len - 1);
    hl_ledger_account_at(ledger, id)->stack = stack;
    return id;
}

static inline guint32 account_of(HlLedger *ledger, guint32 stack)
{
    guint32 *id = hl_ledger_account_slot(ledger, stack);
    if (!*id)
        *id = open_account(ledger, stack) + 1;
    return *id - 1;
}

guint32 hl_ledger_stack_of(const HlLedger *ledger, const HlBlock *block)
{
    return hl_ledger_account_at(ledger, block->account)->stack;
}

/* How many blocks one of `size` bytes stands for: the inverse of its chance to be chosen. */
static double weight_of(const HlLedger *ledger, guint64 size)
{
    return -1 / expm1(-(double)MAX(size, 1) / (double)ledger->sample_period);
}

guint64 hl_ledger_scale_sample(const HlLedger *ledger, guint64 size, guint64 amount)
{
    return (guint64)((double)amount * weight_of(ledger, size) + 0.5);
}

/* In whole blocks. What is rounded off goes to the next, so the counts have no bias. */
static __attribute__((cold)) guint64 count_of_sample(HlLedger *ledger, guint64 size)
{
    double count = weight_of(ledger, size) + ledger->count_carried;
    ledger->count_carried = count - floor(count);
    return (guint64)count;
}

static inline guint64 count_of(HlLedger *ledger, guint64 size)
{
    return ledger->sample_period ? count_of_sample(ledger, size) : 1;
}

static inline void catch_up_with_most(const HlLedger *ledger, HlOpenChange *open)
{
    if (open->most_serial != ledger->most_serial)
        open->change.at_most = open->change.bytes;
    open->most_serial = ledger->most_serial;
}

GArray *hl_ledger_list_changes(const HlLedger *ledger)
{
    GArray *changes = hl_array_new(HlHeapChange);
    for (guint i = 0; i < ledger->changes->len; i++) {
        HlOpenChange *open = hl_at(ledger->changes, HlOpenChange, i);
        catch_up_with_most(ledger, open);
        g_array_append_val(changes, open->change);
    }
    return changes;
}

void hl_ledger_forget_changes(HlLedger *ledger)
{
    for (guint i = 0; i < ledger->changes->len; i++)
        hl_ledger_account_at(ledger, hl_at(ledger->changes, HlOpenChange, i)->account)->change = 0;
    g_array_set_size(ledger->changes, 0);
}

void hl_ledger_close_interval(HlLedger *ledger, guint64 time)
{
    hl_timeline_advance(&ledger->timeline, time, hl_ledger_list_changes(ledger));
    hl_ledger_forget_changes(ledger);
}

/* The records that a block of one stack changes. The pointers hold until another account is changed.
 *
 * All are looked up before any is written. A processor that guards against speculative store bypass, as many
 * virtual machines' do, makes each load wait until the addresses of all earlier stores are known. */
typedef struct {
    HlStackAccount *account;
    HlTotals *totals;   /* the account's own */
    HlOpenChange *open; /* NULL once the timeline has stopped */
} Records;

static __attribute__((noinline)) void open_change(HlLedger *ledger, guint32 id)
{
    HlStackAccount *account = hl_ledger_account_at(ledger, id);
    account->change = hl_push(ledger->changes, HlOpenChange, id, ledger->most_serial, {account->stack})->len;
}

static inline __attribute__((always_inline)) Records records_to_change(HlLedger *ledger, guint32 id)
{
    HlStackAccount *account = hl_ledger_account_at(ledger, id);
    HlTotals *totals = totals_to_change(ledger, account);
    if (ledger->is_stopped)
        return (Records){account, totals, NULL};
    if (G_UNLIKELY(!account->change))
        open_change(ledger, id);
    return (Records){account, totals, hl_at(ledger->changes, HlOpenChange, account->change - 1)};
}

static inline void catch_up_with_peak(const HlLedger *ledger, Records records)
{
    HlStackAccount *account = records.account;
    if (account->peak_serial == ledger->peak_serial)
        return;
    account->peak_serial = ledger->peak_serial;
    account->at_peak = account->live;
    records.totals->figures[HL_HEAP_UNUSED] = 0;
}

static inline __attribute__((always_inline)) void change_live(HlLedger *ledger, Records records, guint64 by)
{
    catch_up_with_peak(ledger, records);
    records.account->live += by;
    ledger->live += by;
    HlOpenChange *open = records.open;
    if (!open)
        return;
    catch_up_with_most(ledger, open);
    open->change.bytes = (gint64)((guint64)open->change.bytes + by);
    open->change.rise = MAX(open->change.rise, open->change.bytes);
    if (hl_timeline_set_live(&ledger->timeline, ledger->time, ledger->live))
        ledger->most_serial++;
}

/* A binary search without branches, which the processor could not predict. */
static inline gsize class_of(const guint64 *limits, guint64 value)
{
    G_STATIC_ASSERT(HL_HEAP_CLASSES == 8);
    gsize class = 4 * (gsize)(value > limits[3]);
    class += 2 * (gsize)(value > limits[class + 1]);
    return class + (value > limits[class]);
}

static inline void share_if_single(HlLedger *ledger, Records records)
{
    if (G_UNLIKELY(records.totals->figures[HL_HEAP_ALLOCATIONS] == 1))
        records.account->totals = hl_totals_share(&ledger->totals, records.account->totals);
}

static void note_resize(HlTotals *totals, HlBlock *block, const HlReplacedBlock *old)
{
    totals->figures[HL_HEAP_REALLOCS]++;
    if (!old->address)
        return;
    block->born = old->born;
    gboolean has_grown = block->size > old->size;
    totals->figures[HL_HEAP_COPIED] += old->address != block->address ? MIN(old->size, block->size) : 0;
    totals->shape.growths += has_grown;
    totals->shape.outgrown += has_grown ? old->size : 0;
}

void hl_ledger_allocate(HlLedger *ledger, HlBlock *block, guint32 stack, guint64 size,
                        const HlReplacedBlock *old)
{
    gsize size_class = class_of(hl_heap_size_limits, size);
    guint32 account = account_of(ledger, stack);
    Records records = records_to_change(ledger, account);

    block->size = size;
    block->account = account;
    block->born = ledger->time;
    block->serial = ledger->newest.serial + 1;
    block->unused = HL_UNMEASURED;
    ledger->newest_may_replace = !old && !ledger->sample_period;
    ledger->newest.serial = block->serial;
    ledger->newest.size = size;
    ledger->newest.account = account;

    HlTotals *totals = records.totals;
    if (old)
        note_resize(totals, block, old);
    guint64 count = count_of(ledger, size);
    totals->figures[HL_HEAP_ALLOCATIONS] += count;
    totals->shape.sizes[size_class] += count;
    totals->shape.largest = MAX(totals->shape.largest, size);
    guint64 bytes = hl_ledger_scale(ledger, size, size);
    totals->figures[HL_HEAP_BYTES] += bytes;

    records.account->blocks++;
    change_live(ledger, records, bytes);
    if (ledger->live > ledger->peak) {
        ledger->peak = ledger->live;
        ledger->peak_serial = ledger->newest.serial;
        ledger->is_unused_unknown = FALSE;
    }
    share_if_single(ledger, records);
}

/* C++ containers and hash tables grow without realloc: the same instruction allocates half as much again or
 * about twice as much, and the old block is the next to be freed. */
static gboolean is_outgrown(const HlLedger *ledger, const HlBlock *block)
{
    return ledger->newest_may_replace && ledger->newest.size > block->size + block->size / 3 &&
           ledger->newest.size <= 3 * block->size &&
           hl_profile_stack_location(ledger->profile,
                                     hl_ledger_account_at(ledger, ledger->newest.account)->stack) ==
               hl_profile_stack_location(ledger->profile,
                                         hl_ledger_account_at(ledger, block->account)->stack);
}

static void note_unfreed(HlTotals *totals, const HlBlock *block, guint64 bytes, HlBlockFate fate)
{
    if (fate == HL_BLOCK_STOPPED)
        totals->figures[HL_HEAP_STOPPED] += bytes;
    if (fate != HL_BLOCK_LEAKED)
        return;
    totals->figures[HL_HEAP_LEAKED] += bytes;
    if (block->reach == HL_LOST_DIRECTLY || block->reach == HL_LOST_INDIRECTLY)
        totals->figures[HL_HEAP_UNREACHABLE] += bytes;
    if (block->reach == HL_LOST_INDIRECTLY)
        totals->figures[HL_HEAP_INDIRECT] += bytes;
}

static void note_outgrown(HlLedger *ledger, const HlBlock *block)
{
    HlHeapShape *grower =
        &totals_to_change(ledger, hl_ledger_account_at(ledger, ledger->newest.account))->shape;
    grower->growths++;
    grower->outgrown += block->size;
}

static inline void note_freed(HlLedger *ledger, HlTotals *totals, const HlBlock *block, gboolean was_outgrown)
{
    guint64 count = count_of(ledger, block->size);
    totals->shape.lifetimes[class_of(hl_heap_lifetime_limits, ledger->time - block->born)] += count;
    if (!was_outgrown)
        totals->figures[HL_HEAP_SHORT_LIVED] += ledger->newest.serial - block->serial < HL_SHORT_LIFE;
    ledger->newest_may_replace = FALSE;
}

void hl_ledger_release(HlLedger *ledger, const HlBlock *block, HlBlockFate fate)
{
    /* First, as changing another account's totals may move those of this one. */
    gboolean was_outgrown = fate == HL_BLOCK_FREED && is_outgrown(ledger, block);
    if (was_outgrown)
        note_outgrown(ledger, block);

    Records records = records_to_change(ledger, block->account);
    HlTotals *totals = records.totals;
    guint64 bytes = hl_ledger_scale(ledger, block->size, block->size);
    if (fate == HL_BLOCK_FREED)
        note_freed(ledger, totals, block, was_outgrown);
    else
        note_unfreed(totals, block, bytes, fate);

    records.account->blocks--;
    change_live(ledger, records, -bytes);
    if (hl_ledger_was_live_at_peak(ledger, block)) {
        ledger->is_unused_unknown |= block->unused == HL_UNMEASURED;
        totals->figures[HL_HEAP_UNUSED] += block->unused == HL_UNMEASURED ? 0 : block->unused;
    }
    share_if_single(ledger, records);
}

void hl_ledger_map_memory(HlLedger *ledger, guint32 stack, guint64 size)
{
    guint32 id = account_of(ledger, stack);
    totals_to_change(ledger, hl_ledger_account_at(ledger, id))->figures[HL_HEAP_MAPPED] += size;
}

void hl_ledger_note_resident(HlLedger *ledger, guint64 size)
{
    ledger->timeline.open.resident = MAX(ledger->timeline.open.resident, size);
}

void hl_ledger_stop_timeline(HlLedger *ledger)
{
    ledger->is_stopped = TRUE;
}
