/* Respells C++ names.
 *
 * A name has already lost the inline namespaces that its debug info marks. Symbols and line tables do not
 * mark them, so here they are guessed from their names. A wrong guess only lets one more spelling match. */
#include "module/spellings.h"

#include "module/name_parts.h"
#include "module/names.h"

static gboolean looks_inline(const char *scope)
{
    const char *bare = scope + strspn(scope, "_");
    gboolean has_digit = strpbrk(scope, G_CSET_DIGITS) != NULL;
    gboolean is_version = g_ascii_tolower(*bare) == 'v' && g_ascii_isdigit(bare[1]);
    return is_version || (has_digit && (bare > scope || g_str_has_prefix(scope, "lts_"))) ||
           strstr(scope, "_abi") || g_str_has_prefix(scope, "abi_");
}

/* The outermost scope and the function's own name always stay. */
static char *without_likely_inline(const char *name)
{
    const char *end = name + strlen(name);
    GString *out = g_string_new(NULL);
    const char *part = name;
    for (const char *separator; (separator = hl_name_find(part, end, "::")); part = separator + 2) {
        g_autofree char *scope = g_strndup(part, (gsize)(separator - part));
        if (part == name || !looks_inline(scope))
            g_string_append_printf(out, "%s::", scope);
    }
    return g_string_free(g_string_append(out, part), FALSE);
}

/* `std::basic_X<char>` is `std::X`, and `std::basic_X<wchar_t>` is `std::wX`. NULL for any other name. */
static char *with_standard_typedef(const char *name, const char *instance)
{
    if (!g_str_has_prefix(name, "std::basic_"))
        return NULL;
    const char *arguments = strchr(instance, '<');
    gboolean is_wide = arguments && g_str_has_prefix(arguments, "<wchar_t");
    gboolean is_narrow =
        !arguments || g_str_has_prefix(arguments, "<char,") || g_str_has_prefix(arguments, "<char>");
    if (!is_wide && !is_narrow)
        return NULL;
    return g_strconcat(is_wide ? "std::w" : "std::", name + strlen("std::basic_"), NULL);
}

static char *with_inline_namespaces(const HlFunction *function)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    HlFunction full = {.language = function->language, .line = function->line};
    hl_name_from_text(&full, function->instance, strings);
    return g_strdup(full.name);
}

/* Takes `spelling`, which may be NULL. */
static void add_spelling(GStrvBuilder *spellings, const HlFunction *function, char *spelling)
{
    if (spelling && strcmp(spelling, function->name) != 0)
        g_strv_builder_add(spellings, spelling);
    g_free(spelling);
}

GStrv hl_function_spellings(const HlFunction *function)
{
    g_autoptr(GStrvBuilder) spellings = g_strv_builder_new();
    if (function->language == HL_LANGUAGE_CXX) {
        char *plain = without_likely_inline(function->name);
        add_spelling(spellings, function, with_standard_typedef(plain, function->instance));
        add_spelling(spellings, function, plain);
        add_spelling(spellings, function, with_inline_namespaces(function));
    }
    return g_strv_builder_end(spellings);
}

gboolean hl_function_spelling_matches(const HlFunction *function, const GRegex *regex)
{
    g_auto(GStrv) spellings = hl_function_spellings(function);
    for (char **spelling = spellings; *spelling; spelling++)
        if (g_utf8_validate(*spelling, -1, NULL) && g_regex_match(regex, *spelling, 0, NULL))
            return TRUE;
    return FALSE;
}
