/* Scans and shortens names. */
#include "module/name_parts.h"

#define MAX_NAMES_IN_BRIEF 3

const char *hl_name_skip_group(const char *open, const char *end)
{
    int angles = 0;
    int others = 0;
    for (const char *at = open; at < end; at++) {
        if (*at == '(' || *at == '[' || *at == '{')
            others++;
        else if (*at == ')' || *at == ']' || *at == '}')
            others--;
        else if (others == 0 && *at == '<')
            angles++;
        else if (others == 0 && *at == '>' && at[-1] != '-')
            angles--;
        if (angles <= 0 && others <= 0)
            return at + 1;
    }
    return end;
}

gboolean hl_name_starts(const char *text, const char *end, const char *prefix)
{
    size_t length = strlen(prefix);
    return (size_t)(end - text) >= length && memcmp(text, prefix, length) == 0;
}

const char *hl_name_find(const char *text, const char *end, const char *needle)
{
    for (const char *at = text; at < end; at = strchr("<([{", *at) ? hl_name_skip_group(at, end) : at + 1)
        if (*at == *needle && hl_name_starts(at, end, needle))
            return at;
    return NULL;
}

static void drop_inline_namespaces(GString *name)
{
    static const char *const inline_namespaces[] = {"::__cxx11::", "::_V2::", "::__1::", "::__ndk1::"};
    for (guint i = 0; i < G_N_ELEMENTS(inline_namespaces); i++)
        g_string_replace(name, inline_namespaces[i], "::", 0);
}

char *hl_type_as_written(const char *type)
{
    GString *out = g_string_new(type);
    drop_inline_namespaces(out);
    g_string_replace(out, " >", ">", 0);
    g_string_replace(out, "std::basic_string<char, std::char_traits<char>, std::allocator<char>>",
                     "std::string", 0);
    return g_string_free(out, FALSE);
}

char *hl_name_shorten(const char *name)
{
    const char *end = name[0] == '<' ? hl_name_skip_group(name, name + strlen(name)) : name;
    GString *out = g_string_new(NULL);
    gsize path_start = 0;
    for (const char *at = name; at < end; at++) {
        if (hl_name_starts(at, end, "::") && out->len > path_start) {
            g_string_truncate(out, path_start);
            at++;
            continue;
        }
        g_string_append_c(out, *at);
        if (g_ascii_ispunct(*at) ? *at != '_' : *at == ' ')
            path_start = out->len;
    }
    g_string_append(out, end);
    drop_inline_namespaces(out);
    return g_string_free(out, FALSE);
}

char *hl_names_in_brief(const GPtrArray *functions)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(functions->len, MAX_NAMES_IN_BRIEF); i++) {
        g_autofree char *name = hl_name_shorten(((const HlFunction *)functions->pdata[i])->name);
        g_string_append_printf(text, "%s%s", i ? ", " : "", name);
    }
    if (functions->len > MAX_NAMES_IN_BRIEF)
        g_string_append_printf(text, " and %u more", functions->len - MAX_NAMES_IN_BRIEF);
    return g_string_free(text, FALSE);
}

/* Where the part after the one at `part` begins, or NULL. */
static const char *next_part(const char *part, const char *end, const char *separator)
{
    /* A constructor of .NET is `.ctor`. */
    const char *found = hl_name_find(part + (*part == '.'), end, separator);
    return found ? found + strlen(separator) : NULL;
}

const char *hl_name_tail(const char *name, HlLanguage language)
{
    const char *separator = language == HL_LANGUAGE_CSHARP ? "." : "::";
    const char *end = name + strlen(name);
    const char *tail = name;
    for (const char *part = name, *next; (next = next_part(part, end, separator)); part = next)
        tail = part;
    return tail;
}

const char *hl_name_own_part(const char *name)
{
    const char *end = name + strlen(name);
    const char *own = name;
    for (const char *part = name; (part = next_part(part, end, "::"));)
        if (*part != '{')
            own = part;
    return own;
}

const char *hl_name_last_part(const char *name)
{
    const char *separator = g_strrstr(name, "::");
    const char *dot = strrchr(name, '.');
    return separator ? separator + 2 : dot ? dot + 1 : name;
}

static gboolean is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

gboolean hl_name_has(const char *name, HlWord word)
{
    for (const char *at = name; (at = strstr(at, word.text)); at++)
        if (!word.is_whole ||
            ((at == name || !is_word_character(at[-1])) && !is_word_character(at[strlen(word.text)])))
            return TRUE;
    return FALSE;
}

char *hl_last_identifier(const char *name)
{
    g_autofree char *outer = g_strndup(name, strcspn(name, "{"));
    g_strcanon(outer, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_", ' ');
    const char *space = strrchr(g_strchomp(outer), ' ');
    return g_strdup(space ? space + 1 : outer);
}
