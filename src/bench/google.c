/* Runs one benchmark of a Google Benchmark program for a moment, and reads its JSON. */
#include "base/units.h"
#include "bench/runner.h"
#include "target/members.h"

#include <glib/gstdio.h>
#include <math.h>

#define SLICE_TIME (10 * HL_NS_PER_MS)

static GPtrArray *list(const HlProgram *program, int interrupts, GError **error)
{
    g_auto(GStrv) lines =
        hl_runner_ask(program, (char *[]){"--benchmark_list_tests=true", NULL}, interrupts, error);
    GPtrArray *names = lines ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (char **line = lines; line && *line; line++)
        if (**line)
            g_ptr_array_add(names, g_strdup(*line));
    return names;
}

/* With no time to fill, it stops after one iteration. */
static HlProgram *select_one(const HlCandidate *candidate, guint64 duration, char *more)
{
    g_autoptr(GString) filter = g_string_new("--benchmark_filter=^");
    for (const char *at = candidate->benchmark; *at; at++)
        g_string_append_printf(filter, "%s%c", strchr(".[\\()*+?{|^$", *at) ? "\\" : "", *at);
    g_string_append_c(filter, '$');
    g_autofree char *time = g_strdup_printf("--benchmark_min_time=%g", (double)duration / HL_NS_PER_SECOND);
    return hl_program_with(candidate->program,
                           (char *[]){filter->str, time, "--benchmark_out_format=json", more, NULL});
}

static HlProgram *alone(const HlCandidate *candidate, guint64 duration, guint iterations)
{
    return select_one(candidate, duration, NULL);
}

static double time_of(json_object *run, const char *key)
{
    g_autofree char *unit = g_strconcat("1", hl_member_text(run, "time_unit"), NULL);
    guint64 scale = 0;
    hl_parse_time(unit, &scale, NULL);
    return json_object_get_double(json_object_object_get(run, key)) * (double)scale;
}

static char *report_path(const HlCandidate *candidate)
{
    return g_build_filename(candidate->state, "slice.json", NULL);
}

/* The program, writing its report to a fresh file. */
static HlProgram *select_with_report(HlCandidate *candidate, guint64 duration, GError **error)
{
    if (!hl_runner_folder(candidate, error))
        return NULL;
    g_autofree char *path = report_path(candidate);
    g_autofree char *output = g_strconcat("--benchmark_out=", path, NULL);
    g_unlink(path);
    return select_one(candidate, duration, output);
}

static gboolean check_run(json_object *run, GError **error)
{
    const char *problem = *hl_member_text(run, "skip_message") ? hl_member_text(run, "skip_message")
                                                               : hl_member_text(run, "error_message");
    return (!*problem && json_object_object_get(run, "real_time")) ||
           hl_fail(error, HL_ERROR_FAILED, "it gave no time%s%s\nleave it out with --filter",
                   *problem ? ": " : "", problem);
}

static gboolean slice(HlCandidate *candidate, HlTiming *timing, GError **error)
{
    g_autoptr(HlProgram) program = select_with_report(candidate, SLICE_TIME, error);
    if (!program || !hl_child_run(program, candidate->interrupts, FALSE, timing, error))
        return FALSE;
    g_autofree char *path = report_path(candidate);
    g_autoptr(HlDocument) report = json_object_from_file(path);
    /* Of repetitions this is the first; if only aggregates are reported, their mean. */
    json_object *run = hl_member_at(report, "benchmarks", 0);
    if (!check_run(run, error))
        return FALSE;
    *timing = (HlTiming){time_of(run, "real_time"), time_of(run, "cpu_time"), NAN, timing->rss};
    return TRUE;
}

static HlProgram *stepped(HlCandidate *candidate, GError **error)
{
    g_autoptr(HlProgram) program = select_with_report(candidate, 0, error);
    return program ? hl_program_with(program, (char *[]){"--benchmark_repetitions=2", NULL}) : NULL;
}

/* Each reading of the CPU clock starts or stops the timer, so the timed steps alternate with paused ones. */
static gboolean find_steps(const HlCandidate *candidate, const HlSteppedRun *run, HlTimedSteps *steps,
                           GError **error)
{
    g_autofree char *path = report_path(candidate);
    g_autoptr(HlDocument) report = json_object_from_file(path);
    json_object *last = NULL;
    json_object *item;
    for (gsize i = 0; (item = hl_member_at(report, "benchmarks", i)); i++)
        if (strcmp(hl_member_text(item, "run_type"), "aggregate") != 0)
            last = item;
    if (!check_run(last, error))
        return FALSE;
    double iterations = json_object_get_double(json_object_object_get(last, "iterations"));
    double seconds = time_of(last, "cpu_time") * iterations / HL_NS_PER_SECOND;
    if (json_object_get_int(json_object_object_get(last, "threads")) <= 1)
        *steps = (HlTimedSteps){hl_last_whole_step(run), seconds, .stride = 2, iterations};
    return TRUE;
}

const HlRunner hl_google_runner = {
    .name = "google",
    .marks = {"benchmark_list_tests", "libbenchmark.so"},
    .knows_cpu_time = TRUE,
    .list = list,
    .slice = slice,
    .rest = hl_runner_remove_folder,
    .alone = alone,
    .stepped = stepped,
    .find_steps = find_steps,
    .focus = "RunSpecifiedBenchmarks",
    .harness_prefix = "benchmark::",
    .function_prefix = "",
};
