/* The steps of an inquiry, and the notes on what it had to do without. */
#include "explain/inquiry.h"

#include "base/files.h"
#include "explain/model.h"
#include "profile/table.h"
#include "search/generated.h"
#include "target/mentions.h"

#define LEAST_SHARE_TO_CHOOSE 0.05

HlInquiry *hl_inquiry_new(const HlContext *context, GError **error)
{
    HlDisassembler *disassembler = hl_disassembler_new(context, HL_SYNTAX_INTEL, error);
    if (!disassembler)
        return NULL;
    HlInquiry *inquiry = g_new(HlInquiry, 1);
    *inquiry =
        (HlInquiry){hl_explanation_new(),
                    .context = context,
                    .disassembler = disassembler,
                    .generated = g_ptr_array_new_with_free_func((GDestroyNotify)hl_variant_listings_free),
                    .copies = hl_array_new(HlCopy),
                    .special_builds = g_hash_table_new(NULL, NULL)};
    return inquiry;
}

void hl_inquiry_free(HlInquiry *inquiry)
{
    hl_explanation_free(inquiry->explanation);
    g_strfreev(inquiry->trial.arguments);
    g_array_unref(inquiry->copies);
    g_hash_table_unref(inquiry->special_builds);
    g_ptr_array_unref(inquiry->generated);
    g_clear_pointer(&inquiry->remembered, hl_remembered_target_free);
    hl_disassembler_free(inquiry->disassembler);
    g_clear_pointer(&inquiry->survey, hl_survey_free);
    g_free(inquiry);
}

static gboolean explain(HlInquiry *inquiry, const HlExplainOptions *options, GError **error)
{
    if (!hl_explain_copies(inquiry->explanation, options, inquiry->copies, error))
        return FALSE;
    hl_explanation_add_model(inquiry->explanation, inquiry->context);
    return TRUE;
}

/* Whether a compiler that hotloupe can ask has made any of the code. */
static gboolean could_have_remarks(const HlInquiry *inquiry)
{
    GPtrArray *functions = inquiry->explanation->functions;
    for (guint i = 0; i < functions->len; i++) {
        const HlFunction *function = functions->pdata[i];
        if (function->language != HL_LANGUAGE_CSHARP && function->origin != HL_ORIGIN_TOOLCHAIN)
            return TRUE;
    }
    return FALSE;
}

/* The program is the first module that hotloupe has built. */
static HlModule *recall_program(HlInquiry *inquiry, const HlProfile *profile)
{
    for (guint i = 0; i < profile->modules->len; i++) {
        HlModule *module = profile->modules->pdata[i];
        if (module->is_executable && (inquiry->remembered = hl_target_recall(module->path)))
            return module;
    }
    return NULL;
}

static void plan_trial(HlInquiry *inquiry, const HlProfile *profile, const HlTargetRequest *request)
{
    HlTrial *trial = &inquiry->trial;
    GStringChunk *strings = inquiry->explanation->strings;
    g_auto(GStrv) words = NULL;
    if (profile->run.command && g_shell_parse_argv(profile->run.command, NULL, &words, NULL))
        trial->arguments = g_strdupv(words + 1);
    if (!request) {
        trial->name = words ? hl_intern(strings, words[0]) : "PROGRAM";
        return;
    }
    trial->name = request->name;
    trial->build = request->build;
    trial->is_built = TRUE;
    if (!inquiry->remembered)
        return;
    if (!hl_is_same_file(inquiry->remembered->folder, "."))
        trial->folder = inquiry->remembered->folder;
    /* Left to itself, `bench` would take a project's benchmarks, and not the program that was recorded. */
    gboolean names_unit = FALSE;
    for (guint kind = 0; kind < HL_CARGO_KINDS; kind++)
        names_unit |= trial->build.named[kind] || trial->build.every[kind];
    if (words && !names_unit && strcmp(words[0], request->name) != 0)
        trial->build.named[HL_CARGO_BIN] = hl_intern(strings, words[0]);
}

/* Gives NULL if there is nothing to build, or nothing in the program that remarks could be about. */
static HlRemarks *rebuild_program(HlInquiry *inquiry, const HlTargetRequest *request, const HlModule *program)
{
    g_autoptr(GArray) copies = hl_array_new(HlCopy);
    for (guint i = 0; i < inquiry->copies->len; i++) {
        const HlCopy *copy = hl_at(inquiry->copies, HlCopy, i);
        const HlModule *module = copy->body->module;
        gboolean is_own_library = !module->is_executable && hl_is_product_of_project(module->path);
        if (is_own_library || (program ? module == program : module->is_executable))
            g_array_append_vals(copies, copy, 1);
    }
    if (copies->len == 0)
        return NULL;
    return hl_rebuild_for_remarks(request, inquiry->remembered, copies, inquiry->disassembler,
                                  inquiry->context, &inquiry->remarks);
}

static gboolean add_recorded_function(HlInquiry *inquiry, const HlReading *reading, const HlCosts *costs,
                                      guint32 function)
{
    g_autoptr(GArray) costed = hl_costs_copies(costs, function);
    for (guint i = 0; i < costed->len; i++)
        g_array_append_val(inquiry->copies, hl_at(costed, HlCostedCopy, i)->copy);
    if (costed->len > 0)
        g_ptr_array_add(inquiry->explanation->functions,
                        (gpointer)hl_profile_function(reading->profile, function));
    return costed->len > 0;
}

guint32 hl_function_to_explain(const HlReading *reading, GArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        const HlTableRow *row = hl_at(rows, HlTableRow, i);
        if (row->self < LEAST_SHARE_TO_CHOOSE * reading->total)
            break;
        if (hl_profile_is_own(reading->profile, row->function) ||
            hl_profile_is_dependency(reading->profile, row->function))
            return row->function;
    }
    return hl_function_to_look_into(reading, rows);
}

static void add_if_it_has_code(GArray *ids, const HlCosts *costs, guint32 function)
{
    g_autoptr(GArray) copies = hl_costs_copies(costs, function);
    if (copies->len > 0)
        g_array_append_val(ids, function);
}

GArray *hl_hot_functions(const HlReading *reading, const HlCosts *costs, gboolean wants_all, GError **error)
{
    g_autoptr(GArray) rows = hl_table_of_functions(reading);
    g_autoptr(GArray) ids = hl_array_new(guint32);
    if (!wants_all && rows->len > 0)
        add_if_it_has_code(ids, costs, hl_function_to_explain(reading, rows));
    for (guint i = 0; i < rows->len; i++) {
        const HlTableRow *row = hl_at(rows, HlTableRow, i);
        if (ids->len > 0 && !(wants_all && hl_is_notable(&(HlExplainOptions){.reading = reading}, row->self)))
            break;
        add_if_it_has_code(ids, costs, row->function);
    }
    if (ids->len > 0)
        return g_steal_pointer(&ids);
    hl_fail(error, HL_ERROR_FAILED,
            "there is nothing to explain: the profile has no %s\nrecord the program with `hotloupe cpu`%s",
            rows->len ? "machine code" : "samples", rows->len ? "" : "; --repeat helps if it is short");
    return NULL;
}

gboolean hl_inquire_into_recording(HlInquiry *inquiry, const HlReading *reading, const HlCosts *costs,
                                   GArray *functions, HlRebuildChoice rebuild, GError **error)
{
    const HlProfile *profile = reading->profile;
    gboolean has_code = FALSE;
    for (guint i = 0; i < functions->len; i++)
        has_code |= add_recorded_function(inquiry, reading, costs, *hl_at(functions, guint32, i));
    if (!has_code)
        return hl_fail(
            error, HL_ERROR_FAILED,
            "the profile has no machine code for %s\nrecord the program with `hotloupe cpu`, or name its "
            "file: hotloupe explain PROGRAM FUNCTION",
            hl_reading_name(reading, *hl_at(functions, guint32, 0)));

    const HlModule *program = rebuild.named ? NULL : recall_program(inquiry, profile);
    const HlTargetRequest *request = inquiry->remembered ? &inquiry->remembered->request : rebuild.named;
    plan_trial(inquiry, profile, request);
    gboolean wants_remarks = could_have_remarks(inquiry) && !rebuild.is_forbidden;
    g_autoptr(HlRemarks) remarks =
        wants_remarks && request ? rebuild_program(inquiry, request, program) : NULL;
    if (wants_remarks && !request)
        hl_explanation_note(inquiry->explanation,
                            "hotloupe did not build this program, so it cannot ask the compiler why a loop "
                            "was not vectorised or a call not inlined. Name its project or its source file "
                            "with --rebuild TARGET to add those reasons.");
    else if (could_have_remarks(inquiry) && !remarks)
        hl_explanation_note(
            inquiry->explanation,
            "Without the compiler's remarks, a loop that was not vectorised may have no finding.");
    HlExplainOptions options = {profile->own_origin, reading, costs, remarks};
    return explain(inquiry, &options, error);
}

static gboolean add_generated_copies(HlInquiry *inquiry, HlTarget *target, const HlSearchResult *result,
                                     const HlMatch *match, GError **error)
{
    g_autoptr(HlLister) lister = hl_lister_new(inquiry->disassembler, HL_ORIGIN_PROGRAM, NULL);
    HlVariantListings *variants =
        hl_search_variant_listings(target, result, match, HL_TIER_FINAL, lister, error);
    if (!variants)
        return FALSE;
    g_ptr_array_add(inquiry->generated, variants);
    for (guint i = 0; i < variants->listings->len; i++)
        g_array_append_val(inquiry->copies, ((HlListing *)variants->listings->pdata[i])->copy);
    return TRUE;
}

static gboolean add_match(HlInquiry *inquiry, HlTarget *target, const HlSearchResult *result,
                          const HlMatch *match, GError **error)
{
    g_ptr_array_add(inquiry->explanation->functions, (gpointer)match->function);
    if (result->is_generated)
        return add_generated_copies(inquiry, target, result, match, error);
    if (result->remark)
        g_hash_table_insert(inquiry->special_builds, (gpointer)match->function,
                            (gpointer)hl_intern(inquiry->explanation->strings, result->remark));
    g_array_append_vals(inquiry->copies, match->copies->data, hl_search_copy_count(result, match));
    return TRUE;
}

static gboolean has_loop_in(const HlExplanation *explanation, const HlFunction *function)
{
    for (guint i = 0; i < explanation->loops->len; i++) {
        const HlExplainedLoop *loop = hl_at(explanation->loops, HlExplainedLoop, i);
        if (hl_function_equal(hl_body_scope(loop->body, 0)->function, function))
            return TRUE;
    }
    return FALSE;
}

/* Among many functions, only those of which something is shown need a note. */
static void note_special_builds(const HlInquiry *inquiry)
{
    HlExplanation *explanation = inquiry->explanation;
    for (guint i = 0; i < explanation->functions->len; i++) {
        const HlFunction *function = explanation->functions->pdata[i];
        const char *remark = g_hash_table_lookup(inquiry->special_builds, function);
        if (remark && (explanation->functions->len == 1 || has_loop_in(explanation, function)))
            hl_explanation_note(explanation, "%s is %s.", function->name, remark);
    }
}

static gboolean has_main(const HlTarget *target)
{
    g_auto(HlMention) mention = hl_unit_mention(hl_at(target->units, HlUnit, 0), "main");
    return mention.kind >= HL_MENTION_DEFINITION;
}

static gboolean explain_added(HlInquiry *inquiry, HlTarget *target, GError **error)
{
    const HlTargetRequest *request = &target->request;
    gboolean is_built = hl_at(target->units, HlUnit, 0)->source && !hl_target_generates_code(target);
    inquiry->trial = (HlTrial){NULL, request->name, request->build, is_built};
    for (guint i = 0; request->build.wants_remarks && i < inquiry->copies->len; i++)
        if (!hl_target_add_remarks(target, hl_at(inquiry->copies, HlCopy, i)->body, error))
            return FALSE;
    g_autoptr(HlRemarks) remarks =
        is_built && request->build.wants_remarks ? hl_remarks_parse(target->remarks->str) : NULL;
    inquiry->remarks = remarks ? HL_REMARKS_USED : HL_REMARKS_NOT_ASKED;
    if (!is_built && could_have_remarks(inquiry))
        hl_explanation_note(
            inquiry->explanation,
            "%s is already compiled, so hotloupe cannot ask the compiler why a loop was not vectorised or a "
            "call not inlined. Name its project or its source file to add those reasons.",
            request->name);
    HlExplainOptions options = {HL_ORIGIN_PROGRAM, .remarks = remarks};
    if (!explain(inquiry, &options, error))
        return FALSE;
    note_special_builds(inquiry);
    if (target->file && !has_main(target) && inquiry->explanation->findings->len > 0) {
        inquiry->trial = (HlTrial){.name = "PROGRAM"};
        hl_explanation_note(inquiry->explanation,
                            "%s has no main function, so PROGRAM stands for a program or benchmark of yours "
                            "that calls this code.",
                            request->name);
    }
    return TRUE;
}

gboolean hl_inquire_into_matches(HlInquiry *inquiry, HlTarget *target, const HlSearchResult *result,
                                 HlRange matches, GError **error)
{
    for (guint64 i = matches.start; i < matches.end; i++)
        if (!add_match(inquiry, target, result, result->matches->pdata[i], error))
            return FALSE;
    return explain_added(inquiry, target, error);
}

gboolean hl_inquire_into_target(HlInquiry *inquiry, HlTarget *target, GError **error)
{
    inquiry->survey = hl_survey_new(target, &(HlSearchOptions){0}, FALSE, error);
    if (!inquiry->survey)
        return FALSE;
    for (guint i = 0; i < inquiry->survey->entries->len; i++) {
        const HlSurveyEntry *entry = hl_at(inquiry->survey->entries, HlSurveyEntry, i);
        if (!add_match(inquiry, target, entry->result, entry->match, error))
            return FALSE;
    }
    return explain_added(inquiry, target, error);
}
