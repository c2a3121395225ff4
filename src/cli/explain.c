/* hotloupe explain: why the hot code is slow, and what to change. */
#include "cli/building.h"
#include "cli/functions.h"
#include "cli/profiles.h"
#include "ui/json/explanation.h"
#include "ui/json/report.h"
#include "ui/text/explanation.h"
#include "ui/text/parts.h"

typedef struct {
    HlCli *cli;
    HlProfileView *view;
    const char *subject; /* FILE or TARGET; NULL for the newest recording */
    HlFunctionChoice function;
    const char *rebuild;
    gboolean shuns_rebuild;
    gboolean shows_remarks;
} Job;

static void show(const Job *job, const HlInquiry *inquiry)
{
    if (job->cli->json)
        hl_json_inquiry(job->cli->json, inquiry);
    hl_text_explanation(job->cli->page, inquiry->explanation, &inquiry->trial, job->shows_remarks);
}

static gboolean explain_recording(const Job *job, GError **error)
{
    HlCli *cli = job->cli;
    if (!job->rebuild &&
        (hl_build_options_name_cargo(&cli->build) || cli->build.flags || cli->build.cpu || cli->build.triple))
        return hl_fail(error, HL_ERROR_USAGE,
                       "build options do not apply to a recording\n"
                       "name a TARGET instead, or add --rebuild TARGET");
    job->view->prefers_running_time = TRUE;
    if (!hl_profile_view_open(job->view, cli, (char *[]){(char *)job->subject, NULL}, error))
        return FALSE;
    const HlReading *reading = job->view->reading;
    if (!hl_reading_suits_explain(reading))
        return hl_fail(error, HL_ERROR_FAILED,
                       "explain needs to know where the CPU time went, and the metric %s does not show that\n"
                       "record the program with `hotloupe cpu`",
                       reading->metric->name);
    g_autoptr(HlCosts) costs = hl_costs_new(reading);
    g_autoptr(GArray) functions = job->function.text
                                      ? hl_choose_in_reading(&job->function, reading, error)
                                      : hl_hot_functions(reading, costs, job->function.all, error);
    g_autoptr(HlInquiry) inquiry = functions ? hl_inquiry_new(&cli->context, error) : NULL;
    HlTargetRequest named = {job->rebuild, NULL, HL_PURPOSE_RUN, cli->build};
    HlRebuildChoice rebuild = {job->shuns_rebuild, job->rebuild ? &named : NULL};
    if (!inquiry || !hl_inquire_into_recording(inquiry, reading, costs, functions, rebuild, error))
        return FALSE;
    if (cli->json)
        hl_json_totals(cli->json, reading);
    hl_put_heading(cli->page, reading);
    hl_end_line(cli->page);
    show(job, inquiry);
    return TRUE;
}

static gboolean explain_target(const Job *job, GError **error)
{
    HlCli *cli = job->cli;
    if (job->rebuild)
        return hl_fail(error, HL_ERROR_USAGE, "--rebuild is for a recording, and %s is not one",
                       job->subject);
    HlTargetRequest request = {job->subject, NULL, HL_PURPOSE_LIST, cli->build, job->function.text};
    request.build.wants_remarks = !job->shuns_rebuild;
    g_autoptr(HlTarget) target = hl_target_open(&request, &cli->context, error);
    if (!target)
        return FALSE;
    HlSearchOptions options = {0};
    g_autoptr(HlSearchResult) result = request.function ? hl_search_function(target, &options, error) : NULL;
    HlRange chosen = {0};
    if (request.function && (!result || !hl_choose_matches(&job->function, result, &chosen, error)))
        return FALSE;
    g_autoptr(HlInquiry) inquiry = hl_inquiry_new(&cli->context, error);
    if (!inquiry)
        return FALSE;
    gboolean is_explained = result ? hl_inquire_into_matches(inquiry, target, result, chosen, error)
                                   : hl_inquire_into_target(inquiry, target, error);
    if (!is_explained)
        return FALSE;
    show(job, inquiry);
    return TRUE;
}

static gboolean run(HlCli *cli, GError **error)
{
    g_auto(HlProfileView) view = {0};
    Job job = {cli, &view};
    const HlOption own[] = {
        {"remarks", 0, NULL, "also quote the compiler's optimisation remarks", HL_OPTION_FLAG,
         &job.shows_remarks},
        {"rebuild", 0, "TARGET",
         "get the compiler's remarks by building this project or source file; use it if hotloupe did not "
         "build the recorded program",
         HL_OPTION_TEXT, &job.rebuild},
        {"no-rebuild", 0, NULL, "build nothing, and leave out the compiler's remarks", HL_OPTION_FLAG,
         &job.shuns_rebuild},
        {"llvm-mca", 0, "PATH", "use this llvm-mca (default: the newest on PATH)", HL_OPTION_SETTING,
         "explain.llvm_mca"},
    };
    hl_function_choice_add_options(
        &job.function, cli, "explain every function that matches; without FUNCTION, every hot function");
    hl_cli_add_options(cli, own);
    hl_profile_view_add_options(&view, cli);
    hl_cli_add_debug_options(cli);
    hl_build_options_add(cli);
    if (!hl_cli_parse(cli, 2, error))
        return FALSE;
    if (job.rebuild && job.shuns_rebuild)
        return hl_fail(error, HL_ERROR_USAGE, "--rebuild cannot be combined with --no-rebuild");
    if (cli->operand_count == 1 && hl_target_is_built(cli->operands[0]))
        job.subject = cli->operands[0];
    else if (!hl_split_operands(cli, &job.subject, &job.function, error))
        return FALSE;
    if (!job.subject && !job.rebuild && hl_build_options_name_cargo(&cli->build))
        job.subject = ".";
    return job.subject && hl_target_is_named_by(job.subject) ? explain_target(&job, error)
                                                             : explain_recording(&job, error);
}

const HlCommand hl_explain_command = {
    .name = "explain",
    .operands = "[FILE|TARGET] [FUNCTION]",
    .summary = "say why a function is slow, and what to change",
    .examples = "hotloupe explain                        # your hottest function in the newest recording\n"
                "hotloupe explain parse --remarks        # also quote the compiler's remarks\n"
                "hotloupe explain before.loupe --all     # all the hot code of that recording\n"
                "hotloupe explain sum.c sum              # from the code alone, without a recording\n"
                "hotloupe explain . parse                # the same, for the project in this folder",
    .run = run,
};
