/* Runs the program under a collector, and says how it ended. */
#include "cli/recording.h"

#include "cli/building.h"

void hl_recording_options_add(HlRecordingOptions *options, HlCli *cli)
{
    const HlOption table[] = {
        {"output", 'o', "FILE", "record to FILE instead of the folder ./.hotloupe", HL_OPTION_TEXT,
         &options->output},
        {"duration", 0, "SECONDS", "stop after this long, and end the program if hotloupe started it",
         HL_OPTION_TIME, &options->duration},
        {"build", 0, "COMMAND", "first build TARGET with this shell command", HL_OPTION_TEXT,
         &options->build},
        {"no-embed-source", 0, NULL, "keep source text out of the recording", HL_OPTION_FLAG,
         &options->omits_source},
    };
    hl_cli_add_options(cli, table);
    hl_cli_add_debug_options(cli);
    hl_build_options_add(cli);
}

void hl_recording_options_add_subjects(HlRecordingOptions *options, HlCli *cli)
{
    const HlOption table[] = {
        {"pid", 0, "PID", "record a process that is already running", HL_OPTION_COUNT, &options->pid, 1},
        {"repeat", 0, "N", "run a short program N times, into one recording", HL_OPTION_COUNT, &options->runs,
         1},
    };
    hl_cli_add_options(cli, table);
}

static gboolean fail_to_start(HlCli *cli, GError **error)
{
    if (g_error_matches(*error, HL_ERROR, HL_ERROR_NOT_FOUND))
        cli->status = HL_EXIT_NO_PROGRAM;
    else if (g_error_matches(*error, HL_ERROR, HL_ERROR_CANNOT_RUN))
        cli->status = HL_EXIT_CANNOT_RUN;
    return FALSE;
}

/* The commonest slip: our options after the program are the program's. */
static void hint_at_late_options(HlCli *cli)
{
    for (guint i = 2; i < cli->operand_count; i++)
        if (strcmp(cli->operands[i - 1], "-o") == 0 && g_str_has_suffix(cli->operands[i], ".loupe") &&
            !g_str_has_suffix(cli->operands[0], "hotloupe"))
            hl_warn(cli->context.sink, "late-option",
                    "-o %s was passed to the program\n"
                    "put hotloupe's options before the program's name",
                    cli->operands[i]);
}

static void tell_ending(HlCli *cli, const HlRecordResult *result)
{
    if (result->signal && result->signal != SIGINT)
        hl_say(cli->context.sink, HL_SAY_STATUS,
               "the program was ended by signal %d (%s); this is its profile up to then", result->signal,
               g_strsignal(result->signal));
    else if (result->exit_code && !result->signal)
        hl_say(cli->context.sink, HL_SAY_STATUS, "the program exited with status %d", result->exit_code);
    hl_say(cli->context.sink, HL_SAY_DETAIL, "recorded to %s", result->path);
}

static HlProgram *resolve(HlCli *cli, const HlRecordingOptions *options, GError **error)
{
    if (options->build && !hl_run_build_command(options->build, NULL, cli->context.sink, error))
        return NULL;
    HlTargetRequest request = hl_request_to_run(cli, HL_PURPOSE_RUN);
    return hl_program_to_record(&request, options->program, &cli->context, error);
}

gboolean hl_cli_record(HlCli *cli, const HlRecordingOptions *options, const HlCollector *collector,
                       gpointer state, HlProfileView *view, GError **error)
{
    if (options->pid && cli->operand_count)
        return hl_fail(error, HL_ERROR_USAGE, "name either a program to run or a --pid, not both");
    if (options->pid && options->runs)
        return hl_fail(error, HL_ERROR_USAGE, "--repeat needs a program to run, and not a --pid");
    g_autoptr(HlProgram) program = options->pid ? NULL : resolve(cli, options, error);
    if (program)
        program->runs = options->runs;
    if (options->pid && !options->duration && kill((pid_t)options->pid, 0) == 0)
        hl_say(cli->context.sink, HL_SAY_STATUS, "recording process %u until it ends, or you press Ctrl-C",
               options->pid);
    HlRecordOptions record = {program,
                              (pid_t)options->pid,
                              options->output,
                              options->duration,
                              !options->omits_source,
                              options->windows,
                              .on_dotnet = options->on_dotnet};
    HlRecordResult result;
    if ((!program && !options->pid) || !hl_record(collector, state, &record, &cli->context, &result, error))
        return fail_to_start(cli, error);
    g_autofree char *path = result.path;
    if (options->run)
        *options->run = result.run;
    if (path) {
        (void)fputc('\n', stderr);
        tell_ending(cli, &result);
        hint_at_late_options(cli);
    }
    if (path && !hl_profile_view_open(view, cli, (char *[]){path, NULL}, error))
        return FALSE;
    cli->status = result.exit_code;
    return TRUE;
}
