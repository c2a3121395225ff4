/* The child is made by a true fork and reads the clock itself, just before it executes: after a vfork its
 * peak memory would start at ours, and the fork's cost is not the program's. */
#include "bench/child.h"

#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILD_FDS 5
#define QUOTED_BYTES 4000
#define GRACE_MS 1000

typedef struct {
    guint64 started;
    int cause; /* errno, if it could not execute */
} Report;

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

void hl_interrupts_close(int interrupts)
{
    struct signalfd_siginfo info;
    while (read(interrupts, &info, sizeof info) > 0)
        continue;
    close(interrupts);
    sigset_t signals = stopping_signals();
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

static G_NORETURN void become(const HlChild *child, HlChildFiles files, int report_fd)
{
    const HlProgram *program = child->program;
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    int fds[CHILD_FDS] = {null, files.output ? files.output : null, child->errors, files.requests,
                          files.replies};
    report_fd = fcntl(report_fd, F_DUPFD_CLOEXEC, CHILD_FDS);
    for (int i = 0; i < CHILD_FDS; i++)
        fds[i] = fds[i] ? fcntl(fds[i], F_DUPFD_CLOEXEC, CHILD_FDS) : -1;
    for (int i = 0; i < CHILD_FDS; i++)
        if (fds[i] >= 0)
            dup2(fds[i], i);
    sigset_t signals = stopping_signals();
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    Report report = {hl_now()};
    if (write(report_fd, &report, sizeof report) > 0 && (!program->folder || chdir(program->folder) == 0))
        execve(program->path, program->argv, program->environment ? program->environment : environ);
    report.cause = errno;
    _exit(write(report_fd, &report, sizeof report) > 0 ? 127 : 126);
}

static void forget(HlChild *child)
{
    close(child->pid_fd);
    close(child->errors);
    child->pid = 0;
}

gboolean hl_child_start(HlChild *child, const HlProgram *program, HlChildFiles files, int interrupts,
                        GError **error)
{
    int pipe_fds[2];
    (void)signal(SIGCHLD, SIG_DFL);
    if (pipe2(pipe_fds, O_CLOEXEC) != 0)
        return hl_fail_errno(error, "cannot run %s", program->path);
    *child = (HlChild){program, interrupts, .errors = memfd_create("hotloupe", MFD_CLOEXEC)};
    if ((child->pid = fork()) == 0)
        become(child, files, pipe_fds[1]);
    child->pid_fd = child->pid > 0 ? (int)syscall(SYS_pidfd_open, child->pid, 0) : -1;
    int cause = child->pid_fd < 0 ? errno : 0;
    close(pipe_fds[1]);
    for (Report report; read(pipe_fds[0], &report, sizeof report) == sizeof report;) {
        child->started = report.started;
        cause = report.cause ? report.cause : cause;
    }
    close(pipe_fds[0]);
    if (!cause)
        return TRUE;
    if (child->pid > 0)
        hl_child_kill(child);
    else
        forget(child);
    return hl_fail(error, HL_ERROR_CANNOT_RUN, "cannot run %s: %s", program->path, g_strerror(cause));
}

gboolean hl_child_await(const HlChild *child, int fd)
{
    struct pollfd fds[] = {{fd, POLLIN}, {child->interrupts, POLLIN}, {child->pid_fd, POLLIN}};
    while (poll(fds, G_N_ELEMENTS(fds), -1) < 0 && errno == EINTR)
        continue;
    return fds[0].revents && !fds[1].revents;
}

void hl_child_kill(HlChild *child)
{
    if (!child->pid)
        return;
    kill(child->pid, SIGTERM);
    poll(&(struct pollfd){child->pid_fd, POLLIN}, 1, GRACE_MS);
    kill(child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);
    forget(child);
}

static void fail_by_status(const HlChild *child, int status, GError **error)
{
    char said[QUOTED_BYTES + 1] = {0};
    off_t size = lseek(child->errors, 0, SEEK_END);
    gboolean has_said = pread(child->errors, said, QUOTED_BYTES, MAX(size - QUOTED_BYTES, 0)) > 0;
    g_autofree char *ending =
        WIFSIGNALED(status) ? g_strdup_printf("was ended by a signal (%s)", g_strsignal(WTERMSIG(status)))
                            : g_strdup_printf("failed with status %d", WEXITSTATUS(status));
    hl_fail(error, HL_ERROR_FAILED, "`%s` %s%s%s", child->program->command, ending, has_said ? ":\n" : "",
            g_strchomp(said));
}

gboolean hl_child_finish(HlChild *child, gboolean may_fail, HlTiming *timing, GError **error)
{
    if (!hl_child_await(child, child->pid_fd)) {
        hl_child_kill(child);
        return FALSE;
    }
    guint64 ended = hl_now();
    int status = 0;
    struct rusage usage = {0};
    wait4(child->pid, &status, 0, &usage);
    *timing =
        (HlTiming){(double)(ended - child->started),
                   (double)hl_time_of_timeval(usage.ru_utime) + (double)hl_time_of_timeval(usage.ru_stime),
                   (double)hl_time_of_timeval(usage.ru_stime), (double)usage.ru_maxrss * 1024,
                   WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status)};
    gboolean is_good = may_fail || status == 0;
    if (!is_good)
        fail_by_status(child, status, error);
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

GBytes *hl_child_capture(const HlProgram *program, int interrupts, gboolean may_fail, GError **error)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("hotloupe-XXXXXX", &path, error);
    if (fd < 0)
        return NULL;
    g_unlink(path);
    HlChild child;
    HlTiming timing;
    g_autoptr(GMappedFile) file = hl_child_start(&child, program, (HlChildFiles){fd}, interrupts, error) &&
                                          hl_child_finish(&child, may_fail, &timing, error)
                                      ? g_mapped_file_new_from_fd(fd, FALSE, error)
                                      : NULL;
    close(fd);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}
