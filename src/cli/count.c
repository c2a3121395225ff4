/* hotloupe count: runs a program under Callgrind, and says how many instructions each function ran. */
#include "cli/recording.h"
#include "record/count/collector.h"
#include "ui/json/report.h"
#include "ui/text/tables.h"

static gboolean run(HlCli *cli, GError **error)
{
    HlRecordingOptions options = {0};
    g_auto(HlProfileView) view = {0};
    hl_recording_options_add(&options, cli);
    hl_profile_view_add_options(&view, cli);
    g_auto(HlCounting) counting = {0};
    if (!hl_cli_parse(cli, G_MAXUINT, error) ||
        !hl_cli_record(cli, &options, &hl_count_collector, &counting, &view, error))
        return FALSE;
    hl_text_summary(cli->page, view.reading, options.output);
    if (cli->json)
        hl_json_report(cli->json, view.reading);
    if (counting.failure)
        cli->status = HL_EXIT_RECORDER_FAILED;
    return TRUE;
}

const HlCommand hl_count_command = {
    .name = "count",
    .operands = "[TARGET [ARG...]]",
    .summary = "run a program under Valgrind, and count each instruction exactly",
    .examples = "hotloupe count ./program input.txt   # options go before the program\n"
                "hotloupe count . input.txt           # build the project in this folder, and run it\n"
                "hotloupe annotate                    # afterwards, show how often each instruction ran",
    .runs_program = TRUE,
    .run = run,
};
