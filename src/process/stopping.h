/* Holds all threads of a process still, and reads their registers.
 *
 * This takes ptrace, which may make a thread's system call fail with EINTR. So it is only for a process that
 * is about to end. */
#pragma once

#include "base/arrays.h"

#define HL_MOST_REGISTER_WORDS 128

typedef struct {
    guint32 tid;
    int signal; /* that it was about to get */
    guint64 stack_pointer;
    guint64 thread_pointer;
    gboolean is_in_system_call;
    guint register_count;
    guint64 registers[HL_MOST_REGISTER_WORDS];
} HlStoppedThread;

/* Gets the threads (HlStoppedThread) that have not ended, of which there is at least one. */
typedef gboolean HlWhileStopped(GArray *threads, gpointer data);

/* Gives what `task` gives; or FALSE, without running it, if any thread cannot be stopped. */
gboolean hl_while_stopped(guint32 pid, HlWhileStopped *task, gpointer data);
