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

/* Nodes get between one and a dozen children, so some families are listed, some hashed, and some change over.
 */
static void a_stack_has_one_id(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(HlProfile) profile = hl_profile_new("heap");
    g_autoptr(GHashTable) model = g_hash_table_new(NULL, NULL);
    for (guint walk = 0; walk < 5000; walk++) {
        guint32 stack = HL_NO_ID;
        for (int depth = g_rand_int_range(random, 1, 6); depth > 0; depth--) {
            guint32 location = (guint32)g_rand_int_range(random, 0, (gint32)(stack % 12 + 1));
            gpointer key = GSIZE_TO_POINTER(hl_id_pair(stack, location));
            if (!g_hash_table_contains(model, key))
                g_hash_table_insert(model, key, GUINT_TO_POINTER(g_hash_table_size(model)));
            stack = hl_profile_intern_stack(profile, stack, location);
            assert_int_equal(stack, GPOINTER_TO_UINT(g_hash_table_lookup(model, key)));
        }
    }
    assert_true(profile->stacks->len > 500);
    assert_int_equal(profile->stacks->len, g_hash_table_size(model));
}

/* Most of these stacks allocate once, and a few sizes make their totals equal. */
static void stacks_that_share_totals_keep_their_own_figures(void **state)
{
    enum { MANY = 2000 };
    static const HlHeapMetric metrics[] = {HL_HEAP_BYTES, HL_HEAP_ALLOCATIONS, HL_HEAP_LEAKED};
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autoptr(HlProfile) profile = hl_profile_new("heap");
    for (guint i = 0; i < HL_HEAP_METRICS; i++)
        hl_profile_add_metric(profile, hl_heap_metrics[i]);
    for (guint32 i = 0; i < MANY; i++)
        hl_profile_intern_stack(profile, HL_NO_ID, hl_profile_add_location(profile, HL_NO_ID, i));
    g_autofree double(*expected)[HL_HEAP_METRICS] = g_malloc0(MANY * sizeof *expected);
    HlLedger *ledger = hl_ledger_new(profile, 0);
    for (guint step = 0; step < MANY; step++) {
        guint32 stack = (guint32)g_rand_int_range(random, 0, MANY);
        HlBlock block = {step + 1};
        hl_ledger_allocate(ledger, &block, stack, 16 * (guint64)g_rand_int_range(random, 1, 4), NULL);
        expected[stack][HL_HEAP_BYTES] += (double)block.size;
        expected[stack][HL_HEAP_ALLOCATIONS]++;
        HlBlockFate fate = g_rand_boolean(random) ? HL_BLOCK_FREED : HL_BLOCK_LEAKED;
        expected[stack][HL_HEAP_LEAKED] += fate == HL_BLOCK_LEAKED ? (double)block.size : 0;
        hl_ledger_release(ledger, &block, fate);
    }
    hl_ledger_report(ledger, profile, 0);
    hl_ledger_free(ledger);
    assert_true(hl_profile_total(profile, HL_HEAP_ALLOCATIONS) == MANY);
    for (guint i = 0; i < profile->samples->len; i++)
        for (guint j = 0; j < G_N_ELEMENTS(metrics); j++)
            assert_true(hl_profile_values(profile, metrics[j])[i] ==
                        expected[hl_at(profile->samples, HlSample, i)->stack][metrics[j]]);
}

/* Allocates one block of `size` bytes, and frees it after `lifetime`. */
static HlHeapShape shape_of_one_block(guint64 size, guint64 lifetime)
{
    g_autoptr(HlProfile) profile = hl_profile_new("heap");
    hl_profile_add_metric(profile, hl_heap_metrics[HL_HEAP_BYTES]);
    guint32 stack = hl_profile_intern_stack(profile, HL_NO_ID, hl_profile_add_location(profile, HL_NO_ID, 0));
    HlLedger *ledger = hl_ledger_new(profile, 0);
    HlBlock block = {1};
    hl_ledger_allocate(ledger, &block, stack, size, NULL);
    hl_ledger_set_time(ledger, lifetime);
    hl_ledger_release(ledger, &block, HL_BLOCK_FREED);
    hl_ledger_report(ledger, profile, 0);
    hl_ledger_free(ledger);
    return *hl_at(profile->heap->shapes, HlHeapShape, hl_at(profile->heap->stacks, HlHeapStack, 0)->shape);
}

static void a_class_ends_at_its_limit(void **state)
{
    for (guint class = 0; class < HL_HEAP_CLASSES - 1; class ++) {
        for (guint beyond = 0; beyond <= 1; beyond++) {
            HlHeapShape shape = shape_of_one_block(hl_heap_size_limits[class] + beyond,
                                                   hl_heap_lifetime_limits[class] + beyond);
            assert_int_equal(shape.sizes[class + beyond], 1);
            assert_int_equal(shape.lifetimes[class + beyond], 1);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_class_ends_at_its_limit), cmocka_unit_test(ranges_are_the_set_of_their_addresses),
        cmocka_unit_test(timeline_keeps_each_stacks_most), cmocka_unit_test(a_stack_has_one_id),
        cmocka_unit_test(stacks_that_share_totals_keep_their_own_figures)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
