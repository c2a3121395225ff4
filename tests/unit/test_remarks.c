/* The reader of compilers' remarks, on seeded random messages. tests/e2e/test_explain.py gives it real ones.
 */
#include "base/arrays.h"
#include "explain/remarks.h"
#include "unit.h"

#define ROUNDS 200
#define LAST_LINE 8 /* few, so that remarks often share a line */

#define ANY(random, choices) ((choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))])

/* A file as a compiler spells it, and as debug info does. No spelling fits another row's path. */
static const struct {
    const char *spelled;
    const char *path;
} files[] = {
    {"lib.rs", "/app/lib.rs"},
    {"./src/mylib.rs", "/app/src/mylib.rs"},
    {"../my files/größe.c", "/my files/größe.c"},
    {"/app/10:30/sum.c", "/app/10:30/sum.c"},
    {"/app/note: old/sum.c", "/app/note: old/sum.c"},
    {"/usr/lib/gcc/../../include/vector", "/usr/include/vector"},
};

static const struct {
    HlRemarkPass pass;
    const char *text;
} texts[] = {
    {HL_REMARK_VECTORISER, "loop not vectorized: could not determine number of loop iterations"},
    {HL_REMARK_VECTORISER, "not vectorized: relevant stmt not supported: _4 = a[i_1] / 3;"},
    {HL_REMARK_VECTORISER, "statement clobbers memory: puts (\"a.c:1:2: hello\");"},
    {HL_REMARK_VECTORISER, "statement clobbers memory: printf (\"%s: missed: %d\", _1, _2);"},
    {HL_REMARK_VECTORISER, "statement clobbers memory: puts (\"a.c:1:2: remark: hello\");"},
    {HL_REMARK_INLINER, "'f' not inlined into 'g' because too costly to inline (cost=300, threshold=225)"},
    {HL_REMARK_INLINER, "not inlinable: g/1 -> f/0, function body not available"},
};

static const char *const other_messages[] = {
    "",
    "   Compiling sums v0.1.0 (/app)",
    "lib.rs:3:5: warning: unused variable 'x' [-Wunused-variable]",
    "lib.rs:3:5: note: vectorized 0 loops in function.",
    "lib.rs:3:5: warning: the text \"lib.rs:3:5: missed: it\" is too long",
    "    3 |     puts(\"value: remark: none\");",
    "remark: <unknown>:0:0: loop not vectorized",
    "remark: lib.rs:4294967297:1: loop not vectorized",
    "remark: lib.rs:3:5: loop not remark: lib.rs:4:1: vectorized",
};

typedef struct {
    guint file;
    guint text;
    guint32 line;
} Written;

static void write_remark(GString *messages, GRand *random, Written remark)
{
    const char *file = files[remark.file].spelled;
    const char *text = texts[remark.text].text;
    g_autofree char *place = g_strdup_printf("%s:%u:%d", file, remark.line, g_rand_int_range(random, 0, 200));
    /* Only GCC quotes the program's statements. */
    int compiler = strchr(text, '"') ? 0 : g_rand_int_range(random, 0, 3);
    if (compiler == 0)
        g_string_append_printf(messages, "%s: missed:   %s\n", place, text);
    else if (compiler == 1)
        g_string_append_printf(messages, "%s: remark: %s [-Rpass-missed=inline]\n", place, text);
    else
        g_string_append_printf(messages, "remark: %s: %s\n", place, text);
}

static GString *write_messages(GRand *random, GArray *written)
{
    GString *messages = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 0, 60); count > 0; count--) {
        Written remark = {(guint)g_rand_int_range(random, 0, G_N_ELEMENTS(files)),
                          (guint)g_rand_int_range(random, 0, G_N_ELEMENTS(texts)),
                          (guint32)g_rand_int_range(random, 1, LAST_LINE + 1)};
        g_array_append_val(written, remark);
        write_remark(messages, random, remark);
        g_string_append_printf(messages, "%s\n", ANY(random, other_messages));
    }
    return messages;
}

static GPtrArray *find_all(const HlRemarks *remarks)
{
    GPtrArray *found = g_ptr_array_new();
    for (guint file = 0; file < G_N_ELEMENTS(files); file++) {
        for (guint32 line = 1; line <= LAST_LINE; line++) {
            hl_remarks_find(remarks, HL_REMARK_VECTORISER, files[file].path, line, found);
            hl_remarks_find(remarks, HL_REMARK_INLINER, files[file].path, line, found);
        }
    }
    return found;
}

static guint times_written(GArray *written, const Written *remark)
{
    guint times = 0;
    for (guint i = 0; i < written->len; i++)
        times += memcmp(hl_at(written, Written, i), remark, sizeof *remark) == 0;
    return times;
}

static guint times_found(const HlRemarks *remarks, const Written *remark)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    hl_remarks_find(remarks, texts[remark->text].pass, files[remark->file].path, remark->line, found);
    guint times = 0;
    for (guint i = 0; i < found->len; i++)
        times += strcmp(((const HlRemark *)found->pdata[i])->text, texts[remark->text].text) == 0;
    return times;
}

static void assert_holds_exactly(const HlRemarks *remarks, GArray *written)
{
    for (guint i = 0; i < written->len; i++) {
        const Written *remark = hl_at(written, Written, i);
        assert_int_equal(times_found(remarks, remark), times_written(written, remark));
    }
    g_autoptr(GPtrArray) all = find_all(remarks);
    assert_int_equal(all->len, written->len);
}

static void each_remark_is_found_at_its_line_also_after_it_was_kept(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint round = 0; round < ROUNDS; round++) {
        g_autoptr(GArray) written = hl_array_new(Written);
        g_autoptr(GString) messages = write_messages(random, written);
        g_autoptr(HlRemarks) remarks = hl_remarks_parse(messages->str);
        assert_holds_exactly(remarks, written);

        g_autoptr(GPtrArray) all = find_all(remarks);
        g_autoptr(GString) kept = hl_remarks_print(all);
        g_autoptr(HlRemarks) read_again = hl_remarks_parse(kept->str);
        assert_holds_exactly(read_again, written);
    }
}

/* Overwrites bytes, and moves pieces as threads do that print at the same time. */
static void damage(GString *messages, GRand *random)
{
    for (guint count = 0; count < 40 && messages->len > 0; count++) {
        gint32 length = (gint32)messages->len;
        const char *start = messages->str + g_rand_int_range(random, 0, length);
        g_autofree char *piece = g_strndup(start, (gsize)g_rand_int_range(random, 1, 30));
        g_string_insert(messages, g_rand_int_range(random, 0, length), piece);
        messages->str[g_rand_int_range(random, 0, length)] = (char)g_rand_int_range(random, 1, 256);
    }
    g_string_truncate(messages, (gsize)g_rand_int_range(random, 0, (gint32)messages->len + 1));
}

static void damaged_messages_do_not_hide_the_next_remark(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (guint round = 0; round < ROUNDS; round++) {
        g_autoptr(GArray) written = hl_array_new(Written);
        g_autoptr(GString) messages = write_messages(random, written);
        damage(messages, random);
        g_string_append_c(messages, '\n');
        Written last = {.line = 1000000};
        write_remark(messages, random, last);
        g_autoptr(HlRemarks) remarks = hl_remarks_parse(messages->str);
        assert_int_equal(times_found(remarks, &last), 1);

        g_autoptr(GPtrArray) all = find_all(remarks);
        for (guint i = 0; i < all->len; i++)
            assert_non_null(strstr(messages->str, ((const HlRemark *)all->pdata[i])->text));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_remark_is_found_at_its_line_also_after_it_was_kept),
        cmocka_unit_test(damaged_messages_do_not_hide_the_next_remark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
