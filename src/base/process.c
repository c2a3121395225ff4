/* The child is made by a true fork, as after a vfork its peak memory would start at ours. It waits for a byte
 * on a socket, and answers there with the time and, if it cannot execute, the cause. A successful exec closes
 * the socket.
 *
 * We may have other threads, so the child calls only what is safe in a signal handler. */
#include "base/process.h"

#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_STARTED 127
#define SIGNAL_STATUS 128
#define BYTES_PER_KIB 1024

typedef struct {
    guint64 started;
    int cause;
} Report;

/* Each source is first moved out of the way, as it may have the number that another is to get. */
static void arrange_descriptors(const HlLaunch *launch)
{
    int moved[HL_LAUNCH_FDS];
    for (int i = 0; i < HL_LAUNCH_FDS; i++) {
        int fd = launch->fds[i];
        if (fd == HL_FD_NULL)
            fd = open("/dev/null", O_RDWR | O_CLOEXEC);
        moved[i] = launch->fds[i] == HL_FD_INHERITED ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, HL_LAUNCH_FDS);
    }
    if (launch->closes_others)
        close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    for (int i = 0; i < HL_LAUNCH_FDS; i++)
        if (moved[i] >= 0)
            dup2(moved[i], i);
}

static G_NORETURN void end_like(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(status));
        prctl(PR_SET_DUMPABLE, 0);
        (void)signal(WTERMSIG(status), SIG_DFL);
        (void)raise(WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    }
    _exit(WEXITSTATUS(status));
}

/* Gives the run's status. `signals` are blocked; any of them but SIGCHLD asks to stop. */
static int await_run(pid_t run, const sigset_t *signals, gboolean *must_stop)
{
    int status = W_EXITCODE(NOT_STARTED, 0);
    while (waitpid(run, &status, WNOHANG) == 0) {
        siginfo_t info;
        if (sigwaitinfo(signals, &info) <= 0 || info.si_signo == SIGCHLD)
            continue;
        *must_stop = TRUE;
        /* A terminal sends its signals to the run too. */
        if (info.si_code != SI_KERNEL)
            kill(run, info.si_signo);
    }
    return status;
}

/* Returns in each run's process, and never in the repeater's. Only the first run has the channel. */
static void repeat(guint runs, int *channel)
{
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};
    sigset_t signals;
    sigemptyset(&signals);
    for (guint i = 0; i < G_N_ELEMENTS(handled); i++)
        sigaddset(&signals, handled[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    int status = 0;
    gboolean must_stop = FALSE;
    for (guint i = 0; i < runs && status == 0 && !must_stop; i++) {
        if (input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        pid_t run = fork();
        if (run == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            return;
        }
        if (*channel >= 0)
            close(*channel);
        *channel = -1;
        status = run < 0 ? W_EXITCODE(NOT_STARTED, 0) : await_run(run, &signals, &must_stop);
    }
    end_like(status);
}

static G_NORETURN void run_child(const HlLaunch *launch, int channel)
{
    char go;
    if (read(channel, &go, sizeof go) != sizeof go)
        _exit(NOT_STARTED);
    if (channel < HL_LAUNCH_FDS)
        channel = fcntl(channel, F_DUPFD_CLOEXEC, HL_LAUNCH_FDS);
    arrange_descriptors(launch);
    if (launch->dies_with_us)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (launch->runs > 1)
        repeat(launch->runs, &channel);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, launch->mask ? launch->mask : &none, NULL);
    Report report = {hl_now()};
    send(channel, &report, sizeof report, MSG_NOSIGNAL);
    if (!launch->folder || chdir(launch->folder) == 0)
        execve(launch->path, launch->argv, launch->environment ? launch->environment : environ);
    report.cause = errno;
    send(channel, &report, sizeof report, MSG_NOSIGNAL);
    _exit(NOT_STARTED);
}

int hl_process_fork(HlProcess *process, const HlLaunch *launch)
{
    *process = (HlProcess){.channel = -1};
    /* An inherited SIG_IGN would have the kernel reap the child, and its exit status with it. */
    (void)signal(SIGCHLD, SIG_DFL);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        run_child(launch, ends[1]);
    }
    int cause = pid < 0 ? errno : 0;
    close(ends[1]);
    if (cause)
        close(ends[0]);
    else
        *process = (HlProcess){pid, ends[0]};
    return cause;
}

void hl_process_cancel(HlProcess *process)
{
    if (process->channel >= 0)
        close(process->channel);
    process->channel = -1;
}

int hl_process_release(HlProcess *process)
{
    int cause = send(process->channel, "", 1, MSG_NOSIGNAL) == 1 ? 0 : errno;
    Report report;
    while (!cause && TEMP_FAILURE_RETRY(read(process->channel, &report, sizeof report)) == sizeof report) {
        process->started = report.started;
        cause = report.cause;
    }
    hl_process_cancel(process);
    return cause;
}

int hl_process_start(HlProcess *process, const HlLaunch *launch)
{
    int cause = hl_process_fork(process, launch);
    if (cause)
        return cause;
    cause = hl_process_release(process);
    if (cause) {
        hl_process_kill(process);
        process->pid = 0;
    }
    return cause;
}

gboolean hl_process_reap(const HlProcess *process, gboolean waits, HlEnding *ending)
{
    int status = W_EXITCODE(1, 0);
    struct rusage usage = {0};
    if (TEMP_FAILURE_RETRY(wait4(process->pid, &status, waits ? 0 : WNOHANG, &usage)) == 0)
        return FALSE;
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    *ending = (HlEnding){signal ? SIGNAL_STATUS + signal : WEXITSTATUS(status), signal,
                         hl_time_of_timeval(usage.ru_utime), hl_time_of_timeval(usage.ru_stime),
                         (guint64)usage.ru_maxrss * BYTES_PER_KIB};
    return TRUE;
}

void hl_process_kill(const HlProcess *process)
{
    HlEnding unused;
    kill(process->pid, SIGKILL);
    hl_process_reap(process, TRUE, &unused);
}
