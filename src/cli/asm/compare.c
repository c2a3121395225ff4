/* --with and --diff: one function in several builds. */
#include "ui/text/compare.h"
#include "base/files.h"
#include "cli/asm/private.h"
#include "listing/history.h"
#include "ui/json/compare.h"
#include "ui/json/listing.h"

#define MAX_COPIES_COMPARED 16

static HlListing *list_with(const HlAsm *job, const char *with, GError **error)
{
    HlTargetRequest request = job->request;
    request.build.with = with;
    g_autoptr(HlTarget) target = hl_target_open(&request, &job->cli->context, error);
    if (!target)
        return NULL;
    /* Compilers inline differently, and only the function alone compares like with like. */
    HlAsm alone = *job;
    alone.is_standalone = TRUE;
    g_autoptr(HlFinding) finding = hl_asm_find(&alone, target, error);
    hl_asm_note_inputs(job, target);
    HlRange functions;
    HlRange copies;
    if (!finding || !hl_asm_choose(job, finding, &functions, error))
        return NULL;
    if (functions.end - functions.start > 1) {
        hl_fail(error, HL_ERROR_USAGE,
                "columns are for one function, so --all does not go with a second --with");
        return NULL;
    }
    const HlMatch *match = finding->matches->pdata[functions.start];
    guint count = hl_asm_copy_count(finding, match);
    if (count > 1 && !job->listing.copy)
        hl_warn(job->cli->context.sink, "several-copies",
                "%s has several copies, and the largest is shown; name its types, or choose with --copy N",
                match->function->name);
    return hl_choose_copies(&job->listing, job->cli, count, 1, &copies, error)
               ? hl_asm_listing(job, finding, match, (guint)copies.start, error)
               : NULL;
}

gboolean hl_asm_show_columns(const HlAsm *job, GError **error)
{
    HlCli *cli = job->cli;
    g_autoptr(GPtrArray) listings = g_ptr_array_new_with_free_func((GDestroyNotify)hl_listing_free);
    for (guint i = 0; i < job->with->len; i++) {
        const char *with = job->with->pdata[i];
        HlListing *listing = list_with(job, with, error);
        if (!listing) {
            g_prefix_error(error, "with '%s': ", with);
            return FALSE;
        }
        g_ptr_array_add(listings, listing);
        if (cli->json)
            hl_json_text(hl_json_listing(json_object_object_get(cli->json, "listings"), listing), "with",
                         with);
    }
    hl_text_columns(cli->page, listings, job->with, &job->listing.style);
    return TRUE;
}

/* Flags are no part of it: to see what a flag changes is a use of --diff. */
static char *history_key(const HlAsm *job, const HlFunction *function)
{
    g_autofree char *target = g_canonicalize_filename(job->request.name, NULL);
    gboolean is_named_by_source =
        function->file && hl_target_is_built(job->request.name) && function->origin == HL_ORIGIN_OWN;
    return g_strdup_printf("%s\n%s\n%s\n%s\n%d", is_named_by_source ? "" : target, function->name,
                           function->signature ? function->signature : "",
                           function->file ? function->file : "", job->listing.syntax);
}

/* Takes out of `earlier` the outline of the same copy; or else the first that no other copy will claim. */
static HlOutline *take_counterpart(GPtrArray *earlier, GPtrArray *outlines, const HlOutline *outline)
{
    guint spare = earlier->len;
    for (guint i = 0; i < earlier->len; i++) {
        const char *copy = ((const HlOutline *)earlier->pdata[i])->copy;
        if (strcmp(copy, outline->copy) == 0)
            return g_ptr_array_steal_index(earlier, i);
        gboolean is_claimed = FALSE;
        for (guint j = 0; j < outlines->len; j++)
            is_claimed |= strcmp(copy, ((const HlOutline *)outlines->pdata[j])->copy) == 0;
        spare = is_claimed ? spare : MIN(spare, i);
    }
    return spare < earlier->len ? g_ptr_array_steal_index(earlier, spare) : hl_outline_new(outline->copy);
}

static void show_changes(const HlAsm *job, const HlListing *listing, const HlChanges *changes, guint number,
                         guint count)
{
    HlCli *cli = job->cli;
    if (cli->json) {
        hl_json_changes(hl_json_listing(json_object_object_get(cli->json, "listings"), listing), changes);
    } else if (!changes) {
        hl_show_listing(cli, listing, &job->listing, number, count);
    } else {
        if (cli->page->text->len > 0)
            hl_end_line(cli->page);
        hl_text_listing_heading(cli->page, listing, &job->listing.style, number, count);
        hl_text_changes(cli->page, changes);
    }
}

gboolean hl_asm_diff(const HlAsm *job, const HlFinding *finding, const HlMatch *match, GError **error)
{
    HlSink *sink = job->cli->context.sink;
    guint count = hl_asm_copy_count(finding, match);
    /* To decode every host of a much-inlined function would slow a plain listing. */
    guint compared = count <= MAX_COPIES_COMPARED ? count : 1;
    g_autoptr(GPtrArray) listings = g_ptr_array_new_with_free_func((GDestroyNotify)hl_listing_free);
    g_autoptr(GPtrArray) outlines = g_ptr_array_new_with_free_func((GDestroyNotify)hl_outline_free);
    for (guint i = 0; i < compared; i++) {
        HlListing *listing = hl_asm_listing(job, finding, match, i, error);
        if (!listing)
            return FALSE;
        g_ptr_array_add(listings, listing);
        g_ptr_array_add(outlines, hl_listing_outline(listing));
    }
    g_autofree char *key = history_key(job, match->function);
    g_autoptr(GString) build = g_string_new(NULL);
    hl_append_file_stamp(build, finding->path);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) earlier = hl_history_exchange(key, build->str, outlines, &cause);
    if (cause)
        return hl_fail(error, HL_ERROR_FAILED,
                       "%s\n--diff keeps the previous build there; set XDG_CACHE_HOME to a folder "
                       "that you may write to",
                       cause->message);
    if (!job->wants_diff)
        return TRUE;
    if (!earlier)
        hl_warn(sink, "no-previous-build",
                "no earlier build was listed, so this is the code as it is now\nchange the "
                "source, and run this again");
    if (compared < count)
        hl_warn(sink, "several-copies", "only the first of %s's %u copies is compared", match->function->name,
                count);
    for (guint i = 0; i < compared; i++) {
        g_autoptr(HlOutline) before =
            earlier ? take_counterpart(earlier, outlines, outlines->pdata[i]) : NULL;
        g_autoptr(HlChanges) changes = before ? hl_outline_compare(before, outlines->pdata[i]) : NULL;
        if (!job->listing.copy || job->listing.copy == i + 1)
            show_changes(job, listings->pdata[i], changes, i + 1, count);
    }
    if (earlier && earlier->len > 0 && compared == count)
        hl_warn(sink, "copies-gone", "%s had %u more in the previous build than its %u copies now",
                match->function->name, earlier->len, count);
    return job->listing.copy <= compared ||
           hl_fail(error, HL_ERROR_FAILED, "copy %u is not among the %u compared", job->listing.copy,
                   compared);
}
