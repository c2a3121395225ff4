/* Which of a project's products the user means. Neither build system says what a program is for, so that is
 * told from what its source includes, and from its name. */
#include "base/files.h"
#include "module/source.h"
#include "target/native/private.h"

typedef enum { ROLE_TEST, ROLE_EXAMPLE, ROLE_BENCHMARK, ROLE_MAIN } Role;

#define LINES_OF_INCLUDES 100

static Role role_by_includes(const char *path)
{
    static const struct {
        const char *header;
        Role role;
    } headers[] = {{"benchmark/benchmark.h", ROLE_BENCHMARK},
                   {"hotloupe.h", ROLE_BENCHMARK},
                   {"gtest/", ROLE_TEST},
                   {"gmock/", ROLE_TEST},
                   {"catch2/", ROLE_TEST},
                   {"doctest", ROLE_TEST},
                   {"boost/test/", ROLE_TEST}};
    g_autoptr(HlSource) source = hl_source_read(path);
    const char *line;
    for (guint number = 1; number <= LINES_OF_INCLUDES && (line = hl_source_line(source, number)); number++)
        for (guint i = 0; strstr(line, "include") && i < G_N_ELEMENTS(headers); i++)
            if (strstr(line, headers[i].header))
                return headers[i].role;
    return ROLE_MAIN;
}

static gboolean has_word(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static Role role_of(const HlProduct *product, const char *root)
{
    if (product->kind != HL_PRODUCT_PROGRAM)
        return ROLE_MAIN;
    gboolean is_test = has_word("(^|[^a-z])tests?($|[^a-z])", product->name);
    gboolean are_tests = product->sources[0] != NULL;
    gboolean are_examples = are_tests;
    for (char **source = product->sources; *source; source++) {
        Role role = role_by_includes(*source);
        if (role != ROLE_MAIN)
            return role;
        const char *inside = hl_path_is_under(*source, root) ? *source + strlen(root) : "";
        are_tests &= has_word("/(tests?|testing|fuzz)/", inside);
        are_examples &= has_word("/(examples?|samples?|demos?)/", inside);
    }
    return is_test || are_tests ? ROLE_TEST : are_examples ? ROLE_EXAMPLE : ROLE_MAIN;
}

/* --bin, --bench, --example and --test all choose by name. */
static const char *named_product(const HlBuildOptions *options)
{
    for (guint kind = 0; kind < HL_CARGO_KINDS; kind++)
        if (options->named[kind])
            return options->named[kind];
    return NULL;
}

static gboolean names_any_role(const HlBuildOptions *options)
{
    for (guint kind = 0; kind < HL_CARGO_KINDS; kind++)
        if (options->every[kind])
            return TRUE;
    return FALSE;
}

/* Of the products, only those of the highest rank are meant, and none of rank 0. */
static guint rank(const HlTargetRequest *request, const HlProduct *product, Role role)
{
    static const HlCargoKind kinds[] = {[ROLE_TEST] = HL_CARGO_TEST,
                                        [ROLE_EXAMPLE] = HL_CARGO_EXAMPLE,
                                        [ROLE_BENCHMARK] = HL_CARGO_BENCH,
                                        [ROLE_MAIN] = HL_CARGO_BIN};
    const char *named = named_product(&request->build);
    gboolean is_program = product->kind == HL_PRODUCT_PROGRAM;
    gboolean lists = request->purpose == HL_PURPOSE_LIST;
    if (!is_program && !lists)
        return 0;
    /* A program's functions may lie in the project's shared libraries. */
    if (named)
        return strcmp(product->name, named) == 0 ||
               (product->kind == HL_PRODUCT_SHARED && !product->is_foreign);
    if (product->is_foreign)
        return 0;
    if (names_any_role(&request->build))
        return request->build.every[is_program ? kinds[role] : HL_CARGO_LIB] != 0;
    if (lists)
        return 1;
    return role == ROLE_BENCHMARK && request->purpose == HL_PURPOSE_BENCH ? ROLE_MAIN + 2 : role + 1;
}

static void add_unit(HlTarget *target, const HlProduct *product, Role role)
{
    gboolean is_program = product->kind == HL_PRODUCT_PROGRAM;
    /* Products may share their source files, so each is known by its name. */
    hl_push(target->units, HlUnit, g_strdup_printf("--bin %s", product->name),
            g_build_filename(target->root, product->name, NULL), .is_library = !is_program,
            .is_extra = role != ROLE_MAIN && target->units->len > 0, .is_benchmark = role == ROLE_BENCHMARK,
            .files = product->sources, .detail = product);
}

static gboolean fail_to_select(const HlTarget *target, GArray *products, GError **error)
{
    const char *named = named_product(&target->request.build);
    gboolean lists = target->request.purpose == HL_PURPOSE_LIST;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < products->len; i++) {
        const HlProduct *product = hl_at(products, HlProduct, i);
        if (!product->is_foreign && (lists || product->kind == HL_PRODUCT_PROGRAM))
            g_string_append_printf(names, "\n  --bin %s", product->name);
    }
    if (names->len == 0)
        return hl_fail(
            error, HL_ERROR_FAILED,
            "%s builds no %s\nif an option turns one on, configure a build folder with that option once",
            hl_path_base(target->root), lists ? "code" : "program");
    return hl_fail(error, HL_ERROR_FAILED, "%s has no such program%s%s; it has:%s",
                   hl_path_base(target->root), named ? " as " : "", named ? named : "", names->str);
}

gboolean hl_native_select(HlTarget *target, GArray *products, GError **error)
{
    const char *named = named_product(&target->request.build);
    g_autofree Role *roles = g_new0(Role, products->len);
    guint best = 1;
    gboolean has_named = FALSE;
    for (guint i = 0; i < products->len; i++) {
        const HlProduct *product = hl_at(products, HlProduct, i);
        roles[i] = role_of(product, target->root);
        best = MAX(best, rank(&target->request, product, roles[i]));
        has_named |= g_strcmp0(product->name, named) == 0;
    }
    /* The main programs go first, then the libraries, and then the other programs. */
    for (guint pass = 0; pass <= HL_PRODUCT_KINDS && (has_named || !named); pass++) {
        for (guint i = 0; i < products->len; i++) {
            const HlProduct *product = hl_at(products, HlProduct, i);
            gboolean is_named = g_strcmp0(product->name, named) == 0;
            guint turn = is_named ? 0 : roles[i] == ROLE_MAIN ? product->kind : HL_PRODUCT_KINDS;
            if (turn == pass && rank(&target->request, product, roles[i]) == best)
                add_unit(target, product, roles[i]);
        }
    }
    return target->units->len > 0 || fail_to_select(target, products, error);
}
