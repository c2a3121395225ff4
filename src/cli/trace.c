/* hotloupe trace: runs a program, and says how often each function was called, and how long its calls took.
 */
#include "cli/recording.h"
#include "record/trace/collector.h"
#include "ui/json/report.h"
#include "ui/text/tables.h"

static gboolean run(HlCli *cli, GError **error)
{
    HlRecordingOptions options = {0};
    HlTraceOptions tracing = {0};
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    g_auto(HlProfileView) view = {0};
    const HlOption own[] = {
        {"function", 0, "FUNCTION",
         "trace only this function, which may be in a library; may be repeated (default: all your own "
         "functions)",
         HL_OPTION_LIST, functions},
        {"all", 0, NULL, "trace the libraries' functions too", HL_OPTION_FLAG, &tracing.is_all},
        {"no-inline", 0, NULL,
         "rebuild the project or source file so that the traced functions are not inlined", HL_OPTION_FLAG,
         &tracing.is_rebuilt},
    };
    hl_cli_add_options(cli, own);
    hl_recording_options_add(&options, cli);
    hl_profile_view_add_options(&view, cli);
    if (!hl_cli_parse(cli, G_MAXUINT, error))
        return FALSE;
    if (tracing.is_all && functions->len > 0)
        return hl_fail(error, HL_ERROR_USAGE, "choose either --function or --all");
    g_ptr_array_add(functions, NULL);
    tracing.functions = (GStrv)functions->pdata;
    options.program = (HlProgramChoice){tracing.is_rebuilt, tracing.functions};

    g_autoptr(HlTraceCollector) trace = hl_trace_collector_new(&tracing);
    if (!hl_cli_record(cli, &options, &hl_trace_collector, trace, &view, error))
        return FALSE;
    hl_text_summary(cli->page, view.reading, options.output);
    if (cli->json)
        hl_json_report(cli->json, view.reading);
    return TRUE;
}

const HlCommand hl_trace_command = {
    .name = "trace",
    .operands = "[TARGET [ARG...]]",
    .summary = "run a program, and count and time each call of its functions",
    .examples = "hotloupe trace ./server --port 8080       # options go before the program\n"
                "hotloupe trace .                          # build the project in this folder, and run it\n"
                "hotloupe trace --no-inline .              # also count the smallest functions\n"
                "hotloupe trace --function parse --function malloc ./server",
    .runs_program = TRUE,
    .run = run,
};
