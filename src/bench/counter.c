/* Runs Callgrind, and keeps of its counts only those of the candidate's own work. For a benchmark, steps.h
 * says how that is found. */
#include "bench/counter.h"

#include "base/files.h"
#include "base/spelling.h"
#include "record/agent/preload.h"
#include "record/count/places.h"
#include "record/count/valgrind.h"
#include "record/jits.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

/* Two builds of a command lie at different paths, and the C library looks at its own. */
#define COMMAND_SLACK 200

/* Where agents/loads.c gives a build its own libraries. That work grows with the length of their paths. */
#define LIBRARY_SEARCH "la_objsearch"

struct HlCounter {
    const HlContext *context;
    HlContext quiet; /* libraries without debug info are no news here */
    GHashTable *modules;
    GHashTable *profiles; /* by HlResult: that of its last run, without stacks and not resolved */
};

/* What a process does before its program starts. It also depends on paths and on the environment. */
static const char *const start_up_objects[] = {"*/ld-linux*", "*/ld-2.*.so", "*/vgpreload_*", NULL};

/* What runs in a timed step besides the benchmark: the way out of one reading of the clock, and into the
 * next. */
static const char *const harness_objects[] = {"*/" HL_CLOCK_AGENT, "*/libbenchmark.so*", NULL};
static const char *const harness_functions[] = {"*_clock::now*",
                                                "*::Instant*::now*",
                                                "*::Instant*::elapsed*",
                                                "*::Timespec*::now*",
                                                "divan::time::*",
                                                "benchmark::State::*",
                                                "benchmark::*CPUUsage*",
                                                "<criterion::measurement::*",
                                                NULL};
static const char *const process_starters[] = {"fork", "_Fork", "vfork", "posix_spawn*", NULL};

HlCounter *hl_counter_new(const HlContext *context)
{
    HlCounter *counter = g_new(HlCounter, 1);
    *counter = (HlCounter){context,
                           {hl_sink_new_holding(context->sink), context->settings},
                           hl_module_cache_new(),
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hl_profile_free)};
    return counter;
}

void hl_counter_free(HlCounter *counter)
{
    g_hash_table_unref(counter->profiles);
    g_hash_table_unref(counter->modules);
    hl_sink_free(counter->quiet.sink);
    g_free(counter);
}

static gboolean is_overhead(const HlCallgrindFunction *function, gboolean is_benchmark)
{
    const char *object = function->object ? function->object : "";
    if (!is_benchmark)
        return hl_any_wildcard_matches(start_up_objects, object);
    return hl_any_wildcard_matches(harness_objects, object) ||
           hl_any_wildcard_matches(harness_functions, function->name);
}

/* Sums the candidate's own work, for one iteration. `steps` is NULL for a command. */
static gboolean sum_costs(HlCounter *counter, const HlCandidate *candidate, const HlCallgrind *counts,
                          const HlTimedSteps *steps, HlTiming *timing, GError **error)
{
    g_autoptr(HlProfile) profile = hl_profile_new("count");
    hl_profile_add_metric(profile, hl_instructions_metric);
    g_auto(HlPlaces) places = {counts, profile, &counter->quiet, .modules = counter->modules};
    double iterations = steps ? steps->iterations : 1;
    double total = 0;
    guint32 function = HL_NO_ID;
    gboolean is_left_out = FALSE;
    for (guint i = 0; i < counts->costs->len; i++) {
        const HlCallgrindCost *cost = hl_at(counts->costs, HlCallgrindCost, i);
        if (steps && !hl_timed_steps_have(steps, cost->part))
            continue;
        if (cost->place.function != function) {
            function = cost->place.function;
            is_left_out = is_overhead(hl_callgrind_function(counts, function), steps != NULL);
            if (steps &&
                hl_any_wildcard_matches(process_starters, hl_callgrind_function(counts, function)->name))
                return hl_fail(
                    error, HL_ERROR_FAILED,
                    "it starts a process, whose instructions cannot be counted\nleave it out with --filter");
        }
        if (is_left_out)
            continue;
        double value = hl_callgrind_value(counts, cost, 0);
        total += value;
        guint32 stack = hl_profile_intern_stack(profile, HL_NO_ID, hl_places_locate(&places, &cost->place));
        hl_profile_add_sample(profile, (HlSample){0, stack, HL_NO_ID}, &(double){value / iterations});
    }
    *timing = (HlTiming){NAN, NAN, NAN, NAN, timing->status, .instructions = total / iterations};
    g_hash_table_insert(counter->profiles, candidate->result, g_steal_pointer(&profile));
    return TRUE;
}

/* Runs Valgrind to its end, and gives the counts: of the first process alone if `output` is not NULL. That
 * then gets what the process printed. */
static HlCallgrind *run_valgrind(const HlValgrind *valgrind, const HlCandidate *candidate, char **output,
                                 HlTiming *timing, GError **error)
{
    g_autofree char *path = g_build_filename(valgrind->folder, "output", NULL);
    int fd = open(output ? path : "/dev/null", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        hl_fail_errno(error, "cannot make %s", path);
        return NULL;
    }
    HlChild child;
    gboolean has_started =
        hl_child_start(&child, valgrind->program, (HlChildFiles){fd}, candidate->interrupts, error);
    close(fd);
    if (!has_started)
        return NULL;
    int pid = child.process.pid;
    g_autoptr(GError) cause = NULL;
    gboolean has_succeeded = hl_child_finish(&child, candidate->may_fail && !output, timing, &cause);
    if ((!has_succeeded && !cause) || !hl_valgrind_check(valgrind, error))
        return NULL;
    if (!has_succeeded) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    guint lost;
    g_autoptr(HlCallgrind) counts = hl_valgrind_read(valgrind, output ? pid : 0, &lost, error);
    if (counts && lost > 0) {
        hl_fail(error, HL_ERROR_FAILED,
                "a process of `%s` was killed or is still running, so its instructions were not counted",
                candidate->program->command);
        return NULL;
    }
    return counts && (!output || g_file_get_contents(path, output, NULL, error)) ? g_steal_pointer(&counts)
                                                                                 : NULL;
}

static gboolean count_command(HlCounter *counter, const HlCandidate *candidate, HlTiming *timing,
                              GError **error)
{
    HlValgrindOptions options = {.is_padded = TRUE, .uncounted = LIBRARY_SEARCH};
    g_autoptr(HlValgrind) valgrind = hl_valgrind_new(candidate->program, options, counter->context, error);
    g_autoptr(HlCallgrind) counts = valgrind ? run_valgrind(valgrind, candidate, NULL, timing, error) : NULL;
    candidate->result->slack = COMMAND_SLACK;
    return counts && sum_costs(counter, candidate, counts, NULL, timing, error);
}

static gboolean count_steps(HlCounter *counter, HlCandidate *candidate, const HlProgram *program,
                            HlTiming *timing, GError **error)
{
    g_autoptr(HlValgrind) valgrind = hl_valgrind_new(
        program, (HlValgrindOptions){HL_STEP_MARK, .is_padded = TRUE}, counter->context, error);
    g_autofree char *output = NULL;
    g_autoptr(HlCallgrind) counts =
        valgrind ? run_valgrind(valgrind, candidate, &output, timing, error) : NULL;
    if (!counts)
        return FALSE;
    if (counts->parts == 1)
        return hl_fail(
            error, HL_ERROR_FAILED,
            "its iterations cannot be found, as its harness never called the C library's clock_gettime\n"
            "link it dynamically, with glibc");
    HlTimedSteps steps = {0};
    if (!candidate->runner->find_steps(candidate, &(HlSteppedRun){counts, output}, &steps, error))
        return FALSE;
    if (!hl_timed_steps_are_valid(&steps))
        return hl_fail(error, HL_ERROR_FAILED,
                       "its iterations cannot be told apart from the harness's work: it reads the clock "
                       "itself, has several threads that do, or has no symbols\n"
                       "leave it out with --filter, or use another --clock");
    return sum_costs(counter, candidate, counts, &steps, timing, error);
}

gboolean hl_counter_run(HlCounter *counter, HlCandidate *candidate, HlTiming *timing, GError **error)
{
    const HlRunner *runner = candidate->runner;
    if (hl_jit_runtime_of_program(candidate->program) != HL_NO_JIT)
        return hl_fail(error, HL_ERROR_FAILED,
                       "--clock instructions is for compiled code, as a JIT's counts do not repeat");
    if (!runner->list)
        return count_command(counter, candidate, timing, error);
    g_autoptr(HlProgram) program = runner->stepped(candidate, error);
    if (program)
        hl_program_set_variable(program, HL_STEPPED_CLOCK,
                                runner->knows_cpu_time ? HL_STEPPED_CPU : HL_STEPPED_MONOTONIC);
    HlPreload preload = {0};
    gboolean is_counted = program && hl_preload(&preload, HL_CLOCK_AGENT, &program->environment, error) &&
                          count_steps(counter, candidate, program, timing, error);
    hl_preload_clear(&preload);
    hl_runner_remove_folder(candidate);
    return is_counted;
}

static HlReading *read_profile(const HlCounter *counter, const HlResult *result)
{
    HlProfile *profile = g_hash_table_lookup(counter->profiles, result);
    if (!profile)
        return NULL;
    hl_profile_resolve(profile);
    return hl_reading_new(profile, &(HlQuery){0}, NULL);
}

static void compare_functions(const HlCounter *counter, const HlResult *baseline, HlResult *candidate)
{
    g_autoptr(HlReading) old = read_profile(counter, baseline);
    g_autoptr(HlReading) new = read_profile(counter, candidate);
    g_autoptr(HlDiff) diff = old && new ? hl_diff_new(old, new, NULL, NULL) : NULL;
    for (guint i = 0; diff && i < diff->rows->len; i++) {
        const HlDiffRow *row = hl_at(diff->rows, HlDiffRow, i);
        HlSide side = hl_diff_side(row);
        const char *name = hl_reading_name(diff->readings[side], row->function[side]);
        /* A count for one iteration is a quotient, so sums of them differ by rounding. */
        if (fabs(row->self[HL_NEW] - row->self[HL_OLD]) > 1e-3)
            hl_push(candidate->count_changes, HlCountChange, g_strdup(name),
                    {row->self[HL_OLD], row->self[HL_NEW]});
    }
}

void hl_counter_compare_functions(HlCounter *counter, const HlMeasurement *measurement)
{
    for (guint i = 0; i < measurement->results->len; i++) {
        HlResult *result = measurement->results->pdata[i];
        const HlComparison *comparison = hl_measurement_comparison_of(measurement, result);
        if (comparison && comparison->verdict != HL_SAME)
            compare_functions(counter, comparison->baseline, result);
    }
}
