/* The runner for a whole command, and its standard streams.
 *
 * Whatever we do with a command's output is timed as the command's. So it is discarded. Standard error is
 * kept, to be quoted after a failure, only for as long as the command has never written to it. */
#include "bench/command.h"

#include "process/live.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <zlib.h>

#define BLOCK_SIZE 65536

typedef struct {
    gboolean has_run;
    gboolean writes_errors;
} State;

/* Reads until the child ends, and then what it has left in the pipe: a process in the background may hold
 * that open for ever. `digest` may be NULL. */
static void drain(const HlChild *child, int fd, HlOutputDigest *digest)
{
    guint8 block[BLOCK_SIZE];
    for (int left = -1; left != 0 && hl_child_await(child, fd);) {
        if (left < 0 && hl_child_has_ended(child) && ioctl(fd, FIONREAD, &left) != 0)
            return;
        gssize size = read(fd, block, left < 0 ? sizeof block : MIN(sizeof block, (gsize)left));
        if (size <= 0)
            return;
        if (left > 0)
            left -= (int)size;
        if (digest)
            *digest =
                (HlOutputDigest){digest->size + (guint64)size, crc32(digest->checksum, block, (uInt)size)};
    }
}

static gboolean start_into_pipe(HlChild *child, const HlCandidate *candidate, HlChildFiles files,
                                HlOutputDigest *digest, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return hl_fail_errno(error, "cannot run %s", candidate->program->path);
    files.output = ends[1];
    gboolean has_started = hl_child_start(child, candidate->program, files, candidate->interrupts, error);
    close(ends[1]);
    if (has_started)
        drain(child, ends[0], digest);
    close(ends[0]);
    return has_started;
}

gboolean hl_command_digest_output(const HlCandidate *candidate, HlOutputDigest *digest, GError **error)
{
    HlChild child;
    HlTiming unused;
    *digest = (HlOutputDigest){0};
    return hl_candidate_prepare(candidate, candidate->interrupts, error) &&
           start_into_pipe(&child, candidate, (HlChildFiles){0}, digest, error) &&
           hl_child_finish(&child, candidate->may_fail, &unused, error);
}

static gboolean start(HlChild *child, const HlCandidate *candidate, gboolean drops_errors, GError **error)
{
    const char *output = candidate->output ? candidate->output : "null";
    HlChildFiles files = {.errors = drops_errors ? HL_FD_NULL : 0};
    if (strcmp(output, "pipe") == 0)
        return start_into_pipe(child, candidate, files, NULL, error);
    if (strcmp(output, "inherit") == 0)
        files = (HlChildFiles){STDOUT_FILENO, .errors = STDERR_FILENO};
    if (strcmp(output, "inherit") == 0 || strcmp(output, "null") == 0)
        return hl_child_start(child, candidate->program, files, candidate->interrupts, error);
    files.output = open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);
    if (files.output < 0)
        return hl_fail_errno(error, "--output: cannot write %s", output);
    gboolean has_started = hl_child_start(child, candidate->program, files, candidate->interrupts, error);
    close(files.output);
    return has_started;
}

static gboolean run(HlCandidate *candidate, State *state, HlTiming *timing, GError **error)
{
    HlChild child;
    gboolean drops_errors = state->writes_errors;
    if (!start(&child, candidate, drops_errors, error))
        return FALSE;
    if (hl_child_await(&child, child.pid_fd))
        state->writes_errors |= hl_child_has_written_errors(&child);
    if (hl_child_finish(&child, candidate->may_fail, timing, error))
        return TRUE;
    if (*error && drops_errors)
        hl_add_fix(error, HL_ERROR_FAILED, "its messages were discarded; --output inherit shows them");
    if (*error)
        hl_add_fix(error, HL_ERROR_FAILED, "if that is expected, add --ignore-failure");
    return FALSE;
}

static GStrv own_children(void)
{
    g_autofree char *path = g_strdup_printf("/proc/self/task/%d/children", getpid());
    g_autofree char *text = NULL;
    return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : "", " ", -1);
}

/* While we are a subreaper, the processes that the command leaves behind become our children. */
static gboolean run_and_find_survivor(HlCandidate *candidate, State *state, HlTiming *timing, GError **error)
{
    g_auto(GStrv) before = own_children();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    gboolean has_run = run(candidate, state, timing, error);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    g_auto(GStrv) after = own_children();
    for (char **child = after; *child; child++) {
        guint32 pid = (guint32)g_ascii_strtoull(*child, NULL, 10);
        if (!g_strv_contains((const char *const *)before, *child) && hl_live_is_running(pid))
            candidate->survivor = pid;
    }
    return has_run;
}

static gboolean slice(HlCandidate *candidate, HlTiming *timing, GError **error)
{
    if (!candidate->state)
        candidate->state = g_new0(State, 1);
    State *state = candidate->state;
    if (state->has_run)
        return run(candidate, state, timing, error);
    state->has_run = TRUE;
    return run_and_find_survivor(candidate, state, timing, error);
}

static void rest(HlCandidate *candidate)
{
    g_clear_pointer(&candidate->state, g_free);
}

static HlProgram *alone(const HlCandidate *candidate, guint64 duration, guint iterations)
{
    return hl_program_with(candidate->program, NULL);
}

const HlRunner hl_command_runner = {
    .name = "command",
    .knows_cpu_time = TRUE,
    .slice = slice,
    .rest = rest,
    .alone = alone,
};
