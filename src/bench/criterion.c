/* Runs a criterion benchmark for a moment, and reads its raw samples: the figures that it prints are rounded.
 */
#include "base/units.h"
#include "bench/runner.h"
#include "target/members.h"

#include <math.h>

static GPtrArray *list(const HlProgram *program, int interrupts, GError **error)
{
    g_auto(GStrv) lines = hl_runner_ask(program, (char *[]){"--bench", "--list", NULL}, interrupts, error);
    if (!lines)
        return NULL;
    for (char **line = lines; *line; line++) {
        if (g_str_has_suffix(*line, ": bench")) {
            hl_fail(error, HL_ERROR_FAILED,
                    "%s uses a criterion that cannot run in short slices\nupdate it to 0.5 or later",
                    program->command);
            return NULL;
        }
    }
    return hl_runner_names_in(lines);
}

/* The folders above the file are named after the benchmark, by rules of criterion's own. */
static json_object *find_samples(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "new", "sample.json", NULL);
    json_object *samples = json_object_from_file(path);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; !samples && entries && (name = g_dir_read_name(entries));) {
        g_autofree char *inner = g_build_filename(folder, name, NULL);
        samples = find_samples(inner);
    }
    return samples;
}

static gboolean slice(HlCandidate *candidate, HlTiming *timing, GError **error)
{
    hl_runner_remove_folder(candidate);
    const char *folder = hl_runner_folder(candidate, error);
    if (!folder)
        return FALSE;
    g_autoptr(HlProgram) program = hl_program_with(
        candidate->program, (char *[]){"--bench", "--exact", "--warm-up-time=0.003",
                                       "--measurement-time=0.015", "--sample-size=10", "--nresamples=1001",
                                       "--noplot", "--", (char *)candidate->benchmark, NULL});
    hl_program_set_variable(program, "CRITERION_HOME", folder);
    if (!hl_child_run(program, candidate->interrupts, FALSE, timing, error))
        return FALSE;
    g_autoptr(HlDocument) samples = find_samples(folder);
    g_autoptr(GArray) times = hl_array_new(double);
    for (json_object *time; (time = hl_member_at(samples, "times", times->len));) {
        double each = json_object_get_double(time) /
                      MAX(json_object_get_double(hl_member_at(samples, "iters", times->len)), 1);
        g_array_append_val(times, each);
    }
    if (times->len == 0)
        return hl_fail(error, HL_ERROR_FAILED,
                       "criterion wrote no samples\nit may take no time at all, or set its own "
                       "output_directory; leave it out with --filter");
    hl_sort_doubles(hl_at(times, double, 0), times->len);
    *timing = (HlTiming){hl_quantile(hl_at(times, double, 0), times->len, 0.5), NAN, NAN, timing->rss};
    return TRUE;
}

static HlProgram *alone(const HlCandidate *candidate, guint64 duration, guint iterations)
{
    g_autofree char *how =
        duration ? g_strdup_printf("--profile-time=%.0f", ceil((double)duration / HL_NS_PER_SECOND))
                 : g_strdup("--test");
    return hl_program_with(candidate->program,
                           (char *[]){"--bench", "--exact", how, "--", (char *)candidate->benchmark, NULL});
}

/* For a profile, criterion warms up until a second has passed, and fills the rest of the time with as many
 * iterations as fit. By the stepping clock, one call of one iteration takes three seconds. So there are two
 * such calls, whatever times the benchmark's code has set. */
static HlProgram *stepped(HlCandidate *candidate, GError **error)
{
    const char *folder = hl_runner_folder(candidate, error);
    if (!folder)
        return NULL;
    HlProgram *program =
        hl_program_with(candidate->program, (char *[]){"--bench", "--exact", "--noplot", "--profile-time=7",
                                                       "--", (char *)candidate->benchmark, NULL});
    hl_program_set_variable(program, "CRITERION_HOME", folder);
    return program;
}

/* Each call of Bencher::iter or its like reads the clock four times, and times the step in the middle. */
static gboolean find_steps(const HlCandidate *candidate, const HlSteppedRun *run, HlTimedSteps *steps,
                           GError **error)
{
    const gint64 readings_in_two_calls = 8;
    HlStepRange calls = hl_steps_with_function(run, "*criterion::bencher::*Bencher*::iter*");
    if (calls.last - calls.first == readings_in_two_calls)
        *steps = (HlTimedSteps){calls.last - 2, .count = 1, .stride = 1, .iterations = 1};
    return TRUE;
}

const HlRunner hl_criterion_runner = {
    .name = "criterion",
    .marks = {"CRITERION_HOME"},
    .list = list,
    .slice = slice,
    .rest = hl_runner_remove_folder,
    .alone = alone,
    .stepped = stepped,
    .find_steps = find_steps,
    .focus = "Bencher::iter",
};
