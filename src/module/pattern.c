/* Matching of function names. */
#include "module/pattern.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/spelling.h"
#include "module/name_parts.h"
#include "module/names.h"
#include "module/spellings.h"

#define WORD_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"
#define MAX_SUGGESTIONS 5

typedef enum { NO_MATCH, SUBSTRING, SUFFIX, FULL } Closeness;

typedef struct {
    guint64 distance;
    const char *name;
} Suggestion;

static char *without_spaces(const char *text)
{
    GString *out = g_string_new(NULL);
    for (; *text; text++)
        if (*text != ' ')
            g_string_append_c(out, *text);
    return g_string_free(out, FALSE);
}

static gboolean has_word(const char *text, const char *word)
{
    return hl_name_has(text, (HlWord){word, TRUE});
}

static GStrv words_of(const char *text)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *at = text; *(at += strcspn(at, WORD_CHARACTERS)); at += strspn(at, WORD_CHARACTERS)) {
        g_autofree char *word = g_strndup(at, strspn(at, WORD_CHARACTERS));
        g_strv_builder_add(words, word);
    }
    return g_strv_builder_end(words);
}

static void parse_name(HlPattern *pattern)
{
    g_autofree char *text = g_strdup(pattern->text);
    char *hash = g_strrstr(text, "::h");
    if (hash && strlen(hash) == 19 && strspn(hash + 3, "0123456789abcdef") == 16)
        *hash = '\0';
    char *braces = strstr(text, "{{closure}}");
    if (braces)
        g_strlcpy(braces, "{closure}", strlen(braces) + 1);
    /* Names never hold these two inline namespaces. */
    static const char *const unspoken[] = {"::__cxx11::", "::__1::"};
    for (guint i = 0; i < G_N_ELEMENTS(unspoken); i++) {
        char *scope = strstr(text, unspoken[i]);
        const char *rest = scope ? scope + strlen(unspoken[i]) - strlen("::") : NULL;
        if (scope)
            memmove(scope, rest, strlen(rest) + 1);
    }
    const char *parameters = strstr(text, "operator()");
    parameters = strchr(parameters ? parameters + strlen("operator()") : text, '(');

    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    HlFunction function = {.language =
                               parameters || strstr(text, "operator") ? HL_LANGUAGE_CXX : HL_LANGUAGE_RUST};
    const char *closure = strstr(text, "{closure:");
    function.line = closure ? (guint32)g_ascii_strtoull(closure + strlen("{closure:"), NULL, 10) : 0;
    gboolean has_details = strpbrk(text, "<(") != NULL;
    if (has_details)
        hl_name_from_text(&function, text, strings);
    else
        hl_name_from_symbol(&function, text, strings);
    pattern->name = g_strdup(function.name);
    pattern->parameters = parameters ? without_spaces(parameters) : NULL;

    /* The module in which an impl is written is no part of a name. */
    const char *impl = g_strrstr(text, "<impl ");
    g_auto(GStrv) typed = words_of(!has_details || parameters ? "" : impl ? impl : text);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    for (char **word = typed; *word; word++)
        if (!has_word(pattern->name, *word) && strcmp(*word, "impl") != 0 && strcmp(*word, "for") != 0)
            g_strv_builder_add(arguments, *word);
    pattern->arguments = g_strv_builder_end(arguments);

    g_autofree char *owner = g_strndup(pattern->name, strcspn(pattern->name, "{"));
    g_auto(GStrv) words = words_of(owner);
    pattern->word = *words ? g_strdup(words[g_strv_length(words) - 1]) : NULL;
}

HlPattern *hl_pattern_new(const char *text)
{
    HlPattern *pattern = g_new0(HlPattern, 1);
    text = pattern->text = g_strstrip(g_strdup(text));
    const char *colon = strrchr(text, ':');
    guint64 line = 0;
    if (g_ascii_strncasecmp(text, "0x", 2) == 0 &&
        g_ascii_string_to_unsigned(text + 2, 16, 0, G_MAXUINT64, &pattern->address, NULL)) {
        pattern->kind = HL_PATTERN_ADDRESS;
    } else if (colon && colon > text && colon[-1] != ':' &&
               g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT32, &line, NULL)) {
        pattern->kind = HL_PATTERN_LINE;
        pattern->file = g_strndup(text, (gsize)(colon - text));
        pattern->line = (guint32)line;
    } else {
        parse_name(pattern);
    }
    return pattern;
}

void hl_pattern_free(HlPattern *pattern)
{
    g_free(pattern->text);
    g_free(pattern->name);
    g_free(pattern->parameters);
    g_strfreev(pattern->arguments);
    g_free(pattern->word);
    g_free(pattern->file);
    g_free(pattern);
}

static Closeness compare(const char *name, const char *wanted)
{
    if (!*wanted || !strstr(name, wanted))
        return NO_MATCH;
    size_t head = strlen(name) - strlen(wanted);
    if (head == 0)
        return FULL;
    return strcmp(name + head, wanted) == 0 && strchr(":.", name[head - 1]) ? SUFFIX : SUBSTRING;
}

/* `<Type as Trait>::f` also answers to `Type::f`, `Trait::f` and its name in tables. */
static Closeness compare_trait_method(const char *name, const char *wanted)
{
    const char *tail = name[0] == '<' ? hl_name_find(name, name + strlen(name), "::") : NULL;
    const char *as = tail ? hl_name_find(name + 1, tail - 1, " as ") : NULL;
    if (!as)
        return NO_MATCH;
    g_autofree char *by_type = g_strdup_printf("%.*s%s", (int)(as - name - 1), name + 1, tail);
    g_autofree char *by_trait = g_strdup_printf("%.*s%s", (int)(tail - as - 5), as + 4, tail);
    g_autofree char *in_tables = hl_name_shorten(name);
    Closeness closeness = MAX(compare(by_type, wanted), compare(by_trait, wanted));
    return MAX(MIN(closeness, SUFFIX), compare(in_tables, wanted));
}

static Closeness compare_spellings(const HlFunction *function, const char *wanted)
{
    g_auto(GStrv) spellings = hl_function_spellings(function);
    Closeness best = NO_MATCH;
    for (char **spelling = spellings; *spelling; spelling++) {
        Closeness closeness = compare(*spelling, wanted);
        best = MAX(best, closeness);
    }
    return best;
}

static gboolean has_details(const HlPattern *pattern, const HlFunction *function)
{
    /* Other tools print `Vec<T,A>::push`, as Rust's older symbols have the parameters in place of types. */
    const char *spelled =
        function->language == HL_LANGUAGE_RUST && function->linkage ? function->linkage : "";
    for (char **argument = pattern->arguments; *argument; argument++)
        if (!has_word(function->instance, *argument) && !has_word(spelled, *argument))
            return FALSE;
    if (!pattern->parameters)
        return TRUE;
    g_autofree char *instance = without_spaces(function->instance);
    g_autofree char *signature = without_spaces(function->signature ? function->signature : "");
    return strstr(instance, pattern->parameters) || strstr(signature, pattern->parameters) ||
           (!function->signature && strcmp(pattern->parameters, "()") == 0);
}

guint hl_pattern_score(const HlPattern *pattern, const HlFunction *function)
{
    if (pattern->kind != HL_PATTERN_NAME || (pattern->word && !strstr(function->name, pattern->word)))
        return 0;
    Closeness closeness = compare(function->name, pattern->name);
    Closeness as_method = compare_trait_method(function->name, pattern->name);
    closeness = MAX(closeness, as_method);
    if (closeness == NO_MATCH)
        closeness = compare_spellings(function, pattern->name);
    if (closeness == NO_MATCH && strchr(function->name, '{') &&
        g_str_has_suffix(pattern->name, "{closure}")) {
        g_autofree char *unnumbered = g_strdup_printf(
            "%.*s{closure}", (int)(strrchr(function->name, '{') - function->name), function->name);
        closeness = compare(unnumbered, pattern->name);
    }
    if (closeness == NO_MATCH || !has_details(pattern, function))
        return 0;
    return 1 + (closeness >= SUFFIX) * 4 + (function->origin >= HL_ORIGIN_PROGRAM) * 2 + (closeness == FULL);
}

gboolean hl_pattern_has_file(const HlPattern *pattern, const char *path)
{
    if (!path)
        return FALSE;
    g_autofree char *absolute = g_canonicalize_filename(pattern->file, NULL);
    if (strcmp(path, absolute) == 0 || strcmp(path, pattern->file) == 0)
        return TRUE;
    return g_str_has_suffix(path, pattern->file) && path[strlen(path) - strlen(pattern->file) - 1] == '/';
}

static int compare_suggestions(gconstpointer a, gconstpointer b)
{
    int order = hl_compare_keys(a, b);
    return order ? order : strcmp(((const Suggestion *)a)->name, ((const Suggestion *)b)->name);
}

void hl_pattern_fail(const HlPattern *pattern, GPtrArray *functions, const char *where, GError **error)
{
    if (pattern->kind != HL_PATTERN_NAME) {
        hl_fail(error, HL_ERROR_NOT_FOUND, "no function in %s has code at %s", where, pattern->text);
        return;
    }
    const char *wanted = hl_name_last_part(pattern->name);
    g_autoptr(GArray) near = hl_array_new(Suggestion);
    for (guint i = 0; i < functions->len; i++) {
        const HlFunction *function = functions->pdata[i];
        guint distance = hl_spelling_distance(hl_name_last_part(function->name), wanted);
        if (distance != HL_NOT_NEAR)
            hl_push(near, Suggestion, 2 * distance + (function->origin < HL_ORIGIN_PROGRAM) * 3,
                    function->name);
    }
    g_array_sort(near, compare_suggestions);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0, count = 0; i < near->len && count < MAX_SUGGESTIONS; i++) {
        const char *name = hl_at(near, Suggestion, i)->name;
        if (i == 0 || strcmp(name, hl_at(near, Suggestion, i - 1)->name) != 0)
            g_string_append_printf(names, "%s%s", count++ ? ", " : "\nthe nearest names: ", name);
    }
    hl_fail(error, HL_ERROR_NOT_FOUND, "no function in %s matches '%s'%s", where, pattern->text, names->str);
}
