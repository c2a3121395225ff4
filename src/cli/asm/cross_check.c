/* asm --cross-check: where the disassemblers disagree, in one function or in all. */
#include "search/cross_check.h"
#include "cli/asm/private.h"
#include "ui/json/compare.h"
#include "ui/text/compare.h"

gboolean hl_asm_cross_check(const HlAsm *job, HlTarget *target, GError **error)
{
    HlSearchOptions options = hl_asm_search_options(job);
    g_autoptr(HlSearchResult) result = hl_search_code_to_check(target, &options, error);
    HlRange chosen = {0};
    if (!result || (result->matches && !hl_choose_matches(&job->listing.function, result, &chosen, error)))
        return FALSE;
    g_autoptr(HlCrossCheck) check =
        hl_search_cross_check(result, chosen, &job->cli->context, (HlSyntax)job->listing.syntax, error);
    if (!check)
        return FALSE;
    if (job->cli->json)
        hl_json_cross_check(job->cli->json, check);
    hl_text_cross_check(job->cli->page, check);
    return TRUE;
}
