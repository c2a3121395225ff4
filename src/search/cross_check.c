/* Builds what is to be cross-checked, and gathers its bodies. */
#include "search/cross_check.h"

HlSearchResult *hl_search_code_to_check(HlTarget *target, const HlSearchOptions *options, GError **error)
{
    if (target->request.function)
        return hl_search_function(target, options, error);
    HlSearchResult *result =
        hl_search_build(target, hl_at(target->units, HlUnit, 0), HL_KEEP_NOTHING, options, error);
    if (!result && !*error)
        hl_fail(error, HL_ERROR_FAILED, "%s has no code of its own to check\nname a function",
                target->request.name);
    return result;
}

static GPtrArray *gather_bodies(const HlSearchResult *result, HlRange chosen)
{
    GPtrArray *bodies = g_ptr_array_new();
    if (!result->matches) {
        result->module->ops->bodies(result->module, NULL, bodies);
        return bodies;
    }
    for (guint64 i = chosen.start; i < chosen.end; i++) {
        GArray *copies = ((const HlMatch *)result->matches->pdata[i])->copies;
        for (guint j = 0; j < copies->len; j++)
            g_ptr_array_add(bodies, hl_at(copies, HlCopy, j)->body);
    }
    return bodies;
}

HlCrossCheck *hl_search_cross_check(const HlSearchResult *result, HlRange chosen, const HlContext *context,
                                    HlSyntax syntax, GError **error)
{
    g_autoptr(HlCrossCheck) check = hl_cross_check_new(context, syntax, error);
    if (!check)
        return NULL;
    g_autoptr(GPtrArray) bodies = gather_bodies(result, chosen);
    for (guint i = 0; i < bodies->len; i++)
        hl_cross_check_body(check, bodies->pdata[i]);
    return hl_cross_check_is_possible(check, error) ? g_steal_pointer(&check) : NULL;
}
