/* hotloupe bench: its options, and the order of its steps. */
#include "base/units.h"
#include "bench/doubts.h"
#include "cli/bench/private.h"
#include "cli/building.h"
#include "ui/text/parts.h"

#include <signal.h>
#include <unistd.h>

#define USUAL_MARGIN_PERCENT 2
#define REDRAW_INTERVAL (100 * HL_NS_PER_MS)
#define BAR_WIDTH 20
#define WIPE_LINE "\r\033[K"

static void clear_bench(HlBench *bench)
{
    g_array_unref(bench->races);
    g_array_unref(bench->builds);
    g_array_unref(bench->parameters);
    g_ptr_array_unref(bench->prepares);
    g_ptr_array_unref(bench->names);
    g_clear_pointer(&bench->pattern, g_regex_unref);
    g_clear_pointer(&bench->measurement, hl_measurement_free);
    if (bench->interrupts >= 0)
        hl_interrupts_close(bench->interrupts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlBench, clear_bench)

static gboolean parse(HlBench *bench, GError **error)
{
    HlPlan *plan = &bench->plan;
    guint runs = 0;
    int clock = HL_CLOCK_WALL;
    double margin = USUAL_MARGIN_PERCENT;
    const HlOption options[] = {
        {"filter", 0, "REGEX", "only the benchmarks that match", HL_OPTION_TEXT, &bench->filter},
        {"list", 0, NULL, "only name the benchmarks", HL_OPTION_FLAG, &bench->only_lists},
        {"dry", 0, NULL, "run each once, to see that it works", HL_OPTION_FLAG, &bench->is_dry},
        {"heap", 0, NULL, "also count allocations, in a run of their own", HL_OPTION_FLAG,
         &bench->counts_allocations},
        {"profile-diff", 0, NULL, "also show in which functions the time moved", HL_OPTION_FLAG,
         &bench->diffs_profiles},
        {"save", 0, "NAME", "keep this build under a name", HL_OPTION_TEXT, &bench->save},
        {"baseline", 0, "NAME", "race that build, not the previous one", HL_OPTION_TEXT, &bench->baseline},
        {"against", 0, "GITREF", "race that commit, which is built aside", HL_OPTION_TEXT, &bench->against},
        {"build", 0, "COMMAND", "a shell command that makes TARGET, here and aside", HL_OPTION_TEXT,
         &bench->build},
        {"fail-slower", 0, "PERCENT", "exit with 3 if anything is slower by more", HL_OPTION_NUMBER,
         &bench->slower_percent},
        {"time", 0, "SECONDS", "the most for each benchmark (8; 2 with no rival)", HL_OPTION_TIME,
         &plan->time},
        {"clock", 0, "wall|cpu", "which time decides (wall)", HL_OPTION_CHOICE, &clock},
        {"margin", 0, "PERCENT", "what still counts as the same (2)", HL_OPTION_NUMBER, &margin},
        {"warmup", 'w', "N", "runs that are not counted (1)", HL_OPTION_COUNT, &plan->warmup},
        {"runs", 'r', "N", "exactly so many runs; also --min-runs, --max-runs", HL_OPTION_COUNT, &runs, 1},
        {"min-runs", 'm', "N", NULL, HL_OPTION_COUNT, &plan->least_runs, 1},
        {"max-runs", 'M', "N", NULL, HL_OPTION_COUNT, &plan->most_runs, 1},
        {"prepare", 0, "COMMAND", "run this before each run; --setup and --cleanup\nrun once, first and last",
         HL_OPTION_LIST, bench->prepares},
        {"setup", 's', "COMMAND", NULL, HL_OPTION_TEXT, &bench->setup},
        {"cleanup", 'c', "COMMAND", NULL, HL_OPTION_TEXT, &bench->cleanup},
        {"parameter-list", 'L', "NAME A,B,...", "a command for each value of {NAME}", HL_OPTION_IGNORED},
        {"parameter-scan", 'P', "NAME MIN MAX", "the same for a range of numbers, in steps of -D",
         HL_OPTION_IGNORED},
        {"parameter-step-size", 'D', "STEP", NULL, HL_OPTION_IGNORED},
        {"command-name", 'n', "NAME", "what to call the next command", HL_OPTION_LIST, bench->names},
        {"shell", 'S', "SHELL", "run commands through this shell", HL_OPTION_TEXT, &bench->shell},
        {"no-shell", 'N', NULL, NULL, HL_OPTION_IGNORED},
        {"ignore-failure", 'i', NULL, "go on if a command fails", HL_OPTION_FLAG, &bench->may_fail},
        {"runner", 0, "NAME", "command, criterion, google or hotloupe, if the\nprogram's harness is mistaken",
         HL_OPTION_TEXT, &bench->runner},
        {"export-json", 0, "FILE", "as hyperfine's; also --export-csv, --export-markdown", HL_OPTION_TEXT,
         &bench->exports[HL_TIMINGS_JSON]},
        {"export-csv", 0, "FILE", NULL, HL_OPTION_TEXT, &bench->exports[HL_TIMINGS_CSV]},
        {"export-markdown", 0, "FILE", NULL, HL_OPTION_TEXT, &bench->exports[HL_TIMINGS_MARKDOWN]},
    };
    hl_cli_add_options(bench->cli, options);
    hl_cli_add_html_option(bench->cli);
    hl_build_options_add(bench->cli);
    if (!hl_bench_take_parameters(bench, error) || !hl_cli_parse(bench->cli, G_MAXUINT, error))
        return FALSE;
    if (runs || bench->is_dry)
        plan->least_runs = plan->most_runs = bench->is_dry ? 1 : runs;
    plan->warmup = bench->is_dry ? 0 : plan->warmup;
    plan->limit = bench->slower_percent >= 0 ? 1 + bench->slower_percent / 100 : 0;
    if (plan->most_runs && plan->least_runs > plan->most_runs)
        return hl_fail(error, HL_ERROR_USAGE, "--min-runs is more than --max-runs");
    if (bench->baseline && bench->against)
        return hl_fail(error, HL_ERROR_USAGE, "choose one of --baseline and --against");
    if (g_strcmp0(bench->shell, "none") == 0 || g_strcmp0(bench->shell, "default") == 0)
        bench->shell = strcmp(bench->shell, "none") == 0 ? NULL : "sh";
    bench->measurement = hl_measurement_new((HlClock)clock, margin / 100);
    g_autoptr(GError) cause = NULL;
    bench->pattern = bench->filter ? g_regex_new(bench->filter, 0, 0, &cause) : NULL;
    return !cause || hl_fail(error, HL_ERROR_USAGE, "--filter: %s", cause->message);
}

static gboolean enter(HlBench *bench, GError **error)
{
    const HlCli *cli = bench->cli;
    guint count = cli->dashes_at < 0 ? cli->operand_count : (guint)cli->dashes_at;
    if (count <= 1 && bench->parameters->len == 0)
        return hl_bench_enter_target(bench, count, error);
    if (count < cli->operand_count || bench->save || bench->baseline || bench->against || bench->build)
        return hl_fail(
            error, HL_ERROR_USAGE,
            "several commands race the first of them, so baselines and words after -- do not apply\n"
            "for one program, put its arguments after --");
    if (hl_bench_enter_commands(bench, count, error))
        return TRUE;
    if (g_error_matches(*error, HL_ERROR, HL_ERROR_NOT_FOUND))
        hl_add_cure(
            error, HL_ERROR_NOT_FOUND,
            "each word is a command: quote one with its arguments, as in 'sort -n a', or put those after --");
    return FALSE;
}

typedef struct {
    const HlCli *cli;
    guint64 next_redraw;
} Progress;

static void draw_progress(gpointer data, const char *name, guint rounds, double done)
{
    Progress *progress = data;
    if (hl_now() < progress->next_redraw)
        return;
    progress->next_redraw = hl_now() + REDRAW_INTERVAL;
    g_autoptr(HlPage) line = hl_cli_new_page(progress->cli, stderr);
    hl_put(line, HL_DIM, "│");
    hl_put_bar(line, HL_NAME, done, 1, BAR_WIDTH);
    hl_putf(line, HL_DIM, "│ run %u of ", rounds);
    hl_put_head(line, HL_PLAIN, name, line->width - line->column - 1);
    (void)fprintf(stderr, WIPE_LINE "%s", line->text->str);
}

static gboolean run_once(const HlBench *bench, const char *command, GError **error)
{
    g_autoptr(HlProgram) program = hl_bench_resolve(bench, command, error);
    HlTiming unused;
    return !command || (program && hl_child_run(program, bench->interrupts, FALSE, &unused, error));
}

static gboolean measure(HlBench *bench, GError **error)
{
    Progress progress = {bench->cli};
    HlPlan plan = bench->plan;
    plan.progress = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 ? draw_progress : NULL;
    plan.data = &progress;
    g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(g_free);
    plan.failures = bench->races->len > 1 ? failures : NULL;
    gboolean is_measured = run_once(bench, bench->setup, error) && hl_bench_compare_output(bench, error) &&
                           hl_run_races(bench->measurement, bench->races, &plan, bench->interrupts, error);
    if (progress.next_redraw)
        (void)fputs(WIPE_LINE, stderr);
    for (guint i = 0; i < failures->len; i++) {
        hl_warn(bench->cli->context.sink, "benchmark-failed", "%s", (const char *)failures->pdata[i]);
        bench->cli->status = HL_EXIT_FAILED;
    }
    bench->has_failures = failures->len > 0;
    return is_measured;
}

static void list(HlBench *bench)
{
    HlCli *cli = bench->cli;
    json_object *names = cli->json ? hl_json_list(cli->json, "benchmarks") : NULL;
    for (guint i = 0; i < bench->races->len; i++) {
        const char *name = hl_last(hl_at(bench->races, HlRace, i)->contenders, HlContender)->benchmark;
        hl_put(cli->page, HL_PLAIN, name);
        hl_end_line(cli->page);
        if (names)
            hl_json_text(hl_json_item(names), "name", name);
    }
}

static void judge(HlBench *bench)
{
    HlCli *cli = bench->cli;
    GArray *comparisons = bench->measurement->comparisons;
    if (bench->plan.limit > 0 && comparisons->len == 0)
        hl_warn(cli->context.sink, "no-baseline",
                "--fail-slower has nothing to compare with\nname a baseline with --baseline or --against");
    for (guint i = 0; bench->plan.limit > 0 && i < comparisons->len; i++) {
        const HlComparison *comparison = hl_at(comparisons, HlComparison, i);
        if (comparison->verdict != HL_SLOWER || comparison->ratio.value <= bench->plan.limit)
            continue;
        hl_putf(cli->page, HL_HOT, "Too slow: %s takes %.1f%% longer, which is more than --fail-slower %g",
                comparison->candidate->title, 100 * (comparison->ratio.value - 1), bench->slower_percent);
        hl_end_line(cli->page);
        cli->status = HL_EXIT_BUDGET;
    }
    gboolean has_shelf = bench->builds->len && hl_at(bench->builds, HlBenchBuild, 0)->shelf;
    if (has_shelf && bench->has_failures)
        hl_warn(cli->context.sink, "not-kept",
                "this build is not kept for the next run, as a benchmark failed");
    else if (has_shelf && comparisons->len == 0)
        hl_put_lines(cli->page, HL_DIM, "\nNext: change the code and run this again, to compare the two.", 0);
}

static gboolean run_steps(HlBench *bench, GError **error)
{
    if (!enter(bench, error))
        return FALSE;
    if (bench->races->len == 0)
        return hl_fail(error, HL_ERROR_NOT_FOUND, "there is no benchmark to run%s",
                       bench->filter ? "\n--list without --filter names them all" : "");
    if (bench->only_lists) {
        list(bench);
        return TRUE;
    }
    /* Not before, so that Ctrl-C ends a build as usual. */
    bench->interrupts = hl_interrupts_open();
    if (!measure(bench, error))
        return FALSE;
    hl_bench_explain(bench);
    if (bench->measurement->is_interrupted)
        return TRUE;
    judge(bench);
    g_autoptr(GError) cause = NULL;
    if ((!hl_bench_keep_builds(bench, &cause) || !run_once(bench, bench->cleanup, &cause)) && cause) {
        hl_warn(bench->cli->context.sink, "step-failed", "%s", cause->message);
        bench->cli->status = HL_EXIT_FAILED;
    }
    return TRUE;
}

static gboolean run(HlCli *cli, GError **error)
{
    g_auto(HlBench) bench = {cli,
                             {.warmup = 1},
                             .prepares = g_ptr_array_new(),
                             .names = g_ptr_array_new(),
                             .parameters = hl_array_new(HlParameter),
                             .slower_percent = -1,
                             .interrupts = -1,
                             .races = hl_races_new(),
                             .builds = hl_array_new(HlBenchBuild)};
    g_array_set_clear_func(bench.builds, hl_bench_build_clear);
    gboolean is_done = parse(&bench, error) && run_steps(&bench, error);
    if (!hl_is_interrupted(bench.interrupts))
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
    .operands = "[TARGET] [-- ARG...] | COMMAND COMMAND...",
    .summary = "time commands or benchmarks, and say whether a change made them faster",
    .examples = "hotloupe bench 'gzip -c data' 'zstd -c data'   # the first is the baseline\n"
                "hotloupe bench                    # this project's benchmarks, against the last build\n"
                "hotloupe bench ./program -- input.txt\n"
                "hotloupe bench --heap --profile-diff           # and why\n"
                "hotloupe bench --against main --fail-slower 5\n"
                "hotloupe bench -L n 10,100,1000 './program {n}'",
    .run = run,
};
