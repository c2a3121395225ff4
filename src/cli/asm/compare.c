/* One function in several builds: with other compilers, in a target's variants, or against its last build. */
#include "ui/text/compare.h"
#include "cli/asm/private.h"
#include "search/changes.h"
#include "search/compilers.h"
#include "search/generated.h"
#include "ui/json/compare.h"
#include "ui/json/listing.h"
#include "ui/text/search.h"

static HlListing *list_with(const HlAsm *job, const char *with, GError **error)
{
    g_autoptr(HlSearchResult) result = hl_search_with(&job->request, with, hl_asm_search_options(job),
                                                      &job->cli->context, job->inputs, error);
    HlRange functions;
    HlRange copies;
    if (!result || !hl_choose_matches(&job->listing.function, result, &functions, error))
        return NULL;
    if (functions.end - functions.start > 1) {
        hl_fail(
            error, HL_ERROR_USAGE,
            "only one function can be shown side by side, so --all cannot be combined with a second --with");
        return NULL;
    }
    const HlMatch *match = result->matches->pdata[functions.start];
    guint count = hl_search_copy_count(result, match);
    if (count > 1 && !job->listing.copy)
        hl_warn(job->cli->context.sink, "several-copies",
                "%s has several copies, and the largest is shown; name its types, or choose with --copy N",
                match->function->name);
    return hl_choose_copies(&job->listing, job->cli, count, 1, &copies, error)
               ? hl_search_listing(result, match, (guint)copies.start, job->lister, error)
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

gboolean hl_asm_show_variants(const HlAsm *job, HlTarget *target, const HlSearchResult *result,
                              const HlMatch *match, GError **error)
{
    HlCli *cli = job->cli;
    g_autoptr(HlVariantListings) all =
        hl_search_variant_listings(target, result, match, (HlTier)job->tier, job->lister, error);
    if (!all)
        return FALSE;
    if (all->has_failures)
        cli->status = HL_EXIT_FAILED;
    for (guint i = 0; cli->json && i < all->listings->len; i++)
        hl_json_listing(json_object_object_get(cli->json, "listings"), all->listings->pdata[i]);
    hl_text_variants(cli->page, all, &job->listing.style);
    return TRUE;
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

gboolean hl_asm_show_diff(const HlAsm *job, HlTarget *target, const HlSearchResult *result,
                          const HlMatch *match, GError **error)
{
    g_autoptr(HlFunctionChanges) all =
        hl_function_changes_new(target, result, match, job->lister, (HlSyntax)job->listing.syntax, error);
    if (!all)
        return FALSE;
    guint count = hl_search_copy_count(result, match);
    guint compared = all->listings->len;
    for (guint i = 0; i < compared; i++)
        if (!job->listing.copy || job->listing.copy == i + 1)
            show_changes(job, all->listings->pdata[i], all->changes ? all->changes->pdata[i] : NULL, i + 1,
                         count);
    return job->listing.copy <= compared ||
           hl_fail(error, HL_ERROR_FAILED, "copy %u is not among the %u copies that were compared",
                   job->listing.copy, compared);
}
