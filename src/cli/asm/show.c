/* Shows the function that was found: its copies, its callees or callers, or the compiler's text of it. */
#include "base/units.h"
#include "cli/asm/private.h"
#include "search/changes.h"
#include "ui/json/compare.h"
#include "ui/json/search.h"
#include "ui/text/compare.h"
#include "ui/text/copies.h"
#include "ui/text/search.h"

/* Up to this many copies are all shown; of more, only the first. */
#define FEW_COPIES 3

static gboolean show_callees(const HlAsm *job, const HlSearchResult *result, HlCalleeWalk *walk,
                             GError **error)
{
    for (HlBody *body; (body = hl_callee_walk_next(walk));) {
        g_autoptr(HlListing) listing = hl_listing_new(job->lister, (HlCopy){body}, NULL, error);
        if (!listing)
            return FALSE;
        if (result->remark)
            hl_listing_mark_rebuilt(listing, "from the same rebuild");
        hl_show_listing(job->cli, listing, &job->listing, 1, 1);
        hl_callee_walk_follow(walk, listing);
    }
    return TRUE;
}

static gboolean show_copies(const HlAsm *job, const HlSearchResult *result, const HlMatch *match,
                            GError **error)
{
    guint count = hl_search_copy_count(result, match);
    HlRange chosen;
    if (!hl_choose_copies(&job->listing, job->cli, count, count <= FEW_COPIES ? count : 1, &chosen, error))
        return FALSE;
    g_autoptr(HlCalleeWalk) callees = hl_callee_walk_new(job->callee_depth);
    for (guint i = (guint)chosen.start; i < chosen.end && hl_at(match->copies, HlCopy, i)->scope == 0; i++)
        hl_callee_walk_skip(callees, hl_at(match->copies, HlCopy, i)->body);
    for (guint i = (guint)chosen.start; i < chosen.end; i++) {
        g_autoptr(HlListing) listing = hl_search_listing(result, match, i, job->lister, error);
        if (!listing)
            return FALSE;
        hl_show_listing(job->cli, listing, &job->listing, i + 1, count);
        hl_callee_walk_follow(callees, listing);
    }
    g_autoptr(GArray) copies = g_array_append_vals(hl_array_new(HlCopy), match->copies->data, count);
    g_autoptr(GPtrArray) sizes = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(sizes, g_strdup(hl_format_bytes((double)*hl_at(match->sizes, guint64, i)).text));
    hl_text_other_copies(job->cli->page, copies, sizes, job->listing.copy ? count : (guint)chosen.end);
    if (chosen.end < count && !job->listing.copy)
        hl_text_instances(job->cli->page, copies);
    return show_callees(job, result, callees, error);
}

static gboolean show_callers(const HlAsm *job, const HlSearchResult *result, const HlMatch *match,
                             GError **error)
{
    HlCli *cli = job->cli;
    g_autoptr(GArray) callers = hl_match_callers(match, job->disassembler, error);
    if (!callers)
        return FALSE;
    if (result->remark)
        hl_warn(cli->context.sink, "rebuilt",
                "the real build has no code of %s, so callers in which it was optimised away are not listed",
                match->function->name);
    if (cli->json)
        hl_json_callers(json_object_object_get(cli->json, "callers"), match->function, callers);
    else
        hl_text_callers(cli->page, match->function, callers);
    return TRUE;
}

static gboolean show_match(const HlAsm *job, HlTarget *target, const HlSearchResult *result,
                           const HlMatch *match, GError **error)
{
    if (result->is_generated)
        return hl_asm_show_variants(job, target, result, match, error);
    if (job->wants_diff)
        return hl_asm_show_diff(job, target, result, match, error);
    if (job->wants_callers)
        return show_callers(job, result, match, error);
    if (!job->listing.function.all)
        hl_function_remember(target, result, match, job->lister, (HlSyntax)job->listing.syntax);
    return show_copies(job, result, match, error);
}

gboolean hl_asm_show_function(const HlAsm *job, HlTarget *target, GError **error)
{
    HlSearchOptions options = hl_asm_search_options(job);
    g_autoptr(HlSearchResult) result = hl_search_function(target, &options, error);
    if (!result)
        return FALSE;
    if (result->excerpts) {
        if (job->cli->json)
            hl_json_excerpts(job->cli->json, result);
        hl_text_excerpts(job->cli->page, result);
        return TRUE;
    }
    HlRange chosen;
    if (!hl_choose_matches(&job->listing.function, result, &chosen, error))
        return FALSE;
    for (guint64 i = chosen.start; i < chosen.end; i++)
        if (!show_match(job, target, result, result->matches->pdata[i], error))
            return FALSE;
    return TRUE;
}

gboolean hl_asm_show_all(const HlAsm *job, HlTarget *target, GError **error)
{
    HlCli *cli = job->cli;
    HlSearchOptions options = hl_asm_search_options(job);
    g_autoptr(HlSurvey) survey = hl_survey_new(target, &options, job->listing.function.all, error);
    if (!survey)
        return FALSE;
    if (!job->listing.function.all && !survey->are_benchmarks) {
        if (cli->json)
            hl_json_survey(cli->json, survey);
        else
            hl_text_survey(cli->page, survey);
        return TRUE;
    }
    if (cli->json)
        hl_json_list(cli->json, "listings");
    for (guint i = 0; i < survey->entries->len; i++) {
        const HlSurveyEntry *entry = hl_at(survey->entries, HlSurveyEntry, i);
        if (!show_match(job, target, entry->result, entry->match, error))
            return FALSE;
    }
    return TRUE;
}
