/* Starts the program, passes signals on, and notices its end. */
#include "record/subject.h"

#include "base/arrays.h"
#include "base/files.h"
#include "base/units.h"
#include "module/elf/file.h"
#include "process/live.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_PERIOD (3 * HL_NS_PER_SECOND)

/* A program that outlasts this many Ctrl-C is killed. */
#define MAX_INTERRUPTS 3

static HlSubject *new_subject(void)
{
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};
    HlSubject *subject = g_new(HlSubject, 1);
    *subject = (HlSubject){.gate_fd = -1, .report_fd = -1};
    sigset_t signals;
    sigemptyset(&signals);
    for (guint i = 0; i < G_N_ELEMENTS(handled); i++)
        sigaddset(&signals, handled[i]);
    subject->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    pthread_sigmask(SIG_BLOCK, &signals, &subject->old_mask);
    return subject;
}

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static G_NORETURN void run_child(const HlSubject *subject, char *const *environment, int gate, int report)
{
    const HlProgram *program = subject->program;
    char go;
    if (read(gate, &go, 1) == 1) {
        sigprocmask(SIG_SETMASK, &subject->old_mask, NULL);
        for (int fd = 0; program->is_silent && fd <= STDERR_FILENO; fd++)
            dup2(open("/dev/null", O_RDWR | O_CLOEXEC), fd);
        if (!program->folder || chdir(program->folder) == 0)
            execve(program->path, program->argv,
                   environment            ? environment
                   : program->environment ? program->environment
                                          : environ);
        int cause = errno;
        if (write(report, &cause, sizeof cause) < 0)
            _exit(126);
    }
    _exit(127);
}

/* The kernel starts a program that is cut off, and then kills it without a word. */
static gboolean check_whole(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = hl_map_file(path, G_MAXUINT64, NULL, NULL);
    if (!bytes || g_bytes_get_size(bytes) < SELFMAG ||
        memcmp(g_bytes_get_data(bytes, NULL), ELFMAG, SELFMAG) != 0)
        return TRUE;
    g_autoptr(GError) cause = NULL;
    g_autoptr(HlElfFile) file = hl_elf_file_new(bytes, path, &cause);
    return file || hl_fail(error, HL_ERROR_CANNOT_RUN, "%s", cause->message);
}

HlSubject *hl_subject_spawn(const HlProgram *program, char *const *environment, GError **error)
{
    if (!check_whole(program->path, error))
        return NULL;
    g_autoptr(HlSubject) subject = new_subject();
    subject->program = program;
    int gate[2] = {-1, -1};
    int report[2] = {-1, -1};
    /* An inherited SIG_IGN would have the kernel reap the child, and its exit status with it. */
    (void)signal(SIGCHLD, SIG_DFL);
    gboolean has_pipes =
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) == 0 && pipe2(report, O_CLOEXEC) == 0;
    subject->pid = has_pipes ? fork() : -1;
    if (subject->pid == 0) {
        close(gate[1]);
        run_child(subject, environment, gate[0], report[1]);
    }
    subject->is_ours = subject->pid > 0;
    if (!subject->is_ours)
        hl_fail_errno(error, "cannot start a process");
    close_fd(&gate[0]);
    close_fd(&report[1]);
    subject->gate_fd = gate[1];
    subject->report_fd = report[0];
    return subject->is_ours ? g_steal_pointer(&subject) : NULL;
}

HlSubject *hl_subject_attach(pid_t pid, GError **error)
{
    if (kill(pid, 0) != 0 && errno == ESRCH) {
        hl_fail(error, HL_ERROR_FAILED, "there is no process %d\n`pgrep NAME` finds a process's id", pid);
        return NULL;
    }
    HlSubject *subject = new_subject();
    subject->pid = pid;
    return subject;
}

static gboolean fail_to_run(const char *path, int cause, GError **error)
{
    g_autofree char *word = hl_shell_word(path);
    if (cause == EACCES)
        return hl_fail(error, HL_ERROR_CANNOT_RUN,
                       "cannot run %s: %s\nif it is a program, make it executable: chmod +x %s", path,
                       g_strerror(cause), word);
    if (cause == ENOEXEC)
        return hl_fail(
            error, HL_ERROR_CANNOT_RUN,
            "cannot run %s: it is not an ELF program for this machine, nor a script with a #! line\n"
            "name a compiled program, or the interpreter before the script",
            path);
    if (cause == ENOENT)
        return hl_fail(error, HL_ERROR_NOT_FOUND,
                       "cannot run %s: its interpreter or loader does not exist\ncheck its #! line, or the "
                       "system that it was built for",
                       path);
    return hl_fail(error, HL_ERROR_CANNOT_RUN, "cannot run %s: %s", path, g_strerror(cause));
}

gboolean hl_subject_start(HlSubject *subject, guint64 duration, GError **error)
{
    subject->deadline = duration ? hl_now() + duration : 0;
    if (!subject->is_ours)
        return TRUE;
    int cause = 0;
    if (send(subject->gate_fd, "", 1, MSG_NOSIGNAL) != 1 ||
        read(subject->report_fd, &cause, sizeof cause) < 0)
        cause = errno;
    return cause == 0 || fail_to_run(subject->program->path, cause, error);
}

static void reap(HlSubject *subject, int flags)
{
    int status = 0;
    struct rusage usage;
    if (wait4(subject->pid, &status, flags, &usage) != subject->pid)
        return;
    subject->has_ended = TRUE;
    subject->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    subject->exit_code = subject->signal ? 128 + subject->signal : WEXITSTATUS(status);
    subject->user_time = hl_time_of_timeval(usage.ru_utime);
    subject->kernel_time = hl_time_of_timeval(usage.ru_stime);
    /* Being ended on time is what the user asked for, not a failure of the program. */
    if (subject->has_timed_out && (subject->signal == SIGTERM || subject->signal == SIGKILL))
        subject->signal = subject->exit_code = 0;
}

static void handle_signals(HlSubject *subject)
{
    struct signalfd_siginfo info;
    while (read(subject->signal_fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCHLD)
            continue;
        subject->was_stopped = TRUE;
        if (!subject->is_ours || subject->has_ended)
            continue;
        /* The terminal has sent its Ctrl-C to the program too. */
        if (++subject->interrupts >= MAX_INTERRUPTS)
            kill(subject->pid, SIGKILL);
        else if (info.ssi_code != SI_KERNEL)
            kill(subject->pid, (int)info.ssi_signo);
    }
}

gboolean hl_subject_wait(HlSubject *subject, GArray *fds, int timeout_ms)
{
    hl_push(fds, struct pollfd, .fd = subject->signal_fd, .events = POLLIN);
    poll(hl_at(fds, struct pollfd, 0), fds->len, timeout_ms);
    g_array_set_size(fds, fds->len - 1);
    handle_signals(subject);
    if (subject->deadline && hl_now() >= subject->deadline) {
        if (subject->is_ours && !subject->has_ended)
            kill(subject->pid, subject->has_timed_out ? SIGKILL : SIGTERM);
        subject->has_timed_out = subject->was_stopped = TRUE;
        subject->deadline += GRACE_PERIOD;
    }
    if (!subject->is_ours)
        return !subject->was_stopped && hl_live_is_running((guint32)subject->pid);
    if (!subject->has_ended)
        reap(subject, WNOHANG);
    return !subject->has_ended;
}

void hl_subject_free(HlSubject *subject)
{
    close_fd(&subject->gate_fd);
    close_fd(&subject->report_fd);
    g_autoptr(GArray) none = hl_array_new(struct pollfd);
    while (subject->is_ours && hl_subject_wait(subject, none, 100))
        continue;
    handle_signals(subject);
    close_fd(&subject->signal_fd);
    pthread_sigmask(SIG_SETMASK, &subject->old_mask, NULL);
    g_free(subject);
}
