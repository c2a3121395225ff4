/* hotloupe bench: its options, and what it shows. */
#include "ui/json/bench.h"
#include "base/files.h"
#include "base/units.h"
#include "bench/parameters.h"
#include "cli/building.h"
#include "ui/exports/timings.h"
#include "ui/html/page.h"
#include "ui/text/bench.h"
#include "ui/text/parts.h"

#include <signal.h>
#include <unistd.h>

#define USUAL_MARGIN_PERCENT 2
#define USUAL_MARGIN_PERCENT_OF_COUNTS 0.1
#define UNSAID G_MAXUINT
#define REDRAW_INTERVAL (100 * HL_NS_PER_MS)
#define WIPE_LINE "\r\033[K"

typedef struct {
    HlCli *cli;
    HlBenchRequest request;
    GRegex *filter;
    gboolean only_lists;
    const char *exports[HL_TIMINGS_FORMATS];
    guint64 next_redraw;
} Job;

static void clear_job(Job *job)
{
    g_array_unref(job->request.parameters);
    g_ptr_array_unref(job->request.prepares);
    g_ptr_array_unref(job->request.names);
    g_clear_pointer(&job->filter, g_regex_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, clear_job)

static gboolean is_option(const char *word, const char *letter, const char *name)
{
    return strcmp(word, letter) == 0 || strcmp(word, name) == 0;
}

/* Takes -L and -P, which have several values each, out of the command line. */
static gboolean take_parameters(char **words, GArray *parameters, GError **error)
{
    const char *step = "1";
    for (char **word = words; *word && word[1]; word++)
        if (is_option(*word, "-D", "--parameter-step-size"))
            step = word[1];
    while (*words && strcmp(*words, "--") != 0) {
        gboolean is_list = is_option(*words, "-L", "--parameter-list");
        if (!is_list && !is_option(*words, "-P", "--parameter-scan")) {
            words++;
            continue;
        }
        guint values = is_list ? 2 : 3;
        guint left = g_strv_length(words);
        if (left <= values)
            return hl_fail(error, HL_ERROR_USAGE, "%s needs %s", *words,
                           is_list ? "NAME A,B,..." : "NAME MIN MAX");
        gboolean is_added =
            is_list ? hl_parameters_add_list(parameters, words[1], words[2], error)
                    : hl_parameters_add_scan(parameters, words[1], words[2], words[3], step, error);
        if (!is_added)
            return FALSE;
        memmove(words, words + values + 1, (left - values) * sizeof *words);
    }
    return TRUE;
}

/* -p is Cargo's --package, and hyperfine's --prepare, which may be given several times. */
static GPtrArray *values_of_p(char **words)
{
    GPtrArray *values = g_ptr_array_new();
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strcmp(*words, "-p") == 0 && words[1])
            g_ptr_array_add(values, *++words);
        else if (g_str_has_prefix(*words, "-p"))
            g_ptr_array_add(values, *words + strlen("-p"));
    return values;
}

static gboolean names_packages(const HlBenchRequest *request)
{
    for (guint i = 0; i < request->command_count; i++) {
        g_auto(GStrv) words = NULL;
        const char *operand = request->operands[i];
        gboolean is_command =
            !g_file_test(operand, G_FILE_TEST_EXISTS) && g_shell_parse_argv(operand, NULL, &words, NULL);
        if (hl_target_has_packages(is_command ? words[0] : operand))
            return TRUE;
    }
    return request->command_count == 0 || request->build_options.manifest_path;
}

static gboolean parse(Job *job, GError **error)
{
    HlCli *cli = job->cli;
    HlBenchRequest *request = &job->request;
    HlPlan *plan = &request->plan;
    const char *filter = NULL;
    gboolean is_dry = FALSE;
    guint runs = 0;
    int clock = HL_CLOCK_WALL;
    double margin = -1;
    double slower_percent = -1;
    double allocations_percent = -1;
    gboolean shows_output = FALSE;
    const HlOption options[] = {
        {"filter", 0, "REGEX", "run only the benchmarks whose names match", HL_OPTION_TEXT, &filter},
        {"list", 0, NULL, "list the benchmarks without running them", HL_OPTION_FLAG, &job->only_lists},
        {"dry", 0, NULL, "run each benchmark once, to check that it works", HL_OPTION_FLAG, &is_dry},
        {"heap", 0, NULL, "also count allocations, in a separate run", HL_OPTION_FLAG,
         &request->counts_allocations},
        {"profile-diff", 0, NULL, "also show which functions became faster or slower", HL_OPTION_FLAG,
         &request->diffs_profiles},
        {"save", 0, "NAME", "keep this build under a name, for a later --baseline", HL_OPTION_TEXT,
         &request->save},
        {"baseline", 0, "NAME",
         "compare with the build that was saved as NAME, instead of the previous build", HL_OPTION_TEXT,
         &request->baseline},
        {"against", 0, "GITREF", "build this git commit in a separate checkout, and compare with it",
         HL_OPTION_TEXT, &request->against},
        {"build", 0, "COMMAND",
         "build TARGET with this shell command, both here and in the checkout of --against", HL_OPTION_TEXT,
         &request->build},
        {"fail-slower", 0, "PERCENT", "exit with status 3 if a benchmark is more than PERCENT slower",
         HL_OPTION_NUMBER, &slower_percent},
        {"fail-allocations", 0, "PERCENT",
         "exit with status 3 if a benchmark's allocations grew by more than PERCENT", HL_OPTION_NUMBER,
         &allocations_percent},
        {"allow-missing", 0, NULL,
         "let --fail-slower and --fail-allocations pass if a benchmark was removed, or if there is no "
         "baseline",
         HL_OPTION_FLAG, &request->allows_missing},
        {"time", 0, "SECONDS",
         "measure each benchmark for at most this long (default: 8, or 2 without a baseline)", HL_OPTION_TIME,
         &plan->time},
        {"clock", 0, "wall|cpu|instructions",
         "compare by elapsed time (the default), by CPU time, or by instructions counted under Valgrind",
         HL_OPTION_CHOICE, &clock},
        {"margin", 0, "PERCENT",
         "the largest change that may be called `same` (default: 2, or 0.1 for instructions)",
         HL_OPTION_NUMBER, &margin},
        {"warmup", 'w', "N", "do N runs before measuring (default: 1, or 0 for instructions)",
         HL_OPTION_COUNT, &plan->warmup},
        {"runs", 'r', "N", "measure exactly N runs; --min-runs and --max-runs set a range instead",
         HL_OPTION_COUNT, &runs, 1},
        {"min-runs", 'm', "N", NULL, HL_OPTION_COUNT, &plan->least_runs, 1},
        {"max-runs", 'M', "N", NULL, HL_OPTION_COUNT, &plan->most_runs, 1},
        {"prepare", 0, "COMMAND",
         "run this command before each run; --setup runs a command once at the start, and --cleanup once at "
         "the end",
         HL_OPTION_LIST, request->prepares},
        {"setup", 's', "COMMAND", NULL, HL_OPTION_TEXT, &request->setup},
        {"cleanup", 'c', "COMMAND", NULL, HL_OPTION_TEXT, &request->cleanup},
        {"parameter-list", 'L', "NAME A,B,...",
         "run the command once for each value, which replaces {NAME} in it", HL_OPTION_IGNORED},
        {"parameter-scan", 'P', "NAME MIN MAX",
         "run the command for each number from MIN to MAX; -D sets the step", HL_OPTION_IGNORED},
        {"parameter-step-size", 'D', "STEP", NULL, HL_OPTION_IGNORED},
        {"command-name", 'n', "NAME", "show the next command under this name", HL_OPTION_LIST,
         request->names},
        {"shell", 'S', "SHELL", "run commands through this shell", HL_OPTION_TEXT, &request->shell},
        {"no-shell", 'N', NULL, NULL, HL_OPTION_IGNORED},
        {"input", 0, "FILE", "give the commands this file as standard input", HL_OPTION_TEXT,
         &request->input},
        {"output", 0, "WHERE",
         "send the commands' standard output to null (the default), pipe, inherit or a file", HL_OPTION_TEXT,
         &request->output},
        {"show-output", 0, NULL, NULL, HL_OPTION_FLAG, &shows_output},
        {"ignore-failure", 'i', NULL, "continue if a command fails", HL_OPTION_FLAG, &request->may_fail},
        {"runner", 0, "NAME",
         "name the program's benchmark harness, if it is not recognised correctly: command, criterion, "
         "divan, google, libtest or hotloupe",
         HL_OPTION_TEXT, &request->runner},
        {"export-json", 0, "FILE",
         "write the times in hyperfine's JSON format; --export-csv and --export-markdown write tables",
         HL_OPTION_TEXT, &job->exports[HL_TIMINGS_JSON]},
        {"export-csv", 0, "FILE", NULL, HL_OPTION_TEXT, &job->exports[HL_TIMINGS_CSV]},
        {"export-markdown", 0, "FILE", NULL, HL_OPTION_TEXT, &job->exports[HL_TIMINGS_MARKDOWN]},
    };
    hl_cli_add_options(cli, options);
    hl_cli_add_html_option(cli);
    hl_build_options_add(cli);
    g_autoptr(GPtrArray) p_values = values_of_p(cli->words);
    if (!take_parameters(cli->words, request->parameters, error) || !hl_cli_parse(cli, G_MAXUINT, error))
        return FALSE;
    if (runs || is_dry)
        plan->least_runs = plan->most_runs = is_dry ? 1 : runs;
    if (is_dry || plan->warmup == UNSAID)
        plan->warmup = is_dry || clock == HL_CLOCK_INSTRUCTIONS ? 0 : 1;
    plan->limit = slower_percent >= 0 ? 1 + slower_percent / 100 : 0;
    request->allocation_limit = allocations_percent >= 0 ? 1 + allocations_percent / 100 : 0;
    request->counts_allocations |= allocations_percent >= 0;
    if (shows_output)
        request->output = "inherit";
    if (g_strcmp0(request->input, "null") == 0)
        request->input = NULL;
    if (plan->most_runs && plan->least_runs > plan->most_runs)
        return hl_fail(error, HL_ERROR_USAGE, "--min-runs is more than --max-runs");
    if (job->only_lists && cli->html_file)
        return hl_fail(error, HL_ERROR_USAGE,
                       "--list measures nothing, so the page of --html would be empty");
    if (request->baseline && request->against)
        return hl_fail(error, HL_ERROR_USAGE, "choose one of --baseline and --against");
    if (g_strcmp0(request->shell, "none") == 0 || g_strcmp0(request->shell, "default") == 0)
        request->shell = strcmp(request->shell, "none") == 0 ? NULL : "sh";
    request->operands = cli->operands;
    request->command_count = cli->dashes_at < 0 ? cli->operand_count : (guint)cli->dashes_at;
    request->build_options = cli->build;
    if (p_values->len > 0 && !names_packages(request)) {
        g_ptr_array_extend(request->prepares, p_values, NULL, NULL);
        request->build_options.package = NULL;
    }
    request->clock = (HlClock)clock;
    gboolean counts = clock == HL_CLOCK_INSTRUCTIONS;
    if (counts && (request->diffs_profiles || job->exports[HL_TIMINGS_JSON] || job->exports[HL_TIMINGS_CSV]))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--profile-diff, --export-json and --export-csv need times, which --clock "
                       "instructions does not measure\n"
                       "use --json or --export-markdown, which also name the functions whose counts changed");
    if (counts && request->output)
        return hl_fail(error, HL_ERROR_USAGE,
                       "--output cannot be combined with --clock instructions, which discards all output");
    if (margin < 0)
        margin = counts ? USUAL_MARGIN_PERCENT_OF_COUNTS : USUAL_MARGIN_PERCENT;
    request->margin = margin / 100;
    request->keeps_nothing = job->only_lists || is_dry;
    if (!hl_compile_option("filter", filter, &job->filter, error))
        return FALSE;
    request->filter = job->filter;
    return TRUE;
}

static void draw_progress(gpointer data, const char *name, guint rounds, double done)
{
    Job *job = data;
    if (hl_now() < job->next_redraw)
        return;
    job->next_redraw = hl_now() + REDRAW_INTERVAL;
    g_autoptr(HlPage) line = hl_cli_new_page(job->cli, stderr);
    hl_text_bench_progress(line, name, rounds, done);
    (void)fprintf(stderr, WIPE_LINE "%s", line->text->str);
}

static void show_names(HlCli *cli, const HlBench *bench)
{
    if (cli->json)
        hl_json_benchmarks(cli->json, bench);
    hl_text_benchmarks(cli->page, bench);
}

static void show_profile_diff(HlCli *cli, HlBench *bench)
{
    g_auto(HlProfileDiff) diff = {0};
    if (!hl_bench_diff_profiles(bench, &diff))
        return;
    if (cli->json)
        hl_json_profile_diff(cli->json, &diff);
    hl_text_profile_diff(cli->page, &diff);
}

static void show_results(const Job *job, HlBench *bench)
{
    HlCli *cli = job->cli;
    const HlMeasurement *measurement = bench->measurement;
    hl_text_bench(cli->page, measurement);
    if (!measurement->is_interrupted && job->request.diffs_profiles)
        show_profile_diff(cli, bench);
    hl_text_bench_outcome(cli->page, measurement);
    if (cli->json)
        hl_json_bench(cli->json, measurement);
    if (cli->html_file)
        hl_html_add_measurement(cli->json, measurement);
    for (HlTimingsFormat format = 0; format < HL_TIMINGS_FORMATS; format++) {
        if (!job->exports[format])
            continue;
        g_autofree char *text = hl_export_timings(measurement, format);
        g_autoptr(GError) cause = NULL;
        hl_write_file(job->exports[format], text, strlen(text), &cause);
        hl_bench_note_failure(bench, &cause, "an export");
    }
}

static gboolean run_steps(Job *job, HlBench *bench, GError **error)
{
    if (!hl_bench_prepare(bench, error))
        return FALSE;
    if (job->only_lists) {
        show_names(job->cli, bench);
        return TRUE;
    }
    gboolean is_measured = hl_bench_measure(bench, error);
    if (job->next_redraw)
        (void)fputs(WIPE_LINE, stderr);
    if (!is_measured)
        return FALSE;
    hl_bench_examine(bench);
    hl_bench_check_gate(bench);
    show_results(job, bench);
    if (hl_bench_finish(bench))
        hl_put_lines(job->cli->page, HL_DIM,
                     "\nNext: change the code and run this again, to compare the two.", 0);
    return TRUE;
}

static gboolean run(HlCli *cli, GError **error)
{
    g_auto(Job) job = {cli, .request = {.plan.warmup = UNSAID,
                                        .prepares = g_ptr_array_new(),
                                        .names = g_ptr_array_new(),
                                        .parameters = hl_parameters_new()}};
    if (!parse(&job, error))
        return FALSE;
    if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0) {
        job.request.plan.progress = draw_progress;
        job.request.plan.data = &job;
    }
    g_autoptr(HlBench) bench = hl_bench_new(&job.request, &cli->context);
    gboolean is_done = run_steps(&job, bench, error);
    hl_bench_clean_up(bench);
    HlBenchOutcome outcome = hl_bench_outcome(bench);
    if (outcome == HL_BENCH_REGRESSED)
        cli->status = HL_EXIT_BUDGET;
    else if (outcome == HL_BENCH_INCOMPLETE)
        cli->status = HL_EXIT_FAILED;
    if (outcome != HL_BENCH_INTERRUPTED)
        return is_done;
    g_clear_error(error);
    hl_warn(cli->context.sink, "interrupted",
            "interrupted\nthis is what was measured so far; no baseline has changed");
    cli->status = 128 + SIGINT;
    cli->shuns_pager = TRUE;
    return TRUE;
}

const HlCommand hl_bench_command = {
    .name = "bench",
    .operands = "[TARGET] [-- ARG...] | COMMAND COMMAND... [-- ARG...]",
    .summary = "time commands or benchmarks, and say whether a change made them faster",
    .examples = "hotloupe bench 'gzip -c data' 'zstd -c data'   # the first is the baseline\n"
                "hotloupe bench                    # this project's benchmarks, against the last build\n"
                "hotloupe bench ./program -- input.txt\n"
                "hotloupe bench ./old ./new -- input.txt        # two builds, with the same arguments\n"
                "hotloupe bench --heap --profile-diff           # also show why the time changed\n"
                "hotloupe bench --against main --fail-slower 5\n"
                "hotloupe bench --against main --clock instructions --fail-slower 0.5\n"
                "hotloupe bench -L n 10,100,1000 './program {n}'",
    .run = run,
};
