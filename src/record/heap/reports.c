/* Turns a ledger's accounts into a profile's samples: those of the whole run, or of one window. */
#include "record/heap/ledger.h"

/* When the whole run was stopped, its children's blocks are no different from the program's. */
static HlTotals settle(const HlLedger *ledger, const HlStackAccount *account, guint flags)
{
    HlTotals totals = *hl_totals_read(&ledger->totals, account->totals);
    gboolean has_changed_since_peak = account->peak_serial == ledger->peak_serial;
    totals.figures[HL_HEAP_PEAK] = has_changed_since_peak ? account->at_peak : account->live;
    totals.figures[HL_HEAP_LEAKED] += account->live;
    if (flags & HL_HEAP_WAS_STOPPED) {
        totals.figures[HL_HEAP_LEAKED] += totals.figures[HL_HEAP_STOPPED];
        totals.figures[HL_HEAP_STOPPED] = 0;
    }
    if (!has_changed_since_peak || flags & HL_HEAP_UNUSED_UNKNOWN)
        totals.figures[HL_HEAP_UNUSED] = 0;
    if (flags & HL_HEAP_UNREACHABLE_UNKNOWN)
        totals.figures[HL_HEAP_UNREACHABLE] = totals.figures[HL_HEAP_INDIRECT] = 0;
    return totals;
}

void hl_ledger_report(const HlLedger *ledger, HlProfile *profile, guint flags)
{
    g_clear_pointer(&profile->heap, hl_heap_free);
    HlHeap *heap = profile->heap = hl_heap_new();
    heap->flags = flags | (ledger->is_unused_unknown || ledger->live > 0 ? HL_HEAP_UNUSED_UNKNOWN : 0);
    guint32 ids[HL_HEAP_METRICS];
    for (guint i = 0; i < HL_HEAP_METRICS; i++)
        ids[i] = hl_profile_find_metric(profile, hl_heap_metrics[i].name);
    guint first = profile->samples->len;
    HlSample *samples = hl_profile_add_blank_samples(profile, ledger->accounts->len);
    for (guint i = 0; i < ledger->accounts->len; i++) {
        const HlStackAccount *account = hl_ledger_account_at(ledger, i);
        HlTotals totals = settle(ledger, account, heap->flags);
        samples[i] = (HlSample){0, account->stack, HL_NO_ID};
        for (guint j = 0; j < HL_HEAP_METRICS; j++)
            if (ids[j] != HL_NO_ID)
                hl_fill_in_value(hl_profile_values(profile, ids[j]), first + i, (double)totals.figures[j]);
        hl_heap_add_stack(heap, account->stack, &totals.shape);
    }
    hl_timeline_copy(&ledger->timeline, ledger->time, hl_ledger_list_changes(ledger), heap->timeline);
}

void hl_ledger_report_window(HlLedger *ledger, HlProfile *profile)
{
    for (guint i = 0; i < ledger->accounts->len; i++) {
        const HlStackAccount *account = hl_ledger_account_at(ledger, i);
        const guint64 *figures = hl_totals_read(&ledger->totals, account->totals)->figures;
        double values[HL_HEAP_WINDOW_METRICS] = {[HL_HEAP_WINDOW_LIVE] = (double)account->live,
                                                 [HL_HEAP_WINDOW_BYTES] = (double)figures[HL_HEAP_BYTES],
                                                 [HL_HEAP_WINDOW_ALLOCATIONS] =
                                                     (double)figures[HL_HEAP_ALLOCATIONS]};
        if (account->blocks > 0 || figures[HL_HEAP_ALLOCATIONS] > 0)
            hl_profile_add_sample(profile, (HlSample){0, account->stack, HL_NO_ID}, values);
    }
    g_array_append_vals(g_array_set_size(ledger->window_stacks, 0), profile->stacks->data,
                        profile->stacks->len);
}

/* Gives the new id of each stack of the last window that a live block needs. Parents have the lower ids. */
static guint32 *intern_live_stacks(const HlLedger *ledger, HlProfile *profile)
{
    GArray *old = ledger->window_stacks;
    g_autofree guint8 *is_needed = g_new0(guint8, old->len);
    for (guint i = 0; i < ledger->accounts->len; i++) {
        const HlStackAccount *account = hl_ledger_account_at(ledger, i);
        for (guint32 at = account->stack; account->blocks > 0 && at != HL_NO_ID && !is_needed[at];
             at = hl_at(old, HlStackNode, at)->parent)
            is_needed[at] = TRUE;
    }
    guint32 *new_ids = g_new0(guint32, old->len);
    for (guint i = 0; i < old->len; i++) {
        const HlStackNode *node = hl_at(old, HlStackNode, i);
        if (is_needed[i])
            new_ids[i] = hl_profile_intern_stack(
                profile, node->parent == HL_NO_ID ? HL_NO_ID : new_ids[node->parent], node->location);
    }
    return new_ids;
}

void hl_ledger_start_window(HlLedger *ledger, HlProfile *profile)
{
    g_autofree guint32 *new_ids = intern_live_stacks(ledger, profile);
    hl_ledger_forget_changes(ledger);
    ledger->is_stopped = TRUE;
    ledger->newest_may_replace = FALSE;
    g_array_set_size(ledger->account_of_stack, 0);
    g_array_set_size(ledger->vacant, 0);
    hl_totals_pool_clear(&ledger->totals);
    hl_totals_pool_init(&ledger->totals);
    for (guint32 i = 0; i < ledger->accounts->len; i++) {
        HlStackAccount *account = hl_ledger_account_at(ledger, i);
        *account = (HlStackAccount){account->blocks > 0 ? new_ids[account->stack] : HL_NO_ID,
                                    .live = account->live, .blocks = account->blocks};
        if (account->blocks > 0)
            *hl_ledger_account_slot(ledger, account->stack) = i + 1;
        else
            g_array_append_val(ledger->vacant, i);
    }
}
