/* Reads the files of /proc/PID/task/TID, as proc(5) describes them. */
#include "record/wall/task.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#define LONGEST_LINE 256

HlTask hl_task_new(guint32 pid, guint32 tid)
{
    HlTask task = {pid, tid};
    for (HlTaskFile file = 0; file < HL_TASK_FILES; file++)
        task.fds[file] = -1;
    return task;
}

void hl_task_clear(HlTask *task)
{
    for (HlTaskFile file = 0; file < HL_TASK_FILES; file++) {
        if (task->fds[file] >= 0)
            close(task->fds[file]);
        task->fds[file] = -1;
    }
}

/* Descriptors above this are not kept, so that a program with very many threads cannot use up all of ours. */
static int highest_kept_descriptor(void)
{
    return (int)(MIN(sysconf(_SC_OPEN_MAX), G_MAXINT) / 4 * 3);
}

/* Reads a string from `offset` on. Gives its length, or -1 with errno set. */
static gssize read_at(HlTask *task, HlTaskFile file, gsize offset, char *text, gsize size)
{
    static const char *const names[] = {"schedstat", "syscall", "children", "comm", "stat"};
    int fd = task->fds[file];
    if (fd < 0) {
        char path[LONGEST_LINE];
        g_snprintf(path, sizeof path, "/proc/%u/task/%u/%s", task->pid, task->tid, names[file]);
        fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return -1;
        if (fd <= highest_kept_descriptor())
            task->fds[file] = fd;
    }
    gssize length = pread(fd, text, size - 1, (off_t)offset);
    int cause = errno;
    text[MAX(length, 0)] = '\0';
    if (task->fds[file] < 0)
        close(fd);
    errno = cause;
    return length;
}

gboolean hl_task_read_counters(HlTask *task, HlTaskCounters *counters)
{
    char text[LONGEST_LINE];
    if (read_at(task, HL_TASK_SCHEDSTAT, 0, text, sizeof text) <= 0)
        return FALSE;
    char *rest = text;
    counters->running = strtoull(rest, &rest, 10);
    counters->ready = strtoull(rest, &rest, 10);
    counters->turns = strtoull(rest, &rest, 10);
    return TRUE;
}

/* The errno of an attempt to read the thread's memory at address 0. */
static int try_memory(const HlTask *task)
{
    char byte;
    return hl_task_read_memory(task, 0, &byte, 1) == 1 ? 0 : errno;
}

gboolean hl_task_has_protected_memory(const HlTask *task)
{
    return try_memory(task) == EPERM;
}

/* Anyone may read the state's letter. It follows the name, which may itself hold brackets. */
static HlTaskState read_public_state(HlTask *task)
{
    char text[LONGEST_LINE];
    const char *name_end = read_at(task, HL_TASK_STAT, 0, text, sizeof text) > 0 ? strrchr(text, ')') : NULL;
    if (!name_end || name_end[1] != ' ' || name_end[2] == 'Z' || name_end[2] == 'X')
        return HL_TASK_GONE;
    if (name_end[2] == 'R')
        return HL_TASK_RUNNABLE;
    /* A thread that is ending has given up its memory, and with that its files in /proc belong to root. */
    return try_memory(task) == ESRCH ? HL_TASK_RUNNABLE : HL_TASK_BLOCKED_UNREADABLE;
}

/* The line is "running", or "-1 SP PC", or the call's number, its six arguments, SP and PC. */
HlTaskState hl_task_read_state(HlTask *task, HlSystemCall *call)
{
    char text[LONGEST_LINE];
    if (read_at(task, HL_TASK_SYSCALL, 0, text, sizeof text) <= 0)
        return read_public_state(task);
    if (g_str_has_prefix(text, "running"))
        return HL_TASK_RUNNABLE;
    char *rest = text;
    *call = (HlSystemCall){strtoll(rest, &rest, 10)};
    for (guint i = 0; call->number >= 0 && i < HL_SYSTEM_CALL_ARGUMENTS; i++)
        call->arguments[i] = strtoull(rest, &rest, 16);
    call->sp = strtoull(rest, &rest, 16);
    call->pc = strtoull(rest, &rest, 16);
    gboolean may_have_ended = call->pc == 0;
    return may_have_ended && read_public_state(task) == HL_TASK_GONE ? HL_TASK_GONE : HL_TASK_BLOCKED;
}

gboolean hl_task_is_forbidden(HlTask *task)
{
    char text[LONGEST_LINE];
    return read_at(task, HL_TASK_SYSCALL, 0, text, sizeof text) < 0 && (errno == EACCES || errno == EPERM);
}

char *hl_task_read_name(HlTask *task)
{
    char text[LONGEST_LINE];
    return read_at(task, HL_TASK_COMM, 0, text, sizeof text) > 0 ? g_strdup(g_strchomp(text)) : NULL;
}

GArray *hl_task_read_children(HlTask *task)
{
    g_autoptr(GString) list = g_string_new(NULL);
    char text[4096];
    while (read_at(task, HL_TASK_CHILDREN, list->len, text, sizeof text) > 0)
        g_string_append(list, text);
    GArray *children = hl_array_new(guint32);
    char *rest = list->str;
    for (guint32 pid; (pid = (guint32)strtoul(rest, &rest, 10));)
        g_array_append_val(children, pid);
    return children;
}

gsize hl_task_read_memory(const HlTask *task, guint64 address, void *bytes, gsize size)
{
    struct iovec local = {bytes, size};
    struct iovec remote = {GSIZE_TO_POINTER(address), size};
    gssize count = process_vm_readv((pid_t)task->tid, &local, 1, &remote, 1, 0);
    return (gsize)MAX(count, 0);
}
