/* What is found out after the races, and the result. */
#include "base/files.h"
#include "bench/changes.h"
#include "bench/doubts.h"
#include "bench/recorded.h"
#include "cli/bench/private.h"
#include "ui/html/page.h"
#include "ui/json/bench.h"
#include "ui/json/diff.h"
#include "ui/text/bench.h"
#include "ui/text/diff.h"

#include <math.h>

#define DIFF_ROWS 10

static gboolean count_allocations(HlBench *bench, GError **error)
{
    for (guint i = 0; i < bench->races->len; i++) {
        GArray *contenders = hl_at(bench->races, HlRace, i)->contenders;
        for (guint j = 0; j < contenders->len; j++) {
            const HlContender *contender = hl_at(contenders, HlContender, j);
            if (contender->result->timings->len &&
                !hl_contender_count_allocations(contender, bench->interrupts, &bench->cli->context, error))
                return FALSE;
        }
    }
    return TRUE;
}

static void examine_builds(HlBench *bench)
{
    const HlContext *context = &bench->cli->context;
    for (guint i = 0; i < bench->builds->len; i++) {
        const HlBenchBuild *build = hl_at(bench->builds, HlBenchBuild, i);
        for (guint race = build->first_race; race < build->end_race; race++)
            hl_doubt_work(bench->measurement,
                          hl_last(hl_at(bench->races, HlRace, race)->contenders, HlContender), build->words,
                          context->sink);
        if (build->old_path && build->end_race > build->first_race)
            hl_measurement_compare_code(bench->measurement, build->old_path, build->program->path, context);
    }
}

/* The two contenders whose times differ most surely. FALSE if nothing was raced. */
static gboolean choose_pair(const HlBench *bench, const HlContender **pair)
{
    double best = -INFINITY;
    pair[HL_NEW] = NULL;
    for (guint i = 0; i < bench->races->len; i++) {
        GArray *contenders = hl_at(bench->races, HlRace, i)->contenders;
        for (guint j = 1; j < contenders->len; j++) {
            const HlContender *candidate = hl_at(contenders, HlContender, j);
            const HlComparison *comparison =
                hl_measurement_comparison_of(bench->measurement, candidate->result);
            if (!comparison)
                continue;
            double change = MAX(log(comparison->ratio.low), -log(comparison->ratio.high));
            if (change >= best) {
                best = change;
                pair[HL_OLD] = hl_at(contenders, HlContender, 0);
                pair[HL_NEW] = candidate;
            }
        }
    }
    return pair[HL_NEW] != NULL;
}

static gboolean show_profile_diff(HlBench *bench, GError **error)
{
    HlCli *cli = bench->cli;
    const HlContender *pair[HL_SIDES];
    g_auto(HlContenderProfile) old = {0};
    g_auto(HlContenderProfile) new = {0};
    if (!choose_pair(bench, pair)) {
        hl_warn(cli->context.sink, "no-baseline",
                "--profile-diff needs two builds or commands that were raced");
        return TRUE;
    }
    if (!hl_contender_profile(pair[HL_OLD], bench->interrupts, &cli->context, &old, error) ||
        !hl_contender_profile(pair[HL_NEW], bench->interrupts, &cli->context, &new, error))
        return FALSE;
    double totals[HL_SIDES];
    for (HlSide side = 0; side < HL_SIDES; side++)
        totals[side] = isnan(pair[side]->result->cpu) ? pair[side]->result->wall : pair[side]->result->cpu;
    g_autoptr(HlDiff) diff = hl_diff_new(old.reading, new.reading, totals, error);
    if (!diff)
        return FALSE;
    if (cli->json) {
        json_object *object = json_object_new_object();
        hl_json_set(cli->json, "profile_diff", object);
        hl_json_text(object, "name", pair[HL_NEW]->result->name);
        hl_json_diff(object, diff);
    }
    hl_end_line(cli->page);
    hl_putf(cli->page, HL_BOLD, "Where the time moved, in one run of %s", pair[HL_NEW]->result->name);
    hl_end_line(cli->page);
    hl_text_diff(cli->page, diff, DIFF_ROWS);
    return TRUE;
}

/* What was measured is shown even if something after it fails. */
static void note_failure(HlBench *bench, GError **cause, const char *what)
{
    if (*cause && !hl_is_interrupted(bench->interrupts)) {
        hl_warn(bench->cli->context.sink, "step-failed", "%s failed: %s", what, (*cause)->message);
        bench->cli->status = HL_EXIT_FAILED;
    }
    g_clear_error(cause);
}

void hl_bench_explain(HlBench *bench)
{
    HlCli *cli = bench->cli;
    HlMeasurement *measurement = bench->measurement;
    g_autoptr(GError) cause = NULL;
    if (!measurement->is_interrupted && bench->counts_allocations)
        count_allocations(bench, &cause);
    note_failure(bench, &cause, "--heap");
    if (!hl_is_interrupted(bench->interrupts))
        examine_builds(bench);
    hl_text_bench(cli->page, measurement);
    if (!measurement->is_interrupted && bench->diffs_profiles)
        show_profile_diff(bench, &cause);
    note_failure(bench, &cause, "--profile-diff");
    measurement->is_interrupted = hl_is_interrupted(bench->interrupts);
    if (cli->json)
        hl_json_bench(cli->json, measurement);
    if (cli->html_file)
        hl_html_add_measurement(cli->json, measurement);
    for (HlTimingsFormat format = 0; format < HL_TIMINGS_FORMATS; format++) {
        g_autofree char *text = bench->exports[format] ? hl_export_timings(measurement, format) : NULL;
        if (text)
            hl_write_file(bench->exports[format], text, strlen(text), &cause);
        note_failure(bench, &cause, "an export");
    }
}
