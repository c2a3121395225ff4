/* The byte cursor, and the blobs of a recording. */
#include "base/compressed.h"
#include "store/blob.h"
#include "unit.h"

static void reads_the_examples_of_the_dwarf_standard(void **state)
{
    HlCursor cursor = hl_cursor("\xb9\x64\xff\x7e\x80\x7f\x01\x02", 8);
    assert_int_equal(hl_cursor_uleb(&cursor), 12857);
    assert_int_equal(hl_cursor_sleb(&cursor), -129);
    assert_int_equal(hl_cursor_sleb(&cursor), -128);
    cursor.big_endian = true;
    assert_int_equal(hl_cursor_u16(&cursor), 0x0102);
    assert_false(cursor.failed);
}

static void failure_is_sticky(void **state)
{
    HlCursor cursor = hl_cursor("abc", 3);
    assert_string_equal(hl_cursor_string(&cursor), "");
    hl_cursor_seek(&cursor, 0);
    assert_int_equal(hl_cursor_u8(&cursor), 0);
    assert_true(cursor.failed);
    assert_true(hl_cursor_slice(&cursor, 0).failed);
}

static guint64 any_number(GRand *random)
{
    guint64 high = g_rand_int(random);
    guint64 number = high << 32 | g_rand_int(random);
    return number >> g_rand_int_range(random, 0, 64);
}

static void blobs_give_back_what_was_packed(void **state)
{
    static const char *const strings[] = {NULL, "", "a", "\xff\n"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(HlPacker) packer = hl_packer_new();
    for (guint i = 0; i < 5000; i++) {
        guint64 number = any_number(random);
        hl_pack_number(packer, number);
        hl_pack_signed(packer, (gint64)(i % 2 ? number : ~number));
        hl_pack_value(packer, (double)number / (i % 3 + 1));
        hl_pack_string(packer, strings[number % 4]);
    }
    g_autoptr(GBytes) blob = hl_packer_finish(packer);
    g_autoptr(HlUnpacker) unpacker = hl_unpacker_new(hl_decompress(blob, G_MAXINT, NULL, NULL));
    g_rand_set_seed(random, 2);
    for (guint i = 0; i < 5000; i++) {
        guint64 number = any_number(random);
        assert_int_equal(hl_cursor_uleb(&unpacker->cursor), number);
        assert_int_equal(hl_unpack_signed(unpacker), i % 2 ? number : ~number);
        assert_true(hl_unpack_value(unpacker) == (double)number / (i % 3 + 1));
        assert_int_equal(g_strcmp0(hl_unpack_string(unpacker), strings[number % 4]), 0);
    }
    assert_false(unpacker->cursor.failed);
    assert_int_equal(hl_cursor_left(&unpacker->cursor), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(reads_the_examples_of_the_dwarf_standard),
                                       cmocka_unit_test(failure_is_sticky),
                                       cmocka_unit_test(blobs_give_back_what_was_packed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
