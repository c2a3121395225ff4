/* Starts the program, passes signals on, and notices its end. */
#include "record/subject.h"

#include "base/arrays.h"
#include "base/files.h"
#include "base/units.h"
#include "module/elf/file.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define GRACE_PERIOD (3 * HL_NS_PER_SECOND)

/* A program that outlasts this many Ctrl-C is killed. */
#define MAX_INTERRUPTS 3

static HlSubject *new_subject(void)
{
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};
    HlSubject *subject = g_new(HlSubject, 1);
    *subject = (HlSubject){.process.channel = -1};
    sigset_t signals;
    sigemptyset(&signals);
    for (guint i = 0; i < G_N_ELEMENTS(handled); i++)
        sigaddset(&signals, handled[i]);
    subject->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    pthread_sigmask(SIG_BLOCK, &signals, &subject->old_mask);
    return subject;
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
    HlLaunch launch = {program->path,
                       program->argv,
                       environment ? environment : program->environment,
                       program->folder,
                       .mask = &subject->old_mask,
                       .runs = program->runs};
    for (int fd = 0; program->is_silent && fd <= STDERR_FILENO; fd++)
        launch.fds[fd] = HL_FD_NULL;
    int input = hl_program_open_input(program, error);
    if (input < 0)
        return NULL;
    if (input)
        launch.fds[STDIN_FILENO] = input;
    int cause = hl_process_fork(&subject->process, &launch);
    if (input)
        close(input);
    if (cause) {
        hl_fail(error, HL_ERROR_FAILED, "cannot start a process: %s", g_strerror(cause));
        return NULL;
    }
    subject->pid = subject->process.pid;
    subject->is_ours = TRUE;
    subject->is_repeater = program->runs > 1;
    return g_steal_pointer(&subject);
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
    if (!subject->is_ours) {
        hl_live_cpu_times((guint32)subject->pid, &subject->times_at_start);
        return TRUE;
    }
    int cause = hl_process_release(&subject->process);
    return cause == 0 || fail_to_run(subject->program->path, cause, error);
}

/* Each time, as they cannot be read once the process is gone. */
static void read_times_of_stranger(HlSubject *subject)
{
    HlCpuTimes now;
    if (!hl_live_cpu_times((guint32)subject->pid, &now))
        return;
    subject->user_time = now.user - MIN(now.user, subject->times_at_start.user);
    subject->kernel_time = now.kernel - MIN(now.kernel, subject->times_at_start.kernel);
}

static void reap(HlSubject *subject)
{
    HlEnding ending;
    if (!hl_process_reap(&subject->process, FALSE, &ending))
        return;
    subject->has_ended = TRUE;
    subject->signal = ending.signal;
    subject->exit_code = ending.status;
    subject->user_time = ending.user_time;
    subject->kernel_time = ending.kernel_time;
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
    if (!subject->is_ours) {
        read_times_of_stranger(subject);
        return !subject->was_stopped && hl_live_is_running((guint32)subject->pid);
    }
    if (!subject->has_ended)
        reap(subject);
    return !subject->has_ended;
}

void hl_subject_free(HlSubject *subject)
{
    hl_process_cancel(&subject->process);
    g_autoptr(GArray) none = hl_array_new(struct pollfd);
    while (subject->is_ours && !subject->has_ended)
        hl_subject_wait(subject, none, 100);
    handle_signals(subject);
    close(subject->signal_fd);
    pthread_sigmask(SIG_SETMASK, &subject->old_mask, NULL);
    g_free(subject);
}
