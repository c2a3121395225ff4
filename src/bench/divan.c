/* Runs one benchmark of a divan program for a moment, and reads the median from its table. */
#include "base/units.h"
#include "bench/runner.h"

#include <math.h>

/* The columns of a row, counted from its end: a name may hold anything. */
#define COLUMN_SEPARATOR "│"
#define ITERATIONS_FROM_END 1
#define SAMPLES_FROM_END 2
#define MEDIAN_FROM_END 4
#define COLUMNS 6

/* With fewer, the median may be the first sample, which also initialises things. */
#define FEWEST_SAMPLES 3

/* Each level of divan's tree is indented by this many characters. */
#define LEVEL_WIDTH 3

/* Gives the name in a line such as "│  ╰─ name", and its depth. NULL if the line is no part of a tree. */
static const char *parse_branch(const char *line, guint *depth)
{
    const char *branch = strstr(line, "─ ");
    *depth = branch ? (guint)g_utf8_strlen(line, branch - line) / LEVEL_WIDTH + 1 : 0;
    return branch ? branch + strlen("─ ") : *line ? line : NULL;
}

/* The paths of the leaves of the tree that a run in test mode prints. */
static GPtrArray *read_tree(GStrv lines)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (char **line = lines; *line; line++) {
        guint depth;
        guint next_depth = 0;
        const char *name = parse_branch(g_strchomp(*line), &depth);
        if (!name || depth > path->len)
            continue;
        g_ptr_array_set_size(path, (int)depth);
        g_ptr_array_add(path, (gpointer)name);
        if (line[1])
            parse_branch(line[1], &next_depth);
        if (depth == 0 || next_depth > depth || g_str_has_suffix(name, "(ignored)"))
            continue;
        g_ptr_array_add(path, NULL);
        g_ptr_array_add(names, g_strjoinv("::", (GStrv)path->pdata));
    }
    return names;
}

/* divan's usual list leaves out the arguments of a benchmark. The one for cargo-nextest has them, but older
 * versions lack it, and must run each benchmark once to name it. */
static GPtrArray *list(const HlProgram *program, int interrupts, GError **error)
{
    g_autoptr(HlProgram) listing = hl_program_with(program, NULL);
    hl_program_set_variable(listing, "NEXTEST", "1");
    g_autoptr(GError) refusal = NULL;
    GPtrArray *names = hl_runner_list_as_libtest(listing, (char *[]){"--list", "--format=terse", NULL},
                                                 interrupts, &refusal);
    if (!refusal)
        return names;
    g_auto(GStrv) lines =
        hl_runner_ask(program, (char *[]){"--test", "--threads=1", "--color=never", NULL}, interrupts, error);
    return lines ? read_tree(lines) : NULL;
}

/* The options override those in the benchmark's code. */
static HlProgram *select_one(const HlCandidate *candidate, char *const *options)
{
    g_autoptr(HlProgram) program = hl_program_with(candidate->program, options);
    return hl_program_with(program,
                           (char *[]){"--color=never", "--exact", "--", (char *)candidate->benchmark, NULL});
}

/* NAN unless the text is a time, such as "1.25 µs". */
static double parse_time(const char *text)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"ps", 1e-3}, {"ns", 1}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}};
    char *unit;
    double number = g_ascii_strtod(text, &unit);
    for (guint i = 0; unit != text && *unit == ' ' && i < G_N_ELEMENTS(units); i++)
        if (strcmp(unit + 1, units[i].name) == 0)
            return number * units[i].nanoseconds;
    return NAN;
}

/* A benchmark has a row for each number of threads. Their sum shows a change in any of them. */
static gboolean read_median(GStrv lines, double *median, guint64 *samples, GError **error)
{
    guint rows = 0;
    *samples = G_MAXUINT64;
    *median = 0;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, COLUMN_SEPARATOR, -1);
        guint count = g_strv_length(cells);
        if (count < COLUMNS || !g_ascii_isdigit(*g_strstrip(cells[count - ITERATIONS_FROM_END])))
            continue;
        *median += parse_time(g_strstrip(cells[count - MEDIAN_FROM_END]));
        *samples = MIN(*samples, g_ascii_strtoull(cells[count - SAMPLES_FROM_END], NULL, 10));
        rows++;
    }
    return (rows > 0 && isfinite(*median)) ||
           hl_fail(error, HL_ERROR_FAILED, "divan gave no time\nleave it out with --filter");
}

static gboolean run_with(const HlCandidate *candidate, char *const *options, HlTiming *timing,
                         guint64 *samples, GError **error)
{
    g_autoptr(HlProgram) program = select_one(candidate, options);
    g_auto(GStrv) lines = hl_runner_read(program, candidate->interrupts, timing, error);
    double median;
    if (!lines || !read_median(lines, &median, samples, error))
        return FALSE;
    *timing = (HlTiming){median, NAN, NAN, timing->rss};
    return TRUE;
}

static gboolean slice(HlCandidate *candidate, HlTiming *timing, GError **error)
{
    char *briefly[] = {"--bench",         "--sample-count=50",    "--min-time=0",
                       "--max-time=0.05", "--skip-ext-time=true", NULL};
    char enough[] = "--sample-count=" G_STRINGIFY(FEWEST_SAMPLES);
    char *in_any_time[] = {"--bench", enough, "--min-time=0", "--max-time=1e6", NULL};
    guint64 samples;
    return run_with(candidate, briefly, timing, &samples, error) &&
           (samples >= FEWEST_SAMPLES || run_with(candidate, in_any_time, timing, &samples, error));
}

static HlProgram *alone(const HlCandidate *candidate, guint64 duration, guint iterations)
{
    if (!duration)
        return select_one(candidate, (char *[]){"--test", NULL});
    double seconds = (double)duration / HL_NS_PER_SECOND;
    g_autofree char *least = g_strdup_printf("--min-time=%g", seconds);
    g_autofree char *most = g_strdup_printf("--max-time=%g", seconds);
    return select_one(candidate, (char *[]){"--bench", least, most, NULL});
}

static HlProgram *stepped(HlCandidate *candidate, GError **error)
{
    return select_one(candidate, (char *[]){"--bench", "--timer=os", "--threads=1", "--sample-size=1",
                                            "--sample-count=3", "--min-time=0", "--max-time=1e6", NULL});
}

/* divan synchronises its threads just before and after each sample, also if it has only one. */
static gboolean find_steps(const HlCandidate *candidate, const HlSteppedRun *run, HlTimedSteps *steps,
                           GError **error)
{
    g_auto(GStrv) lines = g_strsplit(run->output, "\n", -1);
    double median;
    guint64 samples;
    if (!read_median(lines, &median, &samples, error))
        return FALSE;
    gint64 after_sample = hl_steps_with_function(run, "*divan::*::sync_impl*").last;
    *steps = (HlTimedSteps){after_sample - 1, median / HL_NS_PER_SECOND, .stride = 1, .iterations = 1};
    return TRUE;
}

const HlRunner hl_divan_runner = {
    .name = "divan",
    .marks = {"DIVAN_SAMPLE_COUNT"},
    .list = list,
    .slice = slice,
    .alone = alone,
    .stepped = stepped,
    .find_steps = find_steps,
    .focus = "BenchContext::bench_loop_threaded",
    .harness_prefix = "divan::",
};
