/* The readers of what .NET writes: names, compressed numbers and traces of events. */
#include "module/clr/metadata.h"
#include "module/clr/names.h"
#include "module/clr/nettrace.h"
#include "unit.h"

#include <unistd.h>

#define TRIALS 200

/* The first column is from the runtimes' own logs. */
static void methods_get_the_names_that_people_wrote(void **state)
{
    static const char *const cases[][4] = {
        {"instance bool [App] Demo.Shapes+<Walk>d__5::MoveNext()[OptimizedTier1]", "Demo.Shapes.Walk", "()"},
        {"Demo.Shapes/<Fetch>d__4:MoveNext ()", "Demo.Shapes.Fetch", "()"},
        {"Demo.Shapes/<Walk>d__5:System.Collections.Generic.IEnumerator<System.Int64>.get_Current ()",
         "Demo.Shapes.Walk", "()"},
        {"Demo.Shapes:<Host>g__Local|6_0 (long,Demo.Shapes/<>c__DisplayClass6_0&)", "Demo.Shapes.Host.Local",
         "(long)"},
        {"instance void [App] Demo.Shapes+<>c+<<Host>b__6_1>d::MoveNext()[QuickJitted]", "Demo.Shapes.Host",
         "()", "lambda"},
        {"Demo.Shapes/<>c:<Host>b__6_1 (long)", "Demo.Shapes.Host", "(long)", "lambda"},
        {"instance void [App] Program+<<Main>$>d__0::MoveNext()[QuickJitted]", "Program.Main", "()"},
        {"int32 [App] Program::<<Main>$>g__Twice|0_0(int32)[QuickJitted]", "Program.Main.Twice", "(int)"},
        {"instance int64 [App] Demo.Cell`1[System.Int32]::Churn(int64,class "
         "[System.Private.CoreLib]System.Collections.Generic.List`1<!!0>,!0[])[OptimizedTier1]",
         "Demo.Cell<int>.Churn", "(long, List<U>, int[])"},
        {"Demo.Cell`1<int>:Churn<double> (long,System.Collections.Generic.List`1<double>,int[])",
         "Demo.Cell<int>.Churn<double>", "(long, List<double>, int[])"},
        {"instance void [System.Private.CoreLib] System.MulticastDelegate::CtorOpened(object,native "
         "int,bool&)[PreJIT]",
         "System.MulticastDelegate.CtorOpened", "(object, nint, ref bool)"},
        {"instance void [Lib] Builder`1+Box`1[System.Int64,Demo.Shapes+<Fetch>d__4]::.ctor()[QuickJitted]",
         "Builder<long>.Box<Shapes.Fetch{state machine}>..ctor", "()"},
        {"(wrapper managed-to-native) System.Threading.Thread:SleepInternal (int)",
         "System.Threading.Thread.SleepInternal", "(int)"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(HlManagedName) name = hl_managed_name_parse(cases[i][0]);
        assert_string_equal(name.instance, cases[i][1]);
        assert_string_equal(name.parameters, cases[i][2]);
        assert_int_equal(name.is_lambda, cases[i][3] != NULL);
        assert_null(strchr(name.name, '<'));
    }
}

/* Appends one type in .NET's spelling and in C#'s. */
static void make_type(GRand *random, guint depth, GString *theirs, GString *ours)
{
    static const char *const plain[][2] = {{"System.Int32", "int"},
                                           {"System.String", "string"},
                                           {"Shop.Order", "Order"},
                                           {"Shop.Cart+Line", "Cart.Line"}};
    gint32 arguments = depth < 3 ? g_rand_int_range(random, 0, 3) : 0;
    const char *const *name = plain[g_rand_int_range(random, 0, G_N_ELEMENTS(plain))];
    if (arguments == 0) {
        g_string_append(theirs, name[0]);
        g_string_append(ours, name[1]);
    } else {
        g_string_append_printf(theirs, "Some.Table`%d+Entry[", arguments);
        g_string_append(ours, "Table<");
        for (gint32 i = 0; i < arguments; i++) {
            g_string_append(theirs, i > 0 ? "," : "");
            g_string_append(ours, i > 0 ? ", " : "");
            make_type(random, depth + 1, theirs, ours);
        }
        g_string_append(theirs, "]");
        g_string_append(ours, ">.Entry");
    }
    const char *rank = (const char *[]){"", "", "[]", "[,]"}[g_rand_int_range(random, 0, 4)];
    g_string_append(theirs, rank);
    g_string_append(ours, rank);
}

static void any_type_is_spelled_as_in_csharp_and_any_text_gives_a_name(void **state)
{
    static const char marks[] = "<>[]()+/`:!&, .d0";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint trial = 0; trial < 10 * TRIALS; trial++) {
        g_autoptr(GString) theirs = g_string_new(NULL);
        g_autoptr(GString) ours = g_string_new(NULL);
        make_type(random, 0, theirs, ours);
        g_autofree char *spelled = hl_managed_type_name(theirs->str);
        assert_string_equal(spelled, ours->str);

        g_autofree char *method = g_strdup_printf("void [A] %s::<F>b__0(%s)", theirs->str, theirs->str);
        for (guint i = 0; i < 4; i++)
            method[g_rand_int_range(random, 0, (gint32)strlen(method))] =
                marks[g_rand_int_range(random, 0, sizeof marks - 1)];
        g_auto(HlManagedName) name = hl_managed_name_parse(method);
        assert_true(*name.name != '\0' && *name.signature == '(');
    }
}

/* The examples of ECMA-335, II.23.2. */
static void compressed_numbers_are_read_as_the_standard_shows(void **state)
{
    static const char plain[] = "\x03\x7f\x80\x80\xae\x57\xbf\xff\xc0\x00\x40\x00\xdf\xff\xff\xff";
    static const guint32 plain_values[] = {0x03, 0x7f, 0x80, 0x2e57, 0x3fff, 0x4000, 0x1fffffff};
    HlCursor blob = hl_cursor(plain, sizeof plain - 1);
    for (guint i = 0; i < G_N_ELEMENTS(plain_values); i++)
        assert_int_equal(hl_metadata_take_unsigned(&blob), plain_values[i]);

    static const char with_sign[] =
        "\x06\x7b\x80\x80\x01\xc0\x00\x40\x00\x80\x01\xdf\xff\xff\xfe\xc0\x00\x00\x01";
    static const gint32 signed_values[] = {3, -3, 64, -64, 8192, -8192, 268435455, -268435456};
    blob = hl_cursor(with_sign, sizeof with_sign - 1);
    for (guint i = 0; i < G_N_ELEMENTS(signed_values); i++)
        assert_int_equal(hl_metadata_take_signed(&blob), signed_values[i]);
}

static void put(GByteArray *out, guint64 number, guint size)
{
    g_byte_array_append(out, (const guint8 *)&number, size);
}

static void put_text(GByteArray *out, const char *text, guint character_size)
{
    for (; *text; text++)
        put(out, (guchar)*text, character_size);
}

/* Takes `contents`. */
static void put_object(GByteArray *file, const char *type, GByteArray *contents)
{
    put_text(file, "\5\5\1", 1);
    put(file, 0, 8);
    put(file, strlen(type), 4);
    put_text(file, type, 1);
    put(file, 6, 1);
    if (strcmp(type, "Trace") != 0) {
        put(file, contents->len, 4);
        put(file, 0, -file->len % 4);
    }
    g_byte_array_append(file, contents->data, contents->len);
    put(file, 6, 1);
    g_byte_array_unref(contents);
}

static GByteArray *new_block(void)
{
    GByteArray *block = g_byte_array_new();
    put(block, 4, 2); /* the size of its header */
    put(block, 1, 2); /* events have short headers */
    return block;
}

/* A trace with one kind of event, which has the number 1. */
static GByteArray *new_trace(void)
{
    GByteArray *file = g_byte_array_new();
    put_text(file, "Nettrace", 1);
    put(file, 20, 4);
    put_text(file, "!FastSerialization.1", 1);
    const guint64 description[] = {0, 0, 0, 1000000000, 8, 0};
    put_object(file, "Trace",
               g_byte_array_append(g_byte_array_new(), (const guint8 *)description, sizeof description));
    static const char provider[] = "Microsoft-Windows-DotNETRuntime";
    GByteArray *kinds = new_block();
    put(kinds, 0x80, 2);
    put(kinds, 22 + 2 * sizeof provider, 1);
    put(kinds, 1, 4);
    put_text(kinds, provider, 2);
    put(kinds, 0, 2);
    put(kinds, 10, 4);
    put(kinds, 0, 8);
    put(kinds, 0, 6);
    put_object(file, "MetadataBlock", kinds);
    return file;
}

static void note_payload(gpointer payloads, const HlClrEvent *event)
{
    assert_int_equal(event->id, 10);
    g_byte_array_append(payloads, event->payload.bytes, (guint)event->payload.size);
}

/* Each block has one event of one thread, whose payload is its sequence number. Some numbers are left out. */
static void a_trace_reads_the_same_however_it_arrives_and_counts_what_is_lost(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (guint trial = 0; trial < TRIALS; trial++) {
        g_autoptr(GByteArray) file = new_trace();
        g_autoptr(GByteArray) expected = g_byte_array_new();
        guint8 number = 0;
        while (expected->len < 20) {
            number += (guint8)g_rand_int_range(random, 1, 4);
            const guint8 event[] = {0x83, 1, number - 1, 7, 0, 1, 1, number};
            put_object(file, "EventBlock", g_byte_array_append(new_block(), event, sizeof event));
            put(expected, number, 1);
        }
        put(file, 1, 1);

        g_autofree char *path = NULL;
        int fd = g_file_open_tmp("hotloupe-test-XXXXXX", &path, NULL);
        g_autoptr(GByteArray) payloads = g_byte_array_new();
        g_autoptr(HlNettrace) trace = hl_nettrace_new(path, note_payload, payloads);
        for (guint at = 0; at < file->len;) {
            assert_int_equal(hl_nettrace_read(trace), HL_NETTRACE_GROWING);
            guint wanted = (guint)g_rand_int_range(random, 1, 90);
            at += (guint)write(fd, file->data + at, MIN(wanted, file->len - at));
        }
        assert_int_equal(hl_nettrace_read(trace), HL_NETTRACE_WHOLE);
        assert_int_equal(payloads->len, expected->len);
        assert_memory_equal(payloads->data, expected->data, expected->len);
        assert_int_equal(hl_nettrace_lost(trace), number - expected->len);
        close(fd);
        unlink(path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(methods_get_the_names_that_people_wrote),
        cmocka_unit_test(any_type_is_spelled_as_in_csharp_and_any_text_gives_a_name),
        cmocka_unit_test(compressed_numbers_are_read_as_the_standard_shows),
        cmocka_unit_test(a_trace_reads_the_same_however_it_arrives_and_counts_what_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
