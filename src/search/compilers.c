/* Searches a target of its own for each compiler. */
#include "search/compilers.h"

HlSearchResult *hl_search_with(const HlTargetRequest *request, const char *with, HlSearchOptions options,
                               const HlContext *context, GPtrArray *inputs, GError **error)
{
    HlTargetRequest changed = *request;
    changed.build.with = with;
    g_autoptr(HlTarget) target = hl_target_open(&changed, context, error);
    if (!target)
        return NULL;
    /* Compilers inline differently, and only the function alone compares like with like. */
    options.wants_standalone = TRUE;
    HlSearchResult *result = hl_search_function(target, &options, error);
    if (inputs)
        g_ptr_array_extend_and_steal(inputs, hl_target_inputs(target));
    if (result)
        result->own_target = g_steal_pointer(&target);
    return result;
}
