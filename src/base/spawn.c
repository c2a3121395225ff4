/* A tool's input and output are files in memory, not pipes: so no side ever waits for the other, and a
 * server that the tool leaves running (sccache, a compiler daemon) cannot hold us up. */
#include "base/spawn.h"

#include "base/error.h"
#include "base/files.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MICROSECONDS 1000

typedef struct {
    int fds[3]; /* by the tool's descriptor; -1 for none */
} Files;

static void close_files(Files *files)
{
    for (guint i = 0; i < G_N_ELEMENTS(files->fds); i++)
        if (files->fds[i] >= 0)
            close(files->fds[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Files, close_files)

static gboolean open_files(const HlSpawn *spawn, Files *files)
{
    const gboolean is_wanted[] = {spawn->input != NULL, spawn->out == HL_STREAM_CAPTURE,
                                  spawn->err == HL_STREAM_CAPTURE};
    for (guint i = 0; i < G_N_ELEMENTS(is_wanted); i++)
        if (is_wanted[i] && (files->fds[i] = memfd_create("hotloupe", MFD_CLOEXEC)) < 0)
            return FALSE;
    /* GLib closes the descriptor that it is given, so that must not be standard error itself. */
    if (spawn->out == HL_STREAM_SHOW)
        files->fds[STDOUT_FILENO] = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    gsize size = 0;
    const char *input = spawn->input ? g_bytes_get_data(spawn->input, &size) : NULL;
    for (gssize done = 0, more; done < (gssize)size; done += more)
        if ((more = pwrite(files->fds[STDIN_FILENO], input + done, size - (gsize)done, done)) < 0)
            return FALSE;
    return TRUE;
}

static GString *read_back(int fd)
{
    GString *text = g_string_new(NULL);
    char block[16384];
    for (gssize more; fd >= 0 && (more = pread(fd, block, sizeof block, (off_t)text->len)) > 0;)
        g_string_append_len(text, block, more);
    return text;
}

static gboolean start(const HlSpawn *spawn, const Files *files, GPid *pid, GError **error)
{
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                        (spawn->out == HL_STREAM_DISCARD ? G_SPAWN_STDOUT_TO_DEV_NULL : 0) |
                        (spawn->err == HL_STREAM_DISCARD ? G_SPAWN_STDERR_TO_DEV_NULL : 0);
    g_autoptr(GError) cause = NULL;
    /* An inherited SIG_IGN would have the kernel reap the tool, and its exit status with it. */
    (void)signal(SIGCHLD, SIG_DFL);
    if (g_spawn_async_with_fds(spawn->folder, (char **)spawn->argv, (char **)spawn->environment, flags, NULL,
                               NULL, pid, files->fds[STDIN_FILENO], files->fds[STDOUT_FILENO],
                               files->fds[STDERR_FILENO], &cause))
        return TRUE;
    /* A folder on PATH that we may not enter turns "no such file" into "permission denied". */
    g_autofree char *found = g_find_program_in_path(spawn->argv[0]);
    if (!found && cause->code != G_SPAWN_ERROR_CHDIR && !strchr(spawn->argv[0], '/'))
        return hl_fail(error, HL_ERROR_NOT_FOUND, "%s is not installed, or not on PATH", spawn->argv[0]);
    return hl_fail(error, cause->code == G_SPAWN_ERROR_NOENT ? HL_ERROR_NOT_FOUND : HL_ERROR_CANNOT_RUN, "%s",
                   cause->message);
}

/* FALSE if it had to be killed. */
static gboolean wait_for(GPid pid, guint64 timeout, int *status)
{
    guint64 start_time = hl_now();
    for (pid_t ended; (ended = waitpid(pid, status, timeout ? WNOHANG : 0)) != pid;) {
        if (ended < 0 && errno != EINTR)
            break;
        if (timeout && hl_now() - start_time > timeout) {
            kill(pid, SIGKILL);
            waitpid(pid, status, 0);
            return FALSE;
        }
        g_usleep(POLL_MICROSECONDS);
    }
    return TRUE;
}

HlSpawned *hl_spawn(const HlSpawn *spawn, HlSink *sink, GError **error)
{
    g_autofree char *command = hl_shell_command((char *const *)spawn->argv);
    if (sink)
        hl_say(sink, HL_SAY_DETAIL, "running %s%s%s", command, spawn->folder ? " in " : "",
               spawn->folder ? spawn->folder : "");
    g_auto(Files) files = {{-1, -1, -1}};
    GPid pid;
    int status = W_EXITCODE(1, 0);
    if (!open_files(spawn, &files)) {
        hl_fail_errno(error, "cannot run %s", spawn->argv[0]);
        return NULL;
    }
    if (!start(spawn, &files, &pid, error))
        return NULL;
    if (!wait_for(pid, spawn->timeout, &status)) {
        hl_fail(error, HL_ERROR_FAILED, "%s did not finish in %s", spawn->argv[0],
                hl_format_time((double)spawn->timeout).text);
        return NULL;
    }
    HlSpawned *spawned = g_new(HlSpawned, 1);
    *spawned = (HlSpawned){read_back(spawn->out == HL_STREAM_CAPTURE ? files.fds[STDOUT_FILENO] : -1),
                           read_back(files.fds[STDERR_FILENO]),
                           WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status)};
    return spawned;
}

HlSpawned *hl_spawn_checked(const HlSpawn *spawn, HlSink *sink, GError **error)
{
    g_autoptr(HlSpawned) spawned = hl_spawn(spawn, sink, error);
    if (!spawned || spawned->status == 0)
        return g_steal_pointer(&spawned);
    const char *said = g_strchomp(spawned->err->str);
    hl_fail(error, HL_ERROR_FAILED, "%s failed with status %d%s%s", spawn->argv[0], spawned->status,
            *said ? "\n" : "", said);
    return NULL;
}

void hl_spawned_free(HlSpawned *spawned)
{
    g_string_free(spawned->out, TRUE);
    g_string_free(spawned->err, TRUE);
    g_free(spawned);
}

void hl_add_word(GStrvBuilder *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *word = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add(words, word);
}

void hl_add_words(GStrvBuilder *words, char *const *more)
{
    for (; more && *more; more++)
        g_strv_builder_add(words, *more);
}
