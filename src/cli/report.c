/* hotloupe report: the tables and trees of a profile. */
#include "ui/json/report.h"
#include "cli/functions.h"
#include "cli/profiles.h"
#include "ui/json/waits.h"
#include "ui/text/heap.h"
#include "ui/text/parts.h"
#include "ui/text/tables.h"
#include "ui/text/trace.h"
#include "ui/text/waits.h"

#define DEFAULT_ROWS 30
#define JSON_TIMELINE_STEPS 100
#define LEAST_WAIT_SHARE 0.001
#define DEFAULT_LEAST_PERCENT 0.5

typedef struct {
    gboolean tree;
    gboolean lines;
    gboolean timeline;
    gboolean slowest;
    gboolean untraced;
    HlFunctionChoice callers;
    int by;
    guint top;
    double least_percent;
} Options;

static void show_tree(HlCli *cli, const Options *options, const HlReading *reading, const char *key,
                      GArray *tree)
{
    if (cli->json)
        hl_json_tree(cli->json, key, reading, tree);
    else
        hl_text_tree(cli->page, reading, tree, !options->tree, options->least_percent / 100);
    g_array_unref(tree);
}

static gboolean show_timeline(HlCli *cli, const Options *options, const HlReading *reading, GError **error)
{
    HlGrouping grouping = options->by < 0 ? HL_BY_THREAD : (HlGrouping)options->by;
    guint steps = cli->json ? JSON_TIMELINE_STEPS : hl_text_lane_steps(cli->page->width);
    guint limit = options->top && !cli->json ? options->top : G_MAXUINT;
    g_autoptr(HlLanes) lanes = hl_lanes_new(reading, grouping, steps, limit, error);
    hl_end_line(cli->page);
    if (lanes && cli->json)
        hl_json_set(cli->json, "timeline", hl_json_new_timeline(lanes));
    else if (lanes)
        hl_text_lanes(cli->page, lanes, (HlRange){0});
    return lanes != NULL;
}

static void show_waits(HlPage *page, const HlReading *reading, guint limit)
{
    g_autoptr(HlWaits) waits = hl_waits_new(reading);
    if (!waits)
        return;
    hl_text_time_shares(page, waits, reading->query.has_idle);
    hl_text_waits(page, waits, reading->query.has_idle, limit, limit == G_MAXUINT ? 0 : LEAST_WAIT_SHARE);
    hl_end_line(page);
}

/* The JSON of any report of a trace has all of this. */
static gboolean show_calls(HlCli *cli, const Options *options, const HlReading *reading, GError **error)
{
    guint limit = options->top ? options->top : G_MAXUINT;
    g_autoptr(HlCallTable) table = hl_call_table_new(reading);
    if (!table)
        return hl_fail(error, HL_ERROR_FAILED, "this profile has no calls\n`hotloupe trace` records them");
    if (options->slowest)
        hl_text_slowest_calls(cli->page, table, limit);
    else if (options->untraced)
        hl_text_untraced(cli->page, reading->profile->trace, limit);
    else
        hl_text_calls(cli->page, table, limit);
    return TRUE;
}

static gboolean show(HlCli *cli, const Options *options, const HlReading *reading, GError **error)
{
    guint limit = options->top ? options->top : G_MAXUINT;
    g_autoptr(GArray) rows = NULL;
    if (options->timeline)
        return show_timeline(cli, options, reading, error);
    gboolean is_plain = !options->tree && !options->callers.text && options->by < 0 && !options->lines;
    if (options->slowest || options->untraced || (is_plain && reading->profile->trace))
        return show_calls(cli, options, reading, error);
    hl_end_line(cli->page);
    if (options->tree) {
        show_tree(cli, options, reading, "tree", hl_tree_top_down(reading));
    } else if (options->callers.text) {
        if (!(rows = hl_choose_in_reading(&options->callers, reading, error)))
            return FALSE;
        for (guint i = 0; i < rows->len; i++) {
            guint32 function = *hl_at(rows, guint32, i);
            if (cli->json)
                show_tree(cli, options, reading, "callers", hl_tree_of_callers(reading, function));
            show_tree(cli, options, reading, "call_sites", hl_tree_of_call_sites(reading, function));
        }
    } else if (options->by >= 0) {
        if (!(rows = hl_table_of_groups(reading, (HlGrouping)options->by, error)))
            return FALSE;
        if (cli->json)
            hl_json_groups(cli->json, reading, rows);
        else
            hl_text_groups(cli->page, reading, rows, limit);
    } else if (options->lines) {
        if (!hl_check_has_lines(reading->profile, error))
            return FALSE;
        rows = hl_table_of_lines(reading);
        if (cli->json)
            hl_json_lines(cli->json, reading, rows);
        else
            hl_text_lines(cli->page, reading, rows, limit);
    } else if (!cli->json) {
        show_waits(cli->page, reading, limit);
        rows = hl_table_of_functions(reading);
        hl_text_functions(cli->page, reading, rows, limit);
        g_autoptr(HlSites) sites = hl_sites_new(reading);
        if (sites) {
            hl_end_line(cli->page);
            hl_text_heap(cli->page, sites, limit);
        } else {
            hl_text_findings(cli->page, reading, NULL);
        }
    }
    return TRUE;
}

static gboolean run(HlCli *cli, GError **error)
{
    Options options = {.by = -1, .top = DEFAULT_ROWS, .least_percent = DEFAULT_LEAST_PERCENT};
    g_auto(HlProfileView) view = {0};
    const HlOption own[] = {
        {"tree", 0, NULL, "show the call tree, from the top down", HL_OPTION_FLAG, &options.tree},
        {"callers", 0, "FUNCTION", "show the callers of this function", HL_OPTION_TEXT,
         &options.callers.text},
        {"pick", 0, "N", "if several functions match --callers, choose number N", HL_OPTION_COUNT,
         &options.callers.pick, 1},
        {"all", 0, NULL, "show the callers of every function that matches", HL_OPTION_FLAG,
         &options.callers.all},
        {"lines", 0, NULL, "show source lines instead of functions", HL_OPTION_FLAG, &options.lines},
        {"timeline", 0, NULL, "show what each thread did over time", HL_OPTION_FLAG, &options.timeline},
        {"slowest", 0, NULL, "for a trace, show each function's slowest calls", HL_OPTION_FLAG,
         &options.slowest},
        {"untraced", 0, NULL, "for a trace, show which functions could not be traced, and why",
         HL_OPTION_FLAG, &options.untraced},
        {"by", 0, "thread|process|module|name",
         "show a separate table, or timeline lane, for each of these; `name` groups threads with similar "
         "names",
         HL_OPTION_CHOICE, &options.by},
        {"top", 'n', "N", "show N rows, or all rows for 0 (default: 30)", HL_OPTION_COUNT, &options.top},
        {"min", 0, "PERCENT",
         "leave out the branches of a tree that are below PERCENT; 0 shows every frame (default: 0.5)",
         HL_OPTION_NUMBER, &options.least_percent},
    };
    hl_cli_add_options(cli, own);
    hl_profile_view_add_options(&view, cli);
    hl_cli_add_debug_options(cli);
    if (!hl_cli_parse(cli, G_MAXUINT, error))
        return FALSE;
    gboolean has_tables_by = options.by >= 0 && !options.timeline;
    int views =
        options.tree + options.lines + options.timeline + (options.callers.text != NULL) + has_tables_by;
    if (views + options.slowest + options.untraced > 1 && (options.slowest || options.untraced))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--slowest and --untraced cannot be combined with each other, or with another view");
    if (views > 1)
        return hl_fail(error, HL_ERROR_USAGE,
                       "choose one of --tree, --callers, --lines, --timeline and --by");
    if (options.timeline && options.by == HL_BY_MODULE)
        return hl_fail(error, HL_ERROR_USAGE,
                       "a timeline's lanes are by thread, process or name, not by module");
    if (!hl_profile_view_open(&view, cli, cli->operands, error))
        return FALSE;
    if (cli->json)
        hl_json_report(cli->json, view.reading);
    hl_put_heading(cli->page, view.reading);
    return show(cli, &options, view.reading, error);
}

const HlCommand hl_report_command = {
    .name = "report",
    .operands = "[FILE...]",
    .summary = "show a recording's functions, lines or call tree",
    .examples = "hotloupe report                     # the newest recording\n"
                "hotloupe report --tree\n"
                "hotloupe report --timeline --by name\n"
                "hotloupe report --callers realloc\n"
                "hotloupe report --frames own        # charge library calls to your functions\n"
                "hotloupe report a.loupe b.loupe     # merge two recordings",
    .run = run,
};
