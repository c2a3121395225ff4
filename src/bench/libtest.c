/* Runs one #[bench] function of Rust's own test harness, and reads the median that it prints.
 *
 * libtest has no option for its time, and takes from 0.1 to 3 seconds for each slice. */
#include "base/units.h"
#include "bench/runner.h"

#include <math.h>

#define RESULT_MARK "bench:"

static GPtrArray *list(const HlProgram *program, int interrupts, GError **error)
{
    g_autoptr(GPtrArray) names = hl_runner_list_as_libtest(
        program, (char *[]){"--bench", "--list", "--format=terse", NULL}, interrupts, error);
    g_autoptr(GPtrArray) ignored =
        names && names->len
            ? hl_runner_list_as_libtest(program,
                                        (char *[]){"--bench", "--list", "--format=terse", "--ignored", NULL},
                                        interrupts, error)
            : NULL;
    for (guint i = 0, index; ignored && i < ignored->len; i++)
        if (g_ptr_array_find_with_equal_func(names, ignored->pdata[i], g_str_equal, &index))
            g_ptr_array_remove_index(names, index);
    return names && (ignored || !names->len) ? g_steal_pointer(&names) : NULL;
}

static HlProgram *select_one(const HlCandidate *candidate, char *mode)
{
    return hl_program_with(candidate->program,
                           (char *[]){mode, "--test-threads=1", "--color=never", "--exact", "--",
                                      (char *)candidate->benchmark, NULL});
}

/* From a line such as "test sum ... bench:       1,234.56 ns/iter (+/- 12.00)". */
static gboolean read_median(GStrv lines, double *median, GError **error)
{
    for (char **line = lines; *line; line++) {
        const char *mark = g_strrstr(*line, RESULT_MARK);
        if (!mark)
            continue;
        g_autoptr(GString) figure = g_string_new(mark + strlen(RESULT_MARK));
        g_string_replace(figure, ",", "", 0);
        char *unit;
        *median = g_ascii_strtod(figure->str, &unit);
        if (unit != figure->str && g_str_has_prefix(unit, " ns/iter"))
            return TRUE;
    }
    return hl_fail(error, HL_ERROR_FAILED, "libtest gave no time\nleave it out with --filter");
}

static gboolean slice(HlCandidate *candidate, HlTiming *timing, GError **error)
{
    g_autoptr(HlProgram) program = select_one(candidate, "--bench");
    g_auto(GStrv) lines = hl_runner_read(program, candidate->interrupts, timing, error);
    double median;
    if (!lines || !read_median(lines, &median, error))
        return FALSE;
    *timing = (HlTiming){median, NAN, NAN, timing->rss};
    return TRUE;
}

/* As a test, a benchmark runs one iteration. */
static HlProgram *alone(const HlCandidate *candidate, guint64 duration, guint iterations)
{
    return select_one(candidate, duration ? "--bench" : "--test");
}

static HlProgram *stepped(HlCandidate *candidate, GError **error)
{
    return select_one(candidate, "--bench");
}

/* When an iteration seems so slow, libtest's last samples have five each. Then it trims their outliers. */
static gboolean find_steps(const HlCandidate *candidate, const HlSteppedRun *run, HlTimedSteps *steps,
                           GError **error)
{
    const double iterations = 5;
    g_auto(GStrv) lines = g_strsplit(run->output, "\n", -1);
    double median;
    if (!read_median(lines, &median, error))
        return FALSE;
    gint64 after_sample = hl_steps_with_function(run, "test::stats::winsorize*").last;
    *steps =
        (HlTimedSteps){after_sample - 1, median * iterations / HL_NS_PER_SECOND, .stride = 1, iterations};
    return TRUE;
}

const HlRunner hl_libtest_runner = {
    .name = "libtest",
    .marks = {"Run benchmarks instead of tests"},
    .is_in_tests_too = TRUE,
    .list = list,
    .slice = slice,
    .alone = alone,
    .stepped = stepped,
    .find_steps = find_steps,
    .focus = "test::bench::ns_iter_inner",
};
