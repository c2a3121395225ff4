/* A tool's input and output are files in memory, not pipes: so no side ever waits for the other, and a
 * server that the tool leaves running (sccache, a compiler daemon) cannot hold us up. */
#include "base/spawn.h"

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/units.h"

#include <errno.h>
#include <sys/mman.h>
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

static int descriptor_for(HlStream stream, int file)
{
    if (stream == HL_STREAM_CAPTURE)
        return file;
    return stream == HL_STREAM_SHOW ? STDERR_FILENO : HL_FD_NULL;
}

static gboolean start(const HlSpawn *spawn, const Files *files, HlProcess *process, GError **error)
{
    const char *name = spawn->argv[0];
    g_autofree char *path = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);
    if (!path)
        return hl_fail(error, HL_ERROR_NOT_FOUND, "%s is not installed, or not on PATH", name);
    if (spawn->folder && !g_file_test(spawn->folder, G_FILE_TEST_IS_DIR))
        return hl_fail(error, HL_ERROR_CANNOT_RUN, "cannot run %s in %s: there is no such folder", name,
                       spawn->folder);
    HlLaunch launch = {path,
                       (char *const *)spawn->argv,
                       spawn->environment,
                       spawn->folder,
                       {spawn->input ? files->fds[STDIN_FILENO] : HL_FD_NULL,
                        descriptor_for(spawn->out, files->fds[STDOUT_FILENO]),
                        descriptor_for(spawn->err, files->fds[STDERR_FILENO])},
                       .closes_others = TRUE};
    int cause = hl_process_start(process, &launch);
    return !cause || hl_fail(error, cause == ENOENT ? HL_ERROR_NOT_FOUND : HL_ERROR_CANNOT_RUN,
                             "cannot run %s: %s", name, g_strerror(cause));
}

/* FALSE if it had to be killed. */
static gboolean wait_for(const HlProcess *process, guint64 timeout, HlEnding *ending)
{
    while (!hl_process_reap(process, timeout == 0, ending)) {
        if (hl_now() - process->started > timeout) {
            hl_process_kill(process);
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
    HlProcess process;
    HlEnding ending;
    if (!open_files(spawn, &files)) {
        hl_fail_errno(error, "cannot run %s", spawn->argv[0]);
        return NULL;
    }
    if (!start(spawn, &files, &process, error))
        return NULL;
    if (!wait_for(&process, spawn->timeout, &ending)) {
        hl_fail(error, HL_ERROR_FAILED, "%s did not finish in %s", spawn->argv[0],
                hl_format_time((double)spawn->timeout).text);
        return NULL;
    }
    HlSpawned *spawned = g_new(HlSpawned, 1);
    *spawned =
        (HlSpawned){read_back(files.fds[STDOUT_FILENO]), read_back(files.fds[STDERR_FILENO]), ending.status};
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
