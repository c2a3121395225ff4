/* One build of a target, and the copies of a function in it. */
#include "module/elf/elf.h"
#include "search/search.h"

void hl_search_result_free(HlSearchResult *result)
{
    g_free(result->path);
    g_free(result->types);
    g_clear_pointer(&result->matches, g_ptr_array_unref);
    g_clear_pointer(&result->excerpts, g_ptr_array_unref);
    g_clear_pointer(&result->module, hl_module_unref);
    g_clear_pointer(&result->own_target, hl_target_free);
    g_free(result);
}

static const char *remark_for(const HlUnit *unit, HlKeep keep)
{
    if (keep == HL_KEEP_NOTHING)
        return NULL;
    return unit->is_library
               ? "normally compiled only as part of its callers; this is what it compiles to alone (rebuilt)"
               : "optimised into its callers, or unused; this is what it compiles to alone (rebuilt)";
}

HlSearchResult *hl_search_build(HlTarget *target, const HlUnit *unit, HlKeep keep,
                                const HlSearchOptions *options, GError **error)
{
    const HlContext *context = target->context;
    g_autoptr(HlProgram) program = hl_target_build(target, unit, (HlRecipe){keep, options->emit}, error);
    if (!program)
        return NULL;
    g_autoptr(HlSearchResult) result = g_new(HlSearchResult, 1);
    *result = (HlSearchResult){g_strdup(program->path), .remark = remark_for(unit, keep),
                               .only_alone = options->wants_standalone || keep != HL_KEEP_NOTHING};
    if (options->emit != HL_EMIT_CODE)
        return g_steal_pointer(&result);
    /* Under LTO a library holds bitcode, and only the rebuild has machine code. */
    gboolean may_lack_code = unit->is_library && keep == HL_KEEP_NOTHING;
    if (!(result->module = hl_elf_module_open(program->path, context, may_lack_code ? NULL : error)))
        return NULL;
    const char *advice =
        unit->is_library || keep != HL_KEEP_NOTHING ? NULL : hl_module_debug_advice(result->module);
    if (advice)
        hl_warn(context->sink, "no-debug-info", "%s", advice);
    return g_steal_pointer(&result);
}

static gboolean is_in_file(const HlMatch *match, const char *file)
{
    g_autofree char *declared = match->function->file ? realpath(match->function->file, NULL) : NULL;
    return g_strcmp0(declared, file) == 0;
}

void hl_search_prefer_file(const HlTarget *target, GPtrArray *matches)
{
    g_autofree char *file = target->file ? realpath(target->file, NULL) : NULL;
    gboolean has_any = FALSE;
    for (guint i = 0; file && !has_any && i < matches->len; i++)
        has_any = is_in_file(matches->pdata[i], file);
    for (guint i = matches->len; has_any && i-- > 0;)
        if (!is_in_file(matches->pdata[i], file))
            g_ptr_array_remove_index(matches, i);
}

guint hl_search_copy_count(const HlSearchResult *result, const HlMatch *match)
{
    guint count = 0;
    while (count < match->copies->len && hl_at(match->copies, HlCopy, count)->scope == 0)
        count++;
    return result->only_alone && count > 0 ? count : match->copies->len;
}

HlListing *hl_search_listing(const HlSearchResult *result, const HlMatch *match, guint copy, HlLister *lister,
                             GError **error)
{
    HlCopy chosen = *hl_at(match->copies, HlCopy, copy);
    gboolean is_alias = !hl_function_equal(hl_copy_function(chosen), match->function);
    HlListing *listing = hl_listing_new(lister, chosen, is_alias ? match->function : NULL, error);
    if (listing && result->remark)
        hl_listing_mark_rebuilt(listing, result->remark);
    return listing;
}
