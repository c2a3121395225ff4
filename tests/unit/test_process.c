/* Address spaces against a plain array of pages, and the size of rings. */
#include "process/machine.h"
#include "record/perf/ring.h"
#include "unit.h"

#define PAGES 64

static HlModule *open_opaque(guint32 pid, const HlMapping *mapping, gpointer context)
{
    return hl_module_new_opaque(mapping->path, NULL, context);
}

static void a_mapping_replaces_what_it_overlaps(void **state)
{
    static const char *const paths[] = {"/a", "/b", "/c"};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(HlProfile) profile = hl_profile_new("cpu");
    g_autoptr(HlMachine) machine = hl_machine_new(profile, open_opaque, NULL);
    HlMapping pages[PAGES] = {0};
    for (guint32 round = 0, pid = 1; round < 500; round++) {
        guint64 start = (guint64)g_rand_int_range(random, 0, PAGES);
        guint64 length = (guint64)g_rand_int_range(random, 1, 12);
        HlMapping mapping = {{start, MIN(start + length, PAGES)}, round, paths[round % 3]};
        hl_machine_map(machine, pid, &mapping);
        for (guint64 page = start; page < mapping.range.end; page++)
            pages[page] = mapping;
        if (round % 50 == 0) {
            hl_machine_fork(machine, pid, pid, pid + 1, pid + 1);
            hl_machine_exit(machine, pid, pid);
            pid++;
        }
        for (guint64 page = 0; page < PAGES; page++) {
            guint32 id = hl_machine_locate(machine, pid, page);
            const HlLocation *location = hl_at(profile->locations, HlLocation, id);
            assert_int_equal(location->module == HL_NO_ID, pages[page].path == NULL);
            if (pages[page].path) {
                assert_string_equal(((const HlModule *)profile->modules->pdata[location->module])->path,
                                    pages[page].path);
                assert_int_equal(location->address, page - pages[page].range.start + pages[page].offset);
            }
        }
    }
}

static void rings_keep_to_their_budget(void **state)
{
    assert_int_equal(hl_ring_size(2), 4 << 20);
    for (guint cores = 1; cores <= 256; cores++)
        assert_in_range(hl_ring_size(cores) * cores, 4 << 20, 64 << 20);
    assert_int_equal(hl_ring_size(1024), 256 << 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_mapping_replaces_what_it_overlaps),
                                       cmocka_unit_test(rings_keep_to_their_budget)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
