/* Starts a child process and learns how it ended. Every program that hotloupe records, times or uses as a
 * tool is started here, from an array of arguments and never through a shell. */
#pragma once

#include <glib.h>
#include <signal.h>

#define HL_LAUNCH_FDS 5

/* For HlLaunch's `fds`. */
#define HL_FD_INHERITED 0
#define HL_FD_NULL (-1) /* /dev/null */

/* Only `path` and `argv` are needed. */
typedef struct {
    const char *path;
    char *const *argv;
    char *const *environment; /* NULL for our own */
    const char *folder;       /* NULL for our own */
    int fds[HL_LAUNCH_FDS];   /* the descriptors of ours that become its first ones */
    const sigset_t *mask;     /* the signals that it starts with blocked; NULL for none */
    gboolean closes_others;   /* it inherits no descriptors beyond its standard ones */
    gboolean dies_with_us;
    /* Above 1, the child is a repeater: it runs the program this many times as its own children, one after
     * the other, until one fails. It passes signals on, and ends as the last run did. */
    guint runs;
} HlLaunch;

typedef struct {
    pid_t pid;
    int channel;     /* to the child until it executes; else -1 */
    guint64 started; /* hl_now(), as the child read it just before it executed */
} HlProcess;

/* Forks, and holds the child back so that it can be watched from its start. Gives 0 or an errno. */
int hl_process_fork(HlProcess *process, const HlLaunch *launch);

/* Lets the child execute. Gives 0 or the errno of that; the child must be reaped either way. */
int hl_process_release(HlProcess *process);

/* Ends a child that is still held back, which must then be reaped. Does nothing after hl_process_release. */
void hl_process_cancel(HlProcess *process);

/* Forks and releases. Gives 0 or an errno; with an errno, there is no child to reap. */
int hl_process_start(HlProcess *process, const HlLaunch *launch);

/* Of a process and the children that it has waited for. Times are in nanoseconds. */
typedef struct {
    int status; /* as a shell would report it */
    int signal; /* that killed it, or 0 */
    guint64 user_time;
    guint64 kernel_time;
    guint64 peak_resident; /* bytes */
} HlEnding;

/* FALSE if the child has not ended and `waits` is FALSE. */
gboolean hl_process_reap(const HlProcess *process, gboolean waits, HlEnding *ending);

/* Kills the child, and reaps it. */
void hl_process_kill(const HlProcess *process);
