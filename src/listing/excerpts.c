/* In both texts a function runs from its heading to a line that is a closing brace. */
#include "listing/excerpts.h"

#include "base/arrays.h"
#include "module/name_parts.h"
#include "module/names.h"
#include "module/source.h"

#include <stdlib.h>

#define IMPL_AT "<impl at "

static void free_excerpt(gpointer data)
{
    HlExcerpt *excerpt = data;
    g_free(excerpt->function);
    g_free(excerpt->text);
    g_free(excerpt);
}

static void name_ir(HlFunction *function, const char *heading, GStringChunk *strings)
{
    const char *symbol = heading + strcspn(heading, "@");
    symbol += strspn(symbol, "@\"");
    g_autofree char *linkage = g_strndup(symbol, strcspn(symbol, "\"("));
    hl_name_from_symbol(function, linkage, strings);
}

/* MIR names an impl by its place, `FILE:LINE:COLUMN: LINE:COLUMN`. This gives the text there, "impl Trait for
 * Type", without the parameters after `impl`. */
static char *impl_text(const char *place, const char *root)
{
    g_auto(GStrv) parts = g_strsplit(place, ":", -1);
    g_autofree char *path = g_canonicalize_filename(parts[0] ? parts[0] : "", root);
    g_autoptr(HlSource) source = g_strv_length(parts) == 5 ? hl_source_read(path) : NULL;
    const char *line = source ? hl_source_line(source, (guint)strtoul(parts[1], NULL, 10)) : NULL;
    const char *impl = line ? strstr(line, "impl") : NULL;
    const char *start = impl ? hl_name_find(impl, impl + strlen(impl), " ") : NULL;
    if (!start)
        return g_strdup("impl");
    const char *clause = strstr(start, " where ");
    return g_strchomp(
        g_strdup_printf("impl%.*s", (int)(clause ? (gsize)(clause - start) : strcspn(start, "{")), start));
}

static void name_mir(HlFunction *function, const char *heading, const char *root, GStringChunk *strings)
{
    g_autoptr(GString) name = g_string_new_len(heading, (gssize)strcspn(heading, "("));
    const char *impl = g_strrstr(name->str, IMPL_AT);
    if (impl) {
        g_autofree char *place = g_strndup(impl + strlen(IMPL_AT), strcspn(impl + strlen(IMPL_AT), ">"));
        g_autofree char *text = impl_text(place, root);
        g_string_erase(name, 0, (impl - name->str) + (gssize)(strlen(IMPL_AT) + strlen(place)));
        g_string_prepend_c(g_string_prepend(name, text), '<');
    }
    function->language = HL_LANGUAGE_RUST;
    hl_name_from_text(function, name->str, strings);
}

static guint score_of(const HlPattern *pattern, const HlFunction *function, gboolean is_mir)
{
    guint score = hl_pattern_score(pattern, function);
    if (score || !is_mir || !pattern->name)
        return score;
    /* MIR leaves out the crate, and modules where it can. */
    for (const char *rest = pattern->name; (rest = strstr(rest, "::"));) {
        rest += strlen("::");
        g_autoptr(HlPattern) shorter = hl_pattern_new(rest);
        if (strstr(rest, "::") ? hl_pattern_score(shorter, function) >= HL_SCORE_EXACT
                               : strcmp(rest, function->name) == 0)
            return HL_SCORE_OWN;
    }
    return 0;
}

GPtrArray *hl_excerpts_find(const char *path, gboolean is_mir, const char *root, const HlPattern *pattern,
                            GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    GPtrArray *excerpts = g_ptr_array_new_with_free_func(free_excerpt);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    const char *opening = is_mir ? "\nfn " : "\ndefine ";
    guint best = 1;
    for (const char *start, *end = text; (start = strstr(end, opening)) && (end = strstr(start, "\n}"));) {
        start++;
        g_autofree char *heading = g_strndup(start, strcspn(start, "\n"));
        HlFunction function = {0};
        if (is_mir)
            name_mir(&function, heading + strlen("fn "), root, strings);
        else
            name_ir(&function, heading, strings);
        const char *name = function.name + (function.name[0] == '<');
        gboolean is_std = g_str_has_prefix(name, "std::") || g_str_has_prefix(name, "core::") ||
                          g_str_has_prefix(name, "alloc::");
        function.origin = is_std ? HL_ORIGIN_TOOLCHAIN : HL_ORIGIN_OWN;
        guint score = score_of(pattern, &function, is_mir);
        if (score < best)
            continue;
        if (score > best)
            g_ptr_array_set_size(excerpts, 0);
        best = score;
        HlExcerpt excerpt = {g_strdup(function.instance),
                             g_strndup(start, (gsize)(end - start) + strlen("\n}")), score};
        g_ptr_array_add(excerpts, g_memdup2(&excerpt, sizeof excerpt));
    }
    return excerpts;
}
