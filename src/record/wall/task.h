/* What /proc tells about one thread, which the kernel calls a task. None of it disturbs the thread. */
#pragma once

#include "base/arrays.h"

#define HL_SYSTEM_CALL_ARGUMENTS 6
#define HL_NO_SYSTEM_CALL (-1)

typedef enum {
    HL_TASK_SCHEDSTAT,
    HL_TASK_SYSCALL,
    HL_TASK_CHILDREN,
    HL_TASK_COMM,
    HL_TASK_STAT,
    HL_TASK_FILES,
} HlTaskFile;

/* The files stay open once they were read, since opening costs several times as much as reading. */
typedef struct {
    guint32 pid;
    guint32 tid;
    int fds[HL_TASK_FILES]; /* -1 until they are needed */
} HlTask;

/* The scheduler's totals. They are exact while the thread is blocked. While it runs, `running` is up to a
 * clock tick behind, and `ready` grows only at the moment that the thread gets a core. */
typedef struct {
    guint64 running;
    guint64 ready;
    guint64 turns; /* how often it got a core */
} HlTaskCounters;

typedef enum {
    HL_TASK_GONE,
    HL_TASK_RUNNABLE,
    HL_TASK_BLOCKED,
    HL_TASK_BLOCKED_UNREADABLE, /* we are not permitted to see where */
} HlTaskState;

/* Where a blocked thread stands. */
typedef struct {
    gint64 number; /* HL_NO_SYSTEM_CALL in a page fault, or if the thread is stopped */
    guint64 arguments[HL_SYSTEM_CALL_ARGUMENTS];
    guint64 sp;
    guint64 pc;
} HlSystemCall;

HlTask hl_task_new(guint32 pid, guint32 tid);
void hl_task_clear(HlTask *task);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlTask, hl_task_clear)

/* FALSE if the thread is gone, or if the kernel keeps no such counters. */
gboolean hl_task_read_counters(HlTask *task, HlTaskCounters *counters);

static inline gboolean hl_task_has_run(const HlTaskCounters *before, const HlTaskCounters *after)
{
    return before->turns != after->turns || before->running != after->running;
}

/* Fills `call` if it gives HL_TASK_BLOCKED. */
HlTaskState hl_task_read_state(HlTask *task, HlSystemCall *call);

/* Whether the system refuses to show where the thread stands. */
gboolean hl_task_is_forbidden(HlTask *task);

/* Whether the thread still has memory, which we may not read. */
gboolean hl_task_has_protected_memory(const HlTask *task);

/* The caller frees it. NULL if the thread is gone. */
char *hl_task_read_name(HlTask *task);

/* The ids (guint32) of the processes that this thread has started and not yet reaped. */
GArray *hl_task_read_children(HlTask *task);

/* Gives how many bytes it could read. If that is none, errno says why. */
gsize hl_task_read_memory(const HlTask *task, guint64 address, void *bytes, gsize size);
