/* Keys a function across builds, and pairs its copies. */
#include "search/changes.h"

#include "base/files.h"
#include "listing/history.h"

/* To decode every host of a much-inlined function would slow a plain listing. */
#define MAX_COPIES_COMPARED 16

/* Flags are no part of it: to see what a flag changes is a use of --diff. */
static char *history_key(const char *name, const HlFunction *function, HlSyntax syntax)
{
    g_autofree char *target = g_canonicalize_filename(name, NULL);
    gboolean is_named_by_source =
        function->file && hl_target_is_built(name) && function->origin == HL_ORIGIN_OWN;
    return g_strdup_printf("%s\n%s\n%s\n%s\n%d", is_named_by_source ? "" : target, function->name,
                           function->signature ? function->signature : "",
                           function->file ? function->file : "", syntax);
}

void hl_function_history_free(HlFunctionHistory *history)
{
    g_ptr_array_unref(history->listings);
    g_ptr_array_unref(history->outlines);
    g_clear_pointer(&history->earlier, g_ptr_array_unref);
    g_free(history);
}

HlFunctionHistory *hl_function_history_new(const HlTarget *target, const HlSearchResult *result,
                                           const HlMatch *match, HlLister *lister, HlSyntax syntax,
                                           GError **error)
{
    g_autoptr(HlFunctionHistory) history = g_new(HlFunctionHistory, 1);
    *history = (HlFunctionHistory){g_ptr_array_new_with_free_func((GDestroyNotify)hl_listing_free),
                                   g_ptr_array_new_with_free_func((GDestroyNotify)hl_outline_free)};
    guint count = hl_search_copy_count(result, match);
    guint compared = count <= MAX_COPIES_COMPARED ? count : 1;
    for (guint i = 0; i < compared; i++) {
        HlListing *listing = hl_search_listing(result, match, i, lister, error);
        if (!listing)
            return NULL;
        g_ptr_array_add(history->listings, listing);
        g_ptr_array_add(history->outlines, hl_listing_outline(listing));
    }
    g_autofree char *key = history_key(target->request.name, match->function, syntax);
    g_autoptr(GString) build = g_string_new(NULL);
    hl_append_file_stamp(build, result->path);
    g_autoptr(GError) cause = NULL;
    history->earlier = hl_history_exchange(key, build->str, history->outlines, &cause);
    if (!cause)
        return g_steal_pointer(&history);
    hl_fail(error, HL_ERROR_FAILED,
            "%s\n--diff keeps the previous build there; set XDG_CACHE_HOME to a folder that you may write to",
            cause->message);
    return NULL;
}

static gboolean has_copy(GPtrArray *outlines, const char *copy)
{
    for (guint i = 0; i < outlines->len; i++)
        if (strcmp(((const HlOutline *)outlines->pdata[i])->copy, copy) == 0)
            return TRUE;
    return FALSE;
}

/* The outline of the same copy; or else the first that no other copy will claim. */
HlOutline *hl_function_history_take(HlFunctionHistory *history, guint copy)
{
    GPtrArray *earlier = history->earlier;
    if (!earlier)
        return NULL;
    const HlOutline *outline = history->outlines->pdata[copy];
    guint spare = earlier->len;
    for (guint i = 0; i < earlier->len; i++) {
        const char *name = ((const HlOutline *)earlier->pdata[i])->copy;
        if (strcmp(name, outline->copy) == 0)
            return g_ptr_array_steal_index(earlier, i);
        if (!has_copy(history->outlines, name))
            spare = MIN(spare, i);
    }
    return spare < earlier->len ? g_ptr_array_steal_index(earlier, spare) : hl_outline_new(outline->copy);
}
