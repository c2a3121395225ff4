/* The steps of a bench that the other files do not have. */
#include "bench/private.h"

#include <signal.h>
#include <unistd.h>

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
    if (request->clock == HL_CLOCK_INSTRUCTIONS)
        bench->counter = hl_counter_new(context);
    if (hl_bench_has_gate(bench))
        hl_measurement_add_gate(bench->measurement);
    return bench;
}

void hl_bench_free(HlBench *bench)
{
    g_array_unref(bench->races);
    g_array_unref(bench->builds);
    g_clear_pointer(&bench->counter, hl_counter_free);
    hl_roster_clear(&bench->roster);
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
    if (request->save || request->baseline || request->against || request->build)
        return hl_fail(error, HL_ERROR_USAGE,
                       "several commands are compared with the first of them, so a baseline cannot be used\n"
                       "for one program, put its arguments after --");
    if (hl_bench_add_commands(bench, error))
        return TRUE;
    if (g_error_matches(*error, HL_ERROR, HL_ERROR_NOT_FOUND))
        hl_add_fix(error, HL_ERROR_NOT_FOUND,
                   "each argument is taken as a separate command: quote a command together with its "
                   "arguments, as in 'sort -n a', or put the arguments after --");
    return FALSE;
}

gboolean hl_bench_prepare(HlBench *bench, GError **error)
{
    const char *input = bench->request->input;
    if (input && (!g_file_test(input, G_FILE_TEST_IS_REGULAR) || access(input, R_OK) != 0))
        return hl_fail(error, HL_ERROR_USAGE, "--input: %s is not a file that can be read again for each run",
                       input);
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
    bench->needs_cleanup = TRUE;
    g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(g_free);
    HlPlan plan = bench->request->plan;
    plan.counter = bench->counter;
    plan.failures = bench->races->len > 1 ? failures : NULL;
    gboolean is_measured = run_once(bench, bench->request->setup, error) &&
                           hl_bench_check_sides(bench, error) &&
                           hl_run_races(bench->measurement, bench->races, &plan, bench->interrupts, error);
    for (guint i = 0; i < failures->len; i++)
        hl_warn(bench->context->sink, "benchmark-failed", "%s", (const char *)failures->pdata[i]);
    bench->measurement->failures += failures->len;
    return is_measured;
}

static gboolean keep(HlBench *bench, GError **error)
{
    /* A program that is missed must be missed again, until the gate is told to let that pass. */
    gboolean holds_roster = bench->measurement->missing->len > 0 && hl_bench_has_gate(bench) &&
                            !bench->request->allows_missing && !bench->request->save;
    return hl_bench_keep_builds(bench, error) &&
           (!bench->roster.folder || holds_roster ||
            hl_roster_write(&bench->roster, bench->request->save, error));
}

static void note_failed_step(HlBench *bench, const GError *cause)
{
    if (!cause)
        return;
    hl_warn(bench->context->sink, "step-failed", "%s", cause->message);
    bench->has_failed = TRUE;
}

gboolean hl_bench_finish(HlBench *bench)
{
    if (bench->measurement->is_interrupted || bench->builds->len == 0 ||
        !hl_at(bench->builds, HlBenchBuild, 0)->store)
        return FALSE;
    if (bench->measurement->failures > 0) {
        hl_warn(bench->context->sink, "not-kept",
                "this build is not kept for the next run, as a benchmark failed");
        return FALSE;
    }
    g_autoptr(GError) cause = NULL;
    keep(bench, &cause);
    note_failed_step(bench, cause);
    return bench->measurement->comparisons->len == 0;
}

void hl_bench_clean_up(HlBench *bench)
{
    if (!bench->needs_cleanup)
        return;
    bench->needs_cleanup = FALSE;
    gboolean was_interrupted = hl_interrupts_take(bench->interrupts);
    g_autoptr(GError) cause = NULL;
    run_once(bench, bench->request->cleanup, &cause);
    note_failed_step(bench, cause);
    if (was_interrupted)
        (void)raise(SIGINT);
}

HlBenchOutcome hl_bench_outcome(const HlBench *bench)
{
    if (hl_is_interrupted(bench->interrupts))
        return HL_BENCH_INTERRUPTED;
    const HlGate *gate = bench->measurement->gate;
    if (gate && gate->regressions->len > 0)
        return HL_BENCH_REGRESSED;
    g_autofree char *gaps = hl_measurement_gaps(bench->measurement);
    return gaps || bench->has_failed ? HL_BENCH_INCOMPLETE : HL_BENCH_PASSED;
}
