/* The clock starts just before the child executes, as the cost of the fork is not the program's. */
#include "bench/child.h"

#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define QUOTED_BYTES 4000
#define GRACE_MS 1000
#define TRIM_INTERVAL_MS 20

static sigset_t stopping_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

int hl_interrupts_open(void)
{
    sigset_t signals = stopping_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

gboolean hl_is_interrupted(int interrupts)
{
    return poll(&(struct pollfd){interrupts, POLLIN}, 1, 0) > 0;
}

gboolean hl_interrupts_take(int interrupts)
{
    struct signalfd_siginfo info;
    gboolean was_interrupted = FALSE;
    while (read(interrupts, &info, sizeof info) > 0)
        was_interrupted = TRUE;
    return was_interrupted;
}

void hl_interrupts_close(int interrupts)
{
    hl_interrupts_take(interrupts);
    close(interrupts);
    sigset_t signals = stopping_signals();
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

static void forget(HlChild *child)
{
    close(child->pid_fd);
    if (child->errors >= 0)
        close(child->errors);
    child->process.pid = 0;
}

gboolean hl_child_start(HlChild *child, const HlProgram *program, HlChildFiles files, int interrupts,
                        GError **error)
{
    int input = hl_program_open_input(program, error);
    *child = (HlChild){program, interrupts, .pid_fd = -1, .errors = -1};
    if (input < 0)
        return FALSE;
    if (!files.errors)
        files.errors = child->errors = memfd_create("hotloupe", MFD_CLOEXEC);
    HlLaunch launch = {program->path,
                       program->argv,
                       program->environment,
                       program->folder,
                       {input ? input : HL_FD_NULL, files.output ? files.output : HL_FD_NULL, files.errors,
                        files.requests, files.replies}};
    int cause = hl_process_fork(&child->process, &launch);
    if (input)
        close(input);
    if (!cause) {
        child->pid_fd = (int)syscall(SYS_pidfd_open, child->process.pid, 0);
        cause = child->pid_fd < 0 ? errno : hl_process_release(&child->process);
    }
    if (!cause)
        return TRUE;
    hl_process_cancel(&child->process);
    if (child->process.pid)
        hl_process_kill(&child->process);
    forget(child);
    return hl_fail(error, HL_ERROR_CANNOT_RUN, "cannot run %s: %s", program->path, g_strerror(cause));
}

static off_t size_of_errors(const HlChild *child)
{
    struct stat status;
    return child->errors >= 0 && fstat(child->errors, &status) == 0 ? status.st_size : 0;
}

/* The file lies in memory, so all but the end that may be quoted is given back. A pipe would do that too, but
 * would end a server that a --setup command has left writing to it. */
static void trim_errors(const HlChild *child)
{
    off_t unwanted = size_of_errors(child) - QUOTED_BYTES;
    if (unwanted > 0)
        (void)!fallocate(child->errors, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, unwanted);
}

gboolean hl_child_await(const HlChild *child, int fd)
{
    struct pollfd fds[] = {{fd, POLLIN}, {child->interrupts, POLLIN}, {child->pid_fd, POLLIN}};
    int timeout = child->errors >= 0 ? TRIM_INTERVAL_MS : -1;
    for (int ready = 0; ready == 0 || (ready < 0 && errno == EINTR);) {
        trim_errors(child);
        ready = poll(fds, G_N_ELEMENTS(fds), timeout);
    }
    return fds[0].revents && !fds[1].revents;
}

gboolean hl_child_has_ended(const HlChild *child)
{
    return poll(&(struct pollfd){child->pid_fd, POLLIN}, 1, 0) > 0;
}

gboolean hl_child_has_written_errors(const HlChild *child)
{
    return size_of_errors(child) > 0;
}

void hl_child_kill(HlChild *child)
{
    if (!child->process.pid)
        return;
    kill(child->process.pid, SIGTERM);
    poll(&(struct pollfd){child->pid_fd, POLLIN}, 1, GRACE_MS);
    hl_process_kill(&child->process);
    forget(child);
}

static void fail_by_status(const HlChild *child, HlEnding ending, GError **error)
{
    char said[QUOTED_BYTES + 1] = {0};
    off_t size = size_of_errors(child);
    gboolean has_said = pread(child->errors, said, QUOTED_BYTES, MAX(size - QUOTED_BYTES, 0)) > 0;
    g_autofree char *how = ending.signal
                               ? g_strdup_printf("was ended by a signal (%s)", g_strsignal(ending.signal))
                               : g_strdup_printf("failed with status %d", ending.status);
    hl_fail(error, HL_ERROR_FAILED, "`%s` %s%s%s", child->program->command, how, has_said ? ":\n" : "",
            g_strchomp(said));
}

gboolean hl_child_finish(HlChild *child, gboolean may_fail, HlTiming *timing, GError **error)
{
    if (!hl_child_await(child, child->pid_fd)) {
        hl_child_kill(child);
        return FALSE;
    }
    guint64 ended = hl_now();
    HlEnding ending;
    hl_process_reap(&child->process, TRUE, &ending);
    *timing =
        (HlTiming){(double)(ended - child->process.started), (double)(ending.user_time + ending.kernel_time),
                   (double)ending.kernel_time, (double)ending.peak_resident, ending.status};
    gboolean is_good = may_fail || ending.status == 0;
    if (!is_good)
        fail_by_status(child, ending, error);
    forget(child);
    return is_good;
}

gboolean hl_child_run(const HlProgram *program, int interrupts, gboolean may_fail, HlTiming *timing,
                      GError **error)
{
    HlChild child;
    return hl_child_start(&child, program, (HlChildFiles){0}, interrupts, error) &&
           hl_child_finish(&child, may_fail, timing, error);
}

GBytes *hl_child_capture(const HlProgram *program, int interrupts, HlTiming *timing, GError **error)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("hotloupe-XXXXXX", &path, error);
    if (fd < 0)
        return NULL;
    g_unlink(path);
    HlChild child;
    g_autoptr(GMappedFile) file = hl_child_start(&child, program, (HlChildFiles){fd}, interrupts, error) &&
                                          hl_child_finish(&child, FALSE, timing, error)
                                      ? g_mapped_file_new_from_fd(fd, FALSE, error)
                                      : NULL;
    close(fd);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}
