/* The process that is being recorded: one that we start, or one that runs already.
 *
 * While a subject exists, SIGINT, SIGTERM and their kind do not end us: they go to a program that we
 * started, or end the recording of one that we did not. Create it before any thread. */
#pragma once

#include "base/process.h"
#include "process/live.h"
#include "target/target.h"

#include <poll.h>
#include <signal.h>

typedef struct {
    pid_t pid;
    gboolean is_ours;
    gboolean is_repeater; /* the process is not the program, but runs it several times; see HlLaunch */
    gboolean has_ended;
    gboolean was_stopped; /* by a signal to us, or at the end of the duration */
    int exit_code;        /* as a shell would report it; 0 for a process that is not ours */
    int signal;           /* that killed it, or 0 */
    /* Once the recording ends. Those of a process that is not ours are since it began, and without children.
     */
    guint64 user_time;
    guint64 kernel_time;

    const HlProgram *program;
    HlProcess process; /* if it is ours */
    int signal_fd;
    sigset_t old_mask;
    HlCpuTimes times_at_start; /* of a process that is not ours */
    guint interrupts;
    guint64 deadline;
    gboolean has_timed_out;
} HlSubject;

/* Whether that process is only ours, so that nothing of it belongs in a profile. */
static inline gboolean hl_subject_is_repeater(const HlSubject *subject, guint32 pid)
{
    return subject && subject->is_repeater && pid == (guint32)subject->pid;
}

/* Forks, and holds the child back until hl_subject_start. `environment` replaces the program's own,
 * unless it is NULL. Borrows `program`. */
HlSubject *hl_subject_spawn(const HlProgram *program, char *const *environment, GError **error);
HlSubject *hl_subject_attach(pid_t pid, GError **error);

/* After `duration` nanoseconds, unless that is 0, a program of ours is sent SIGTERM, and SIGKILL if it
 * lingers; another is left to run. */
gboolean hl_subject_start(HlSubject *subject, guint64 duration, GError **error);

/* Waits for one of `fds` (struct pollfd), a signal or the time-out. FALSE when the recording should end. */
gboolean hl_subject_wait(HlSubject *subject, GArray *fds, int timeout_ms);

/* Waits for a program of ours that still runs. */
void hl_subject_free(HlSubject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSubject, hl_subject_free)
