/* Our side of the protocol that include/hotloupe.h speaks; docs/bench.md describes it.
 *
 * Where code and data happen to lie in a process changes its speed for as long as it lives. So a program that
 * starts quickly is started anew for each slice, which turns that bias into noise that the statistics see. */
#include "base/units.h"
#include "bench/cores.h"
#include "bench/runner.h"
#include "process/live.h"
#include "target/members.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

/* Short, so that most runs escape the scheduler. A slice is the median of a few. */
#define RUN_TIME 4e5
#define RUNS_PER_SLICE 3

/* A process that is kept has a runtime, whose collections should fall into every slice. */
#define KEPT_SLICE_TIME 1e7

#define QUICK_START (25 * HL_NS_PER_MS)
#define STARTS_TRIED 4
#define MOST_GROWTH 10
#define MOST_ITERATIONS 1e12
#define LONGEST_LINE 4096

typedef struct {
    HlProgram *program;
    HlChild child;
    int requests[2]; /* we hold both ends, so that writing to a child that has died raises no signal */
    int replies;
    GString *unread;
    double pace;      /* about what an iteration takes; 0 until that is known */
    double allocated; /* bytes for each iteration of the last run; NAN if the program does not say */
    guint starts;
    guint64 quickest_start;
} Link;

static void close_pipes(Link *link)
{
    close(link->requests[0]);
    close(link->requests[1]);
    close(link->replies);
    link->requests[0] = link->requests[1] = link->replies = -1;
    g_string_truncate(link->unread, 0);
}

static Link *new_link(const HlProgram *program)
{
    Link *link = g_new(Link, 1);
    *link = (Link){hl_program_with(program, NULL), .requests = {-1, -1}, -1, g_string_new(NULL)};
    hl_program_set_variable(link->program, "HOTLOUPE_REQUESTS", "/dev/fd/3");
    hl_program_set_variable(link->program, "HOTLOUPE_REPLIES", "/dev/fd/4");
    return link;
}

static void free_link(Link *link)
{
    close_pipes(link);
    hl_child_kill(&link->child);
    hl_program_free(link->program);
    g_string_free(link->unread, TRUE);
    g_free(link);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, free_link)

static gboolean start(Link *link, int interrupts, GError **error)
{
    int replies[2];
    if (pipe2(link->requests, O_CLOEXEC) != 0 || pipe2(replies, O_CLOEXEC) != 0)
        return hl_fail_errno(error, "cannot run %s", link->program->path);
    link->replies = replies[0];
    gboolean has_started = hl_child_start(
        &link->child, link->program, (HlChildFiles){0, link->requests[0], replies[1]}, interrupts, error);
    close(replies[1]);
    return has_started;
}

static gboolean stop(Link *link, HlTiming *timing, GError **error)
{
    close_pipes(link);
    return hl_child_finish(&link->child, FALSE, timing, error);
}

/* The rest of the next line, which must start with `expected` or be "end". */
static char *hear(Link *link, const char *expected, GError **error)
{
    while (!strchr(link->unread->str, '\n') && link->unread->len < LONGEST_LINE) {
        char block[LONGEST_LINE];
        gssize size =
            hl_child_await(&link->child, link->replies) ? read(link->replies, block, sizeof block) : 0;
        HlTiming timing;
        if (size <= 0 && stop(link, &timing, error))
            hl_fail(error, HL_ERROR_FAILED,
                    "`%s` ended without an answer\n"
                    "if it holds no benchmarks, time the whole program with --runner command",
                    link->program->command);
        if (size <= 0)
            return NULL;
        g_string_append_len(link->unread, block, size);
    }
    gsize length = strcspn(link->unread->str, "\n");
    g_autofree char *line = g_strchomp(g_strndup(link->unread->str, length));
    g_string_erase(link->unread, 0, (gssize)MIN(length + 1, link->unread->len));
    if (g_str_has_prefix(line, expected) || strcmp(line, "end") == 0)
        return g_strdup(g_str_has_prefix(line, expected) ? line + strlen(expected) : "");
    hl_fail(error, HL_ERROR_FAILED, "`%s` answered: %s", link->program->command, line);
    return NULL;
}

/* The lines of the answer, each without the `word` that it starts with. */
static GPtrArray *ask(const HlProgram *program, const char *request, const char *word, int interrupts,
                      GError **error)
{
    g_autoptr(Link) link = new_link(program);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    if (!start(link, interrupts, error))
        return NULL;
    dprintf(link->requests[1], "%s\n", request);
    for (;;) {
        g_autofree char *line = hear(link, word, error);
        if (!line || !*line)
            return line ? g_steal_pointer(&lines) : NULL;
        g_ptr_array_add(lines, g_steal_pointer(&line));
    }
}

static GPtrArray *list(const HlProgram *program, int interrupts, GError **error)
{
    return ask(program, "list", "benchmark ", interrupts, error);
}

/* Whether the process lives on between slices. A start that is a little slow may be so by chance. */
static gboolean is_kept(const Link *link)
{
    return link->quickest_start > QUICK_START * (link->starts < STARTS_TRIED ? STARTS_TRIED : 1);
}

/* On a busy machine, a process wakes on the core where it last ran. Two that are kept would stay on different
 * cores, and the difference between those would be taken for theirs. So the request's first word wakes the
 * process on our core.
 *
 * A new thread inherits its creator's cores for life. So the process is pinned only while all of it sleeps,
 * and has its cores back before the line ends. */
static void request_run(const Link *link, const char *benchmark, double iterations)
{
    pid_t pid = link->child.process.pid;
    gboolean is_kept_asleep = is_kept(link) && !hl_live_has_runnable_thread((guint32)pid);
    const char *unsent = "run ";
    cpu_set_t allowed;
    if (is_kept_asleep && hl_pin_to_our_core(pid, &allowed)) {
        dprintf(link->requests[1], "%s", unsent);
        unsent = "";
        hl_unpin(pid, &allowed);
    }
    dprintf(link->requests[1], "%s%.0f %s\n", unsent, iterations, benchmark);
}

static gboolean run(Link *link, const char *benchmark, double iterations, HlTiming *timing, GError **error)
{
    request_run(link, benchmark, iterations);
    g_autofree char *answer = hear(link, "took ", error);
    if (!answer)
        return FALSE;
    char *middle;
    char *end;
    double wall = g_ascii_strtod(answer, &middle);
    double cpu = g_ascii_strtod(middle, &end);
    link->allocated = *end ? round(g_ascii_strtod(end, NULL) / iterations) : NAN;
    *timing = (HlTiming){wall / iterations, cpu / iterations, NAN, NAN};
    return (end != middle && wall >= 0 && cpu >= 0 && isfinite(wall + cpu)) ||
           hl_fail(error, HL_ERROR_FAILED, "`%s` answered: took %s", link->program->command, answer);
}

static double iterations_in(double time, double pace)
{
    return ceil(MIN(time / pace, MOST_ITERATIONS));
}

static gboolean calibrate(Link *link, const char *benchmark, GError **error)
{
    for (guint64 iterations = 1; link->pace == 0; iterations *= MOST_GROWTH) {
        HlTiming first;
        HlTiming second;
        if (!run(link, benchmark, (double)iterations, &first, error) ||
            !run(link, benchmark, (double)iterations, &second, error))
            return FALSE;
        double pace = MAX(MIN(first.wall, second.wall), RUN_TIME / MOST_ITERATIONS);
        link->pace = iterations_in(RUN_TIME, pace) <= (double)iterations * MOST_GROWTH ? pace : 0;
    }
    return TRUE;
}

static gboolean warm(Link *link, const HlCandidate *candidate, GError **error)
{
    guint64 began = hl_now();
    if (!start(link, candidate->interrupts, error))
        return FALSE;
    dprintf(link->requests[1], "warm %s\n", candidate->benchmark);
    g_autofree char *answer = hear(link, "ready", error);
    guint64 took = hl_now() - began;
    link->quickest_start = link->starts++ ? MIN(link->quickest_start, took) : took;
    return answer && calibrate(link, candidate->benchmark, error);
}

static int by_wall(const void *a, const void *b)
{
    return HL_COMPARE(((const HlTiming *)a)->wall, ((const HlTiming *)b)->wall);
}

static gboolean time_slice(Link *link, const HlCandidate *candidate, HlTiming *timing, GError **error)
{
    if (!link->child.process.pid && !warm(link, candidate, error))
        return FALSE;
    if (is_kept(link))
        return run(link, candidate->benchmark, iterations_in(KEPT_SLICE_TIME, link->pace), timing, error);
    HlTiming runs[RUNS_PER_SLICE];
    guint count = link->pace > KEPT_SLICE_TIME ? 1 : RUNS_PER_SLICE;
    for (guint i = 0; i < count; i++)
        if (!run(link, candidate->benchmark, iterations_in(RUN_TIME, link->pace), &runs[i], error))
            return FALSE;
    HlTiming whole;
    if (!stop(link, &whole, error))
        return FALSE;
    qsort(runs, count, sizeof *runs, by_wall);
    *timing = runs[count / 2];
    timing->rss = whole.rss;
    return TRUE;
}

static gboolean slice(HlCandidate *candidate, HlTiming *timing, GError **error)
{
    if (!candidate->state)
        candidate->state = new_link(candidate->program);
    gboolean is_timed = time_slice(candidate->state, candidate, timing, error);
    if (is_timed)
        candidate->result->allocated = ((Link *)candidate->state)->allocated;
    return is_timed;
}

static void rest(HlCandidate *candidate)
{
    if (candidate->state)
        free_link(g_steal_pointer(&candidate->state));
}

static HlProgram *alone(const HlCandidate *candidate, guint64 duration, guint iterations)
{
    double count = duration ? iterations_in((double)duration, candidate->result->wall) : iterations;
    g_autofree char *request = g_strdup_printf("run %.0f %s", count, candidate->benchmark);
    return hl_program_with(candidate->program, (char *[]){"--request", request, NULL});
}

static HlProgram *stepped(HlCandidate *candidate, GError **error)
{
    const char *name = candidate->benchmark;
    const char *folder = hl_runner_folder(candidate, error);
    if (!folder)
        return NULL;
    g_autofree char *path = g_build_filename(folder, "requests", NULL);
    g_autofree char *replies = g_build_filename(folder, "replies", NULL);
    g_autofree char *requests = g_strdup_printf("warm %s\nrun 1 %s\nrun 1 %s\n", name, name, name);
    if (!g_file_set_contents(path, requests, -1, error))
        return NULL;
    HlProgram *program = hl_program_with(candidate->program, NULL);
    hl_program_set_variable(program, "HOTLOUPE_REQUESTS", path);
    hl_program_set_variable(program, "HOTLOUPE_REPLIES", replies);
    return program;
}

static gboolean find_steps(const HlCandidate *candidate, const HlSteppedRun *run, HlTimedSteps *steps,
                           GError **error)
{
    g_autofree char *path = g_build_filename(candidate->state, "replies", NULL);
    g_autofree char *replies = NULL;
    if (!g_file_get_contents(path, &replies, NULL, error))
        return FALSE;
    const char *newline = strrchr(g_strchomp(replies), '\n');
    const char *last = newline ? newline + 1 : replies;
    if (!g_str_has_prefix(last, "took "))
        return hl_fail(error, HL_ERROR_FAILED, "`%s` answered: %s", candidate->program->command, last);
    char *after_wall;
    g_ascii_strtod(last + strlen("took "), &after_wall);
    double seconds = g_ascii_strtod(after_wall, NULL) / HL_NS_PER_SECOND;
    *steps = (HlTimedSteps){hl_last_whole_step(run), seconds, .stride = 1, .iterations = 1};
    return TRUE;
}

const HlRunner hl_harness_runner = {
    .name = "hotloupe",
    .marks = {"HOTLOUPE_REQUESTS"},
    .knows_cpu_time = TRUE,
    .list = list,
    .slice = slice,
    .rest = rest,
    .alone = alone,
    .stepped = stepped,
    .find_steps = find_steps,
    .function_prefix = "bench_",
};

static json_object *describe(const HlProgram *program, int interrupts, GError **error)
{
    g_autoptr(GPtrArray) lines = ask(program, "describe", "about ", interrupts, error);
    json_object *all = lines ? json_object_new_object() : NULL;
    for (guint i = 0; lines && i < lines->len; i++) {
        json_object *one = json_tokener_parse(lines->pdata[i]);
        json_object_object_add(all, hl_member_text(one, "name"), one);
    }
    return all;
}

/* A recorder needs the runtime's diagnostics, which are off for the timing. */
static HlProgram *alone_on_dotnet(const HlCandidate *candidate, guint64 duration, guint iterations)
{
    HlProgram *program = alone(candidate, duration, iterations);
    program->environment = g_environ_unsetenv(program->environment, "DOTNET_EnableDiagnostics");
    return program;
}

const HlRunner hl_dotnet_runner = {
    .name = "dotnet",
    .knows_cpu_time = TRUE,
    .list = list,
    .slice = slice,
    .rest = rest,
    .alone = alone_on_dotnet,
    .focus = "^Hotloupe\\.Bench\\.RunProfiled$",
    .function_prefix = "",
    .describe = describe,
};
