/* The heap's models, against plain ones that keep everything. */
#include "base/ranges.h"
#include "profile/sites.h"
#include "record/heap/ledger.h"
#include "unit.h"

#define ADDRESSES 64
#define STACKS 5
#define SLOTS 12

static void ranges_are_the_set_of_their_addresses(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) set = hl_array_new(HlRange);
    gboolean has[ADDRESSES] = {0};
    for (guint round = 0; round < 5000; round++) {
        HlRange range = {(guint64)g_rand_int_range(random, 0, ADDRESSES)};
        guint64 size = (guint64)g_rand_int_range(random, 0, 12);
        range.end = MIN(ADDRESSES, range.start + size);
        guint64 before = 0;
        gboolean adds = g_rand_boolean(random);
        for (guint64 i = range.start; i < range.end; i++) {
            before += (guint64)has[i];
            has[i] = adds;
        }
        assert_int_equal(hl_ranges_overlap(set, range), before);
        (adds ? hl_ranges_add : hl_ranges_remove)(set, range);
        for (guint64 i = 0; i < ADDRESSES; i++)
            assert_int_equal(hl_array_find_range(set, i) != NULL, has[i]);
        for (guint i = 1; i < set->len; i++)
            assert_true(hl_at(set, HlRange, i - 1)->end < hl_at(set, HlRange, i)->start);
    }
}

/* Allocates and frees at random, for long enough that intervals are joined. Gives the most of each stack. */
static void run_ledger(HlProfile *profile, guint32 seed, gint64 most[STACKS])
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    HlLedger *ledger = hl_ledger_new(profile, 0);
    HlBlock blocks[SLOTS] = {0};
    gint64 live[STACKS] = {0};
    for (guint64 step = 0; step < 3000; step++) {
        hl_ledger_set_time(ledger, step * 10000);
        guint slot = (guint)g_rand_int_range(random, 0, SLOTS);
        guint32 stack = slot % STACKS;
        if (blocks[slot].address) {
            hl_ledger_release(ledger, &blocks[slot], HL_BLOCK_FREED);
            live[stack] -= (gint64)blocks[slot].size;
            blocks[slot].address = 0;
            continue;
        }
        blocks[slot].address = slot + 1;
        hl_ledger_allocate(ledger, &blocks[slot], stack, (guint64)g_rand_int_range(random, 1, 1000000), NULL);
        live[stack] += (gint64)blocks[slot].size;
        most[stack] = MAX(most[stack], live[stack]);
    }
    hl_ledger_report(ledger, profile, 0);
    hl_ledger_free(ledger);
}

static void timeline_keeps_each_stacks_most(void **state)
{
    for (guint32 seed = 0; seed < 20; seed++) {
        g_autoptr(HlProfile) profile = hl_profile_new("heap");
        hl_profile_add_metric(profile, hl_heap_metrics[HL_HEAP_BYTES]);
        for (guint32 i = 0; i < STACKS; i++)
            hl_profile_intern_stack(profile, HL_NO_ID, hl_profile_add_location(profile, HL_NO_ID, i));
        gint64 expected[STACKS] = {0};
        run_ledger(profile, seed, expected);

        gint64 live[STACKS] = {0};
        gint64 most[STACKS] = {0};
        gint64 total = 0;
        for (guint i = 0; i < profile->heap->timeline->len; i++) {
            const HlHeapInterval *interval = hl_at(profile->heap->timeline, HlHeapInterval, i);
            gint64 at_most = total;
            for (guint j = 0; j < interval->changes->len; j++) {
                const HlHeapChange *change = hl_at(interval->changes, HlHeapChange, j);
                most[change->stack] = MAX(most[change->stack], live[change->stack] + change->rise);
                live[change->stack] += change->bytes;
                total += change->bytes;
                at_most += change->at_most;
            }
            assert_int_equal(total, interval->live);
            assert_int_equal(at_most, interval->most);
        }
        assert_memory_equal(most, expected, sizeof most);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranges_are_the_set_of_their_addresses),
                                       cmocka_unit_test(timeline_keeps_each_stacks_most)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
