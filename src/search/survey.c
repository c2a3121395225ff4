/* Lists the functions of each build, and keeps the first of each. */
#include "search/survey.h"

#include "search/generated.h"

void hl_survey_free(HlSurvey *survey)
{
    g_array_unref(survey->entries);
    g_ptr_array_unref(survey->results);
    g_free(survey);
}

static int compare_entries(gconstpointer a, gconstpointer b)
{
    return strcmp(((const HlSurveyEntry *)a)->match->function->name,
                  ((const HlSurveyEntry *)b)->match->function->name);
}

/* `seen` holds HlFunction. */
static gboolean add_build(HlSurvey *survey, GHashTable *seen, HlTarget *target, const HlUnit *unit,
                          HlKeep keep, const HlSearchOptions *options, GError **error)
{
    g_autoptr(GError) cause = NULL;
    HlSearchResult *result = hl_search_build(target, unit, keep, options, &cause);
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    if (!result)
        return TRUE;
    g_ptr_array_add(survey->results, result);
    result->matches =
        unit->source ? hl_module_list(result->module, HL_ORIGIN_PROGRAM) : hl_module_list_own(result->module);
    hl_search_prefer_file(target, result->matches);
    for (guint i = 0; i < result->matches->len; i++) {
        const HlMatch *match = result->matches->pdata[i];
        gboolean is_only_inlined = hl_at(match->copies, HlCopy, 0)->scope != 0;
        gboolean waits_for_rebuild = keep == HL_KEEP_NOTHING && options->wants_standalone && is_only_inlined;
        if (!waits_for_rebuild && g_hash_table_add(seen, (gpointer)match->function))
            hl_push(survey->entries, HlSurveyEntry, match, result);
    }
    return TRUE;
}

static gboolean survey_builds(HlSurvey *survey, HlTarget *target, const HlSearchOptions *options,
                              gboolean wants_all, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(hl_function_hash, hl_function_equal);
    /* A program's real build has nearly all that runs; a library's lacks every small function. */
    gboolean rebuilds_programs = wants_all || target->file || options->wants_standalone;
    for (HlKeep keep = HL_KEEP_NOTHING; keep <= HL_KEEP_FUNCTIONS; keep++) {
        for (guint i = 0; i < target->units->len; i++) {
            const HlUnit *unit = hl_at(target->units, HlUnit, i);
            gboolean is_wanted = keep == HL_KEEP_NOTHING || unit->is_library || rebuilds_programs;
            if (is_wanted && !unit->is_extra && !add_build(survey, seen, target, unit, keep, options, error))
                return FALSE;
        }
    }
    g_array_sort(survey->entries, compare_entries);
    return survey->entries->len > 0 ||
           hl_fail(error, HL_ERROR_FAILED, "%s names no functions\n%s", target->request.name,
                   hl_at(target->units, HlUnit, 0)->source
                       ? "a generic function has code only where it is instantiated"
                       : "an address, such as 0x1139, still lists the code there");
}

static gboolean add_declarations(HlSurvey *survey, HlTarget *target, gboolean only_benchmarks, GError **error)
{
    HlSearchResult *result = hl_search_all_declarations(target, only_benchmarks, error);
    if (!result)
        return FALSE;
    g_ptr_array_add(survey->results, result);
    for (guint i = 0; i < result->matches->len; i++)
        hl_push(survey->entries, HlSurveyEntry, result->matches->pdata[i], result);
    return TRUE;
}

static gboolean survey_declarations(HlSurvey *survey, HlTarget *target, gboolean wants_all, GError **error)
{
    if (!wants_all && !add_declarations(survey, target, TRUE, error))
        return FALSE;
    survey->are_benchmarks = survey->entries->len > 0;
    if (!survey->are_benchmarks && !add_declarations(survey, target, FALSE, error))
        return FALSE;
    return survey->entries->len > 0 ||
           hl_fail(error, HL_ERROR_FAILED, "%s has no methods", target->request.name);
}

HlSurvey *hl_survey_new(HlTarget *target, const HlSearchOptions *options, gboolean wants_all, GError **error)
{
    g_autoptr(HlSurvey) survey = g_new(HlSurvey, 1);
    *survey = (HlSurvey){hl_array_new(HlSurveyEntry),
                         .results = g_ptr_array_new_with_free_func((GDestroyNotify)hl_search_result_free)};
    gboolean is_done = hl_target_generates_code(target)
                           ? survey_declarations(survey, target, wants_all, error)
                           : survey_builds(survey, target, options, wants_all, error);
    return is_done ? g_steal_pointer(&survey) : NULL;
}
