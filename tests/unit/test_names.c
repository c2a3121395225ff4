/* Names from symbols, and the matching of patterns against them. */
#include "base/spelling.h"
#include "module/itanium/outline.h"
#include "module/name_parts.h"
#include "module/names.h"
#include "module/pattern.h"
#include "unit.h"

static void symbols_give_the_names_that_people_wrote(void **state)
{
    static const char *const cases[][3] = {
        {"parse.isra.0.cold", "parse"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"_ZN4demo3mix17h0123456789abcdefE.llvm.123", "demo::mix"},
        {"_RNvCs1234_4demo3mix", "demo::mix"},
        {"_ZN5alloc3vec16Vec$LT$T$C$A$GT$4push17h0123456789abcdefE", "alloc::vec::Vec::push"},
        {"_ZN4core3num21_$LT$impl$u20$u64$GT$12wrapping_mul17h0123456789abcdefE", "u64::wrapping_mul"},
        {"_ZN4demo4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", "demo::main::{closure:7}"},
        {"_RNCNvCs1234_4demo4main0B3_", "demo::main::{closure:7}"},
        {"_ZN2ns1fEic", "ns::f", "(int, char)"},
        {"_ZNK1AltERKS_", "A::operator<", "(A const&) const"},
        {"_ZplI1AIiEES0_IT_ES3_S0_IS3_E", "operator+", "(_, _)"},
        {"_ZlsIiE1AIT_ES2_i", "operator<<", "(_, _)"},
        {"_ZN1AclEv", "A::operator()", "()"},
        {"_ZN12_GLOBAL__N_14workEv", "work", "()"},
        {"_ZSt3maxIiERKT_S2_S2_", "std::max", "(_, _)"},
        {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back", "(_)"},
        {"_Z4nameB5cxx11v", "name", "()"},
        {"_ZZ4mainENKUliE_clEi", "main::{closure:7}"},
        {"_ZZ4mainENK3$_0clEi", "main::{closure:7}"},
        {"solve._omp_fn.0", "solve"},
        {"_Z4taskv.resume", "task", "()"},
        {"_Z4taskPZ4taskvE14_Z4taskv.Frame.actor.cold", "task", "()"},
        {"_Z5plainP15_Z5plainm.Frame.destroy", "plain", "(unsigned long)"},
        {"_ZN3net6spacedEPNS_22_ZN3net6spacedEm.FrameE.actor.cold", "net::spaced", "(unsigned long)"},
        {"_ZN6Server8constantEPNS_28_ZNK6Server8constantEm.FrameE.destroy", "Server::constant",
         "(unsigned long) const"},
        {"main.resume", "main.resume"},
        {"_ZN3app4concITkSt8integrallEET_S1_", "app::conc", "(_)"},
        {"_ZZN3app3reqIlQgtstT_Li2EEES1_S1_ENKUlvE_clEv", "app::req::{closure:7}"},
    };
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        HlFunction function = {.line = 7};
        hl_name_from_symbol(&function, cases[i][0], strings);
        assert_string_equal(function.name, cases[i][1]);
        assert_string_equal(function.signature ? function.signature : "", cases[i][2] ? cases[i][2] : "");
    }
}

static void both_spellings_of_a_trait_method_agree(void **state)
{
    static const char *const spellings[] = {"a::<impl b::Trait<T> for c::Type<[u8; 32]>>::run",
                                            "<c::Type<fn() -> u8> as b::Trait>::run::<i32>"};
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    for (guint i = 0; i < G_N_ELEMENTS(spellings); i++) {
        HlFunction function = {.language = HL_LANGUAGE_RUST};
        hl_name_from_text(&function, spellings[i], strings);
        g_autofree char *label = hl_name_shorten(function.name);
        assert_string_equal(function.name, "<c::Type as b::Trait>::run");
        assert_string_equal(label, "<Type as Trait>::run");
    }
}

static guint score(const char *text, const char *name, const char *instance, HlOrigin origin)
{
    g_autoptr(HlPattern) pattern = hl_pattern_new(text);
    return hl_pattern_score(pattern, &(HlFunction){name, instance ? instance : name, .origin = origin});
}

static void closer_matches_score_higher(void **state)
{
    assert_true(score("add", "add", NULL, HL_ORIGIN_OWN) > score("add", "demo::add", NULL, HL_ORIGIN_OWN));
    assert_true(score("add", "demo::add", NULL, HL_ORIGIN_OWN) >
                score("add", "core::ptr::add", NULL, HL_ORIGIN_TOOLCHAIN));
    assert_true(score("add", "core::ptr::add", NULL, HL_ORIGIN_TOOLCHAIN) >
                score("add", "demo::padding", NULL, HL_ORIGIN_OWN));
    assert_true(score("add", "demo::padding", NULL, HL_ORIGIN_OWN) > 0);
    assert_true(score("demo::add::h0123456789abcdef", "demo::add", NULL, HL_ORIGIN_OWN) > 0);
    assert_true(score("Type::run", "<c::Type as b::Trait>::run", NULL, HL_ORIGIN_OWN) > 0);
    assert_true(score("<Type as Trait>::run", "<c::Type as b::Trait>::run", NULL, HL_ORIGIN_OWN) > 0);
    assert_true(score("sum::<u32>", "demo::sum", "demo::sum<u32>", HL_ORIGIN_OWN) > 0);
    assert_int_equal(score("sum::<u32>", "demo::sum", "demo::sum<u64>", HL_ORIGIN_OWN), 0);
    assert_true(score("f(int,char)", "ns::f", "ns::f(int, char)", HL_ORIGIN_OWN) > 0);
    assert_int_equal(score("f(int)", "ns::f", "ns::f(int, char)", HL_ORIGIN_OWN), 0);
}

/* Whatever the text, it gives a name, and a pattern can be made of it. */
static void any_text_gets_a_name(void **state)
{
    static const char *const pieces[] = {
        "<",     ">",     "(", ")",        "[",  "]",           "{",       "}",  "::", ":", " as ",
        "impl ", " for ", "a", "operator", "->", "{{closure}}", "{lambda", "$_", ",",  " ", "\xff"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint round = 0; round < 20000; round++) {
        g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
        g_autoptr(GString) text = g_string_new(NULL);
        for (int count = g_rand_int_range(random, 1, 10); count > 0; count--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        HlFunction function = {.language = round % 2 ? HL_LANGUAGE_RUST : HL_LANGUAGE_CXX};
        hl_name_from_text(&function, text->str, strings);
        g_autofree char *label = hl_name_shorten(function.name);
        assert_in_range(strlen(label), 1, strlen(function.name));
        score(text->str, function.name, function.instance, HL_ORIGIN_OWN);
    }
}

/* Changed or truncated anywhere, or nested without end, a symbol gets a short outline or none. */
static void any_symbol_gets_a_bounded_outline(void **state)
{
    static const char whole[] = "_ZZN3app3BoxIlE3getITnNSt9enable_ifIXsr3stdE13is_integral_vIT_EEiE4typeELi0E"
                                "TkSt8integrallQrQT__XplfL0p_Li1EEEEDTclfp_EEPFvRA3_iEENKUlvE0_clEv";
    g_autofree char *outline = hl_itanium_outline(whole);
    assert_non_null(outline);
    assert_string_equal(outline, "app::Box<...>::get<...>(_)::{lambda(...)#2}::operator()() const");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint round = 0; round < 50000; round++) {
        g_autofree char *symbol = g_strndup(whole, (gsize)g_rand_int_range(random, 3, sizeof whole));
        for (guint changes = round % 4; changes > 0; changes--)
            symbol[g_rand_int_range(random, 2, (gint32)strlen(symbol))] =
                whole[g_rand_int_range(random, 0, sizeof whole - 1)];
        g_autofree char *text = hl_itanium_outline(symbol);
        assert_true(!text || strlen(text) < 10 * sizeof whole);
    }
    static const char *const openers[] = {"J", "1aI", "XL", "Z", "Tt", "Dp", "Xng", "NUl", "XL_Z1fI"};
    for (guint i = 0; i < G_N_ELEMENTS(openers); i++) {
        g_autoptr(GString) deep = g_string_new("_Z1fI");
        while (deep->len < 1000000)
            g_string_append(deep, openers[i]);
        assert_null(hl_itanium_outline(deep->str));
    }
}

static char *random_text(GRand *random, const char *const *parts, int count)
{
    GString *text = g_string_new(NULL);
    for (int length = g_rand_int_range(random, 0, 6); length > 0; length--)
        g_string_append(text, parts[g_rand_int_range(random, 0, count)]);
    return g_string_free(text, FALSE);
}

static void wildcards_match_as_in_glib(void **state)
{
    static const char *const parts[] = {"a", "b", "é", "*", "?"};
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    guint matches = 0;
    for (guint i = 0; i < 20000; i++) {
        g_autofree char *pattern = random_text(random, parts, 5);
        g_autofree char *name = random_text(random, parts, 3);
        gboolean expected = g_pattern_match_simple(pattern, name);
        assert_int_equal(hl_wildcard_matches(pattern, name), expected);
        matches += expected != FALSE;
    }
    assert_true(matches > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(wildcards_match_as_in_glib),
                                       cmocka_unit_test(symbols_give_the_names_that_people_wrote),
                                       cmocka_unit_test(both_spellings_of_a_trait_method_agree),
                                       cmocka_unit_test(closer_matches_score_higher),
                                       cmocka_unit_test(any_text_gets_a_name),
                                       cmocka_unit_test(any_symbol_gets_a_bounded_outline)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
