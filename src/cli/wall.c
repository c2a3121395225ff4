/* hotloupe wall: runs a program, and says where each of its threads ran and waited. */
#include "cli/recording.h"
#include "record/wall/collector.h"
#include "ui/json/report.h"
#include "ui/text/tables.h"

static gboolean run(HlCli *cli, GError **error)
{
    HlRecordingOptions options = {0};
    HlSamplerOptions sampling = {.frequency = HL_DEFAULT_WALL_FREQUENCY, .stack_size = HL_DEFAULT_STACK_SIZE};
    g_auto(HlProfileView) view = {0};
    int kind = HL_SAMPLER_ANY;
    const HlOption own[] = {
        {"frequency", 'F', "HZ", "take this many samples per second that a thread runs (default: 499)",
         HL_OPTION_COUNT, &sampling.frequency, 1},
        {"sampler", 0, "perf|timer",
         "use perf events, or timers and polling of /proc (default: perf, if the system allows it)",
         HL_OPTION_CHOICE, &kind},
    };
    hl_cli_add_options(cli, own);
    hl_recording_options_add_subjects(&options, cli);
    hl_recording_options_add(&options, cli);
    hl_profile_view_add_options(&view, cli);
    if (!hl_cli_parse(cli, G_MAXUINT, error))
        return FALSE;
    sampling.event = hl_event_find(NULL, NULL);

    g_autoptr(HlWallCollector) wall = hl_wall_collector_new((HlSamplerKind)kind, &sampling);
    if (!hl_cli_record(cli, &options, &hl_wall_collector, wall, &view, error))
        return FALSE;
    hl_text_summary(cli->page, view.reading, options.output);
    if (cli->json)
        hl_json_report(cli->json, view.reading);
    return TRUE;
}

const HlCommand hl_wall_command = {
    .name = "wall",
    .operands = "[TARGET [ARG...]]",
    .summary = "run a program, and show where its threads ran and waited",
    .examples = "hotloupe wall ./server --port 8080        # options go before the program\n"
                "hotloupe wall .                           # build the project in this folder, and run it\n"
                "hotloupe wall make -j8                    # child processes are recorded too\n"
                "hotloupe wall --pid 1234 --duration 10    # record a process that is already running",
    .runs_program = TRUE,
    .run = run,
};
