/* Searches upwards from a line of code for the line that declares what holds it. */
#include "module/declarations.h"

#include "module/name_parts.h"

#define WORD_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

/* How far above its first line of code a function's or a closure's first line is looked for. */
#define MAX_LINES_TO_FUNCTION 200
#define MAX_LINES_TO_CLOSURE 8

/* No longer function is searched from end to end. */
#define MAX_FUNCTION_LINES 5000

static gsize indentation(const char *text)
{
    return strspn(text, " \t");
}

static gboolean is_comment(const char *text)
{
    text += indentation(text);
    return g_str_has_prefix(text, "//") || g_str_has_prefix(text, "/*") || g_str_has_prefix(text, "* ");
}

static gboolean is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* The name after `fn` in a line, or NULL. */
static char *rust_function_in(const char *text)
{
    for (const char *at = text; (at = strstr(at, "fn ")); at++) {
        const char *name = at + strlen("fn ");
        name += g_str_has_prefix(name, "r#") ? strlen("r#") : 0;
        if ((at == text || !is_word_character(at[-1])) && is_word_character(*name))
            return g_strndup(name, strspn(name, WORD_CHARACTERS));
    }
    return NULL;
}

/* A call is part of an expression or statement, while a definition follows at most a type and a scope. */
static gboolean defines_c_function(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)); at++) {
        const char *after = at + strlen(name);
        after += indentation(after);
        if ((at > text && (is_word_character(at[-1]) || strchr(".~", at[-1]))) ||
            (*after != '(' && *after != '<'))
            continue;
        g_autofree char *before = g_strndup(text, (gsize)(at - text));
        gboolean is_in_expression = hl_name_find(before, before + strlen(before), "=") ||
                                    g_str_has_suffix(before, "->") || g_str_has_suffix(before, "(") ||
                                    hl_name_has(before, (HlWord){"return", TRUE});
        return !is_in_expression && after[strcspn(after, "{;")] != ';';
    }
    return FALSE;
}

static gboolean defines(const char *text, HlLanguage language, const char *name)
{
    if (!strstr(text, name) || is_comment(text))
        return FALSE;
    if (language != HL_LANGUAGE_RUST)
        return defines_c_function(text, name);
    g_autofree char *defined = rust_function_in(text);
    return g_strcmp0(defined, name) == 0;
}

guint32 hl_find_definition(HlSource *source, HlLanguage language, const char *name, guint32 line)
{
    const char *text;
    for (guint32 at = line; *name && line - at < MAX_LINES_TO_FUNCTION && (text = hl_source_line(source, at));
         at--)
        if (defines(text, language, name))
            return at;
    return 0;
}

guint32 hl_find_rust_function(HlSource *source, const char *name)
{
    const char *text;
    for (guint32 line = 1; (text = hl_source_line(source, line)); line++)
        if (defines(text, HL_LANGUAGE_RUST, name))
            return line;
    return 0;
}

/* `[captures](`, `[captures] {` or `[captures]<`, where the bracket does not follow a value as an index does.
 */
static gboolean has_lambda(const char *text)
{
    for (const char *open = text; (open = strchr(open, '[')); open++) {
        const char *close = strchr(open, ']');
        gboolean is_index = open > text && (is_word_character(open[-1]) || strchr(")][", open[-1]));
        if (close && !is_index && strchr("({<", close[1 + indentation(close + 1)]))
            return TRUE;
    }
    return FALSE;
}

/* `|parameters|`, where the bar does not follow a value as the operator does; or an async block. */
static gboolean has_rust_closure(const char *text)
{
    for (const char *bar = text; (bar = strchr(bar, '|')); bar += strspn(bar, "|")) {
        g_autofree char *before = g_strchomp(g_strndup(text, (gsize)(bar - text)));
        if (!*before || strchr("(,={", before[strlen(before) - 1]) || g_str_has_suffix(before, "move"))
            return TRUE;
    }
    return strstr(text, "async {") || strstr(text, "async move {");
}

guint32 hl_find_closure_start(HlSource *source, HlLanguage language, guint32 line)
{
    const char *text;
    for (guint32 at = line; line - at < MAX_LINES_TO_CLOSURE && (text = hl_source_line(source, at)); at--) {
        if (is_comment(text))
            continue;
        if (language != HL_LANGUAGE_RUST && strstr(text, "operator()"))
            return 0;
        if (language == HL_LANGUAGE_RUST ? has_rust_closure(text) : has_lambda(text))
            return at;
    }
    return 0;
}

int hl_brace_balance(const char *text)
{
    int balance = 0;
    for (const char *at = text; at && *at && !g_str_has_prefix(at, "//"); at++)
        balance += (*at == '{') - (*at == '}');
    return balance;
}

gboolean hl_definition_reaches(HlSource *source, guint32 start, guint32 line)
{
    if (!source || line - start > MAX_FUNCTION_LINES)
        return FALSE;
    int depth = 0;
    for (guint32 at = start; at < line; at++) {
        const char *text = hl_source_line(source, at);
        depth += hl_brace_balance(text);
        if (!text || (depth <= 0 && strchr(text, '}')))
            return FALSE;
    }
    return TRUE;
}

char *hl_find_rust_function_around(HlSource *source, guint32 line, guint32 *found)
{
    const char *text;
    for (guint32 at = line; line - at < MAX_FUNCTION_LINES && (text = hl_source_line(source, at)); at--) {
        g_autofree char *name = is_comment(text) ? NULL : rust_function_in(text);
        if (name && hl_definition_reaches(source, at, line)) {
            *found = at;
            return g_steal_pointer(&name);
        }
    }
    return NULL;
}
