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

void hl_function_changes_free(HlFunctionChanges *changes)
{
    g_clear_pointer(&changes->changes, g_ptr_array_unref);
    g_ptr_array_unref(changes->listings);
    g_ptr_array_unref(changes->outlines);
    g_free(changes);
}

/* It has no changes yet. */
static HlFunctionChanges *list_copies(const HlSearchResult *result, const HlMatch *match, HlLister *lister,
                                      GError **error)
{
    g_autoptr(HlFunctionChanges) self = g_new(HlFunctionChanges, 1);
    *self = (HlFunctionChanges){.listings = g_ptr_array_new_with_free_func((GDestroyNotify)hl_listing_free),
                                .outlines = g_ptr_array_new_with_free_func((GDestroyNotify)hl_outline_free)};
    guint count = hl_search_copy_count(result, match);
    guint compared = count <= MAX_COPIES_COMPARED ? count : 1;
    for (guint i = 0; i < compared; i++) {
        HlListing *listing = hl_search_listing(result, match, i, lister, error);
        if (!listing)
            return NULL;
        g_ptr_array_add(self->listings, listing);
        g_ptr_array_add(self->outlines, hl_listing_outline(listing));
    }
    return g_steal_pointer(&self);
}

/* Keeps `outlines`, and gives those of the previous build. NULL with no error if there was none. */
static GPtrArray *exchange(const HlTarget *target, const HlSearchResult *result, const HlMatch *match,
                           HlSyntax syntax, GPtrArray *outlines, GError **error)
{
    g_autofree char *key = history_key(target->request.name, match->function, syntax);
    g_autoptr(GString) build = g_string_new(NULL);
    hl_append_file_stamp(build, result->path);
    return hl_history_exchange(key, build->str, outlines, error);
}

void hl_function_remember(const HlTarget *target, const HlSearchResult *result, const HlMatch *match,
                          HlLister *lister, HlSyntax syntax)
{
    g_autoptr(HlFunctionChanges) now = list_copies(result, match, lister, NULL);
    GPtrArray *earlier = now ? exchange(target, result, match, syntax, now->outlines, NULL) : NULL;
    if (earlier)
        g_ptr_array_unref(earlier);
}

static gboolean has_copy(const HlFunctionChanges *self, const char *copy)
{
    for (guint i = 0; i < self->listings->len; i++)
        if (strcmp(((const HlOutline *)self->outlines->pdata[i])->copy, copy) == 0)
            return TRUE;
    return FALSE;
}

/* Takes out of `earlier` the outline of the same copy; or else the first that no other copy will claim. A new
 * copy gets an empty one. */
static HlOutline *take_counterpart(const HlFunctionChanges *self, const HlOutline *outline,
                                   GPtrArray *earlier)
{
    guint spare = earlier->len;
    for (guint i = 0; i < earlier->len; i++) {
        const char *name = ((const HlOutline *)earlier->pdata[i])->copy;
        if (strcmp(name, outline->copy) == 0)
            return g_ptr_array_steal_index(earlier, i);
        if (!has_copy(self, name))
            spare = MIN(spare, i);
    }
    return spare < earlier->len ? g_ptr_array_steal_index(earlier, spare) : hl_outline_new(outline->copy);
}

/* Leaves in `earlier` the copies that are gone. */
static void compare_copies(HlFunctionChanges *self, GPtrArray *earlier)
{
    self->changes = g_ptr_array_new_with_free_func((GDestroyNotify)hl_changes_free);
    for (guint i = 0; i < self->listings->len; i++) {
        const HlOutline *after = self->outlines->pdata[i];
        HlOutline *before = take_counterpart(self, after, earlier);
        g_ptr_array_add(self->outlines, before);
        g_ptr_array_add(self->changes, hl_outline_compare(before, after));
    }
}

HlFunctionChanges *hl_function_changes_new(const HlTarget *target, const HlSearchResult *result,
                                           const HlMatch *match, HlLister *lister, HlSyntax syntax,
                                           GError **error)
{
    g_autoptr(HlFunctionChanges) self = list_copies(result, match, lister, error);
    if (!self)
        return NULL;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) earlier = exchange(target, result, match, syntax, self->outlines, &cause);
    if (cause) {
        hl_fail(
            error, HL_ERROR_FAILED,
            "%s\n--diff keeps the previous build there; set XDG_CACHE_HOME to a folder that you may write to",
            cause->message);
        return NULL;
    }

    HlSink *sink = target->context->sink;
    const char *name = match->function->name;
    guint count = hl_search_copy_count(result, match);
    if (earlier)
        compare_copies(self, earlier);
    else
        hl_warn(sink, "no-previous-build",
                "no earlier build was listed, so this is the code as it is now\nchange the source, and run "
                "this again");
    if (self->listings->len < count)
        hl_warn(sink, "several-copies", "only the first of %s's %u copies is compared", name, count);
    else if (earlier && earlier->len > 0)
        hl_warn(sink, "copies-gone",
                "the previous build had more copies of %s: %u of them are gone, and %u are left", name,
                earlier->len, count);
    return g_steal_pointer(&self);
}
