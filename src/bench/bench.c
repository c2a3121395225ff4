/* The steps of a bench that the other files do not have. */
#include "bench/private.h"

HlBench *hl_bench_new(const HlBenchRequest *request, const HlContext *context)
{
    HlBench *bench = g_new(HlBench, 1);
    *bench = (HlBench){request,
                       context,
                       -1,
                       hl_measurement_new(request->clock, request->margin),
                       hl_races_new(),
                       hl_array_new(HlBenchBuild)};
    g_array_set_clear_func(bench->builds, hl_bench_build_clear);
    return bench;
}

void hl_bench_free(HlBench *bench)
{
    g_array_unref(bench->races);
    g_array_unref(bench->builds);
    hl_measurement_free(bench->measurement);
    if (bench->interrupts >= 0)
        hl_interrupts_close(bench->interrupts);
    g_free(bench);
}

static gboolean add_races(HlBench *bench, GError **error)
{
    const HlBenchRequest *request = bench->request;
    if (request->command_count <= 1 && request->parameters->len == 0)
        return hl_bench_add_target(bench, error);
    gboolean has_arguments = request->operands[request->command_count] != NULL;
    if (has_arguments || request->save || request->baseline || request->against || request->build)
        return hl_fail(
            error, HL_ERROR_USAGE,
            "several commands race the first of them, so baselines and words after -- do not apply\n"
            "for one program, put its arguments after --");
    if (hl_bench_add_commands(bench, error))
        return TRUE;
    if (g_error_matches(*error, HL_ERROR, HL_ERROR_NOT_FOUND))
        hl_add_fix(
            error, HL_ERROR_NOT_FOUND,
            "each word is a command: quote one with its arguments, as in 'sort -n a', or put those after --");
    return FALSE;
}

gboolean hl_bench_prepare(HlBench *bench, GError **error)
{
    if (!add_races(bench, error))
        return FALSE;
    return bench->races->len > 0 ||
           hl_fail(error, HL_ERROR_NOT_FOUND, "there is no benchmark to run%s",
                   bench->request->filter ? "\n--list without --filter names them all" : "");
}

const char *hl_bench_race_name(const HlBench *bench, guint race)
{
    return hl_last(hl_at(bench->races, HlRace, race)->candidates, HlCandidate)->benchmark;
}

static gboolean run_once(const HlBench *bench, const char *command, GError **error)
{
    g_autoptr(HlProgram) program = hl_bench_resolve(bench, command, error);
    HlTiming unused;
    return !command || (program && hl_child_run(program, bench->interrupts, FALSE, &unused, error));
}

gboolean hl_bench_measure(HlBench *bench, GError **error)
{
    /* Not before, so that Ctrl-C ends a build as usual. */
    bench->interrupts = hl_interrupts_open();
    g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(g_free);
    HlPlan plan = bench->request->plan;
    plan.failures = bench->races->len > 1 ? failures : NULL;
    gboolean is_measured = run_once(bench, bench->request->setup, error) &&
                           hl_bench_compare_output(bench, error) &&
                           hl_run_races(bench->measurement, bench->races, &plan, bench->interrupts, error);
    for (guint i = 0; i < failures->len; i++)
        hl_warn(bench->context->sink, "benchmark-failed", "%s", (const char *)failures->pdata[i]);
    bench->measurement->failures += failures->len;
    return is_measured;
}

GPtrArray *hl_bench_check_gate(HlBench *bench)
{
    GPtrArray *too_slow = g_ptr_array_new();
    double limit = bench->request->plan.limit;
    if (limit == 0)
        return too_slow;
    GArray *comparisons = bench->measurement->comparisons;
    if (comparisons->len == 0)
        hl_warn(bench->context->sink, "no-baseline",
                "--fail-slower has nothing to compare with\nname a baseline with --baseline or --against");
    for (guint i = 0; i < comparisons->len; i++) {
        HlComparison *comparison = hl_at(comparisons, HlComparison, i);
        if (comparison->verdict == HL_SLOWER && comparison->ratio.value > limit)
            g_ptr_array_add(too_slow, comparison);
    }
    return too_slow;
}

gboolean hl_bench_finish(HlBench *bench)
{
    gboolean has_store = bench->builds->len && hl_at(bench->builds, HlBenchBuild, 0)->store;
    gboolean is_whole = bench->measurement->failures == 0;
    if (has_store && !is_whole)
        hl_warn(bench->context->sink, "not-kept",
                "this build is not kept for the next run, as a benchmark failed");
    g_autoptr(GError) cause = NULL;
    if (!is_whole || hl_bench_keep_builds(bench, &cause))
        run_once(bench, bench->request->cleanup, &cause);
    if (cause) {
        hl_warn(bench->context->sink, "step-failed", "%s", cause->message);
        bench->has_failed = TRUE;
    }
    return has_store && is_whole && bench->measurement->comparisons->len == 0;
}
