/* The radix sort, against GLib's sort, which is stable too. */
#include "base/arrays.h"
#include "unit.h"

typedef struct {
    guint64 key;
    guint64 first_place;
} Element;

/* A key has any of the bits in `mask`. */
static void check_sort(GRand *random, guint count, guint64 mask)
{
    g_autoptr(GArray) ours = hl_array_new(Element);
    for (guint i = 0; i < count; i++) {
        guint64 high = g_rand_int(random);
        hl_push(ours, Element, (high << 32 | g_rand_int(random)) & mask, i);
    }
    g_autoptr(GArray) theirs = g_array_append_vals(hl_array_new(Element), ours->data, count);
    hl_array_sort(ours, NULL);
    g_array_sort(theirs, hl_compare_keys);
    assert_memory_equal(ours->data, theirs->data, count * sizeof(Element));
}

static void sorts_by_key_and_keeps_the_order_of_equal_keys(void **state)
{
    static const guint counts[] = {1, 2, 32, 33, 100, 20000};
    static const guint64 masks[] = {0, 1, 0xff0, 0x8000000000ffffff, 0x8000010000200003, G_MAXUINT64};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint i = 0; i < G_N_ELEMENTS(counts); i++)
        for (guint j = 0; j < G_N_ELEMENTS(masks); j++)
            check_sort(random, counts[i], masks[j]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorts_by_key_and_keeps_the_order_of_equal_keys)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
