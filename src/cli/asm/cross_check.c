/* asm --cross-check: where the disassemblers disagree, in one function or in all. */
#include "listing/cross_check.h"
#include "cli/asm/private.h"
#include "ui/json/compare.h"
#include "ui/text/compare.h"

static gboolean gather_bodies(const HlAsm *job, const HlSearchResult *result, GPtrArray *bodies,
                              GError **error)
{
    HlRange chosen = {0};
    if (!job->request.function)
        result->module->ops->bodies(result->module, NULL, bodies);
    else if (!hl_asm_choose(job, result, &chosen, error))
        return FALSE;
    for (guint64 i = chosen.start; i < chosen.end; i++) {
        GArray *copies = ((const HlMatch *)result->matches->pdata[i])->copies;
        for (guint j = 0; j < copies->len; j++)
            g_ptr_array_add(bodies, hl_at(copies, HlCopy, j)->body);
    }
    return TRUE;
}

gboolean hl_asm_cross_check(const HlAsm *job, HlTarget *target, GError **error)
{
    HlSearchOptions options = hl_asm_search_options(job);
    g_autoptr(HlSearchResult) result =
        job->request.function
            ? hl_search_function(target, &options, error)
            : hl_search_build(target, hl_at(target->units, HlUnit, 0), HL_KEEP_NOTHING, &options, error);
    if (!result)
        return !*error && hl_fail(error, HL_ERROR_FAILED,
                                  "%s has no code of its own to check\nname a function", job->request.name);
    g_autoptr(GPtrArray) bodies = g_ptr_array_new();
    g_autoptr(HlCrossCheck) check =
        hl_cross_check_new(&job->cli->context, (HlSyntax)job->listing.syntax, error);
    if (!check || !gather_bodies(job, result, bodies, error))
        return FALSE;
    for (guint i = 0; i < bodies->len; i++)
        hl_cross_check_body(check, bodies->pdata[i]);
    if (!hl_cross_check_is_possible(check, error))
        return FALSE;
    if (job->cli->json)
        hl_json_cross_check(job->cli->json, check);
    hl_text_cross_check(job->cli->page, check);
    return TRUE;
}
