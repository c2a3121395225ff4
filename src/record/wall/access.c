/* Reading a thread's system call takes the same permission as attaching a debugger; ptrace(2) has the rules.
 */
#include "record/wall/access.h"

#include "record/perf/events.h"
#include "record/wall/task.h"

#include <sys/stat.h>
#include <unistd.h>

#define YAMA_NO_ATTACH 3

static uid_t owner_of(guint32 pid, uid_t fallback)
{
    g_autofree char *path = g_strdup_printf("/proc/%u", pid);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_uid : fallback;
}

gboolean hl_check_readable(guint32 pid, GError **error)
{
    g_auto(HlTask) task = hl_task_new(pid, pid);
    HlSystemCall call;
    HlTaskCounters counters;
    gboolean is_hidden = !hl_task_read_counters(&task, &counters) && owner_of(pid, (uid_t)-1) == (uid_t)-1;
    gboolean has_ended = !is_hidden && hl_task_read_state(&task, &call) == HL_TASK_GONE;
    if (has_ended || (!is_hidden && !hl_task_is_forbidden(&task)))
        return TRUE;
    if (is_hidden || owner_of(pid, geteuid()) != geteuid())
        return hl_fail(error, HL_ERROR_REFUSED,
                       "you may not see where process %u waits, as it belongs to another user\n"
                       "run hotloupe as that user, or with sudo",
                       pid);
    gint64 scope = hl_kernel_setting("yama/ptrace_scope", 0);
    if (scope >= YAMA_NO_ATTACH)
        return hl_fail(error, HL_ERROR_REFUSED,
                       "you may not see where process %u waits, as kernel.yama.ptrace_scope is %d\n"
                       "only a restart with a lower setting allows it; `hotloupe cpu --pid %u` still works",
                       pid, (int)scope, pid);
    if (scope > 0)
        return hl_fail(error, HL_ERROR_REFUSED,
                       "you may not see where process %u waits, as kernel.yama.ptrace_scope is %d\n"
                       "%srun hotloupe with sudo, or allow it: sudo sysctl kernel.yama.ptrace_scope=0",
                       pid, (int)scope, scope == 1 ? "let hotloupe start the program, " : "");
    return hl_fail(error, HL_ERROR_REFUSED,
                   "you may not see where process %u waits: it is set-uid, has made itself undumpable, or a "
                   "security module protects it\nrun hotloupe with sudo; in a container, add CAP_SYS_PTRACE",
                   pid);
}

gboolean hl_check_counters(GError **error)
{
    g_auto(HlTask) self = hl_task_new((guint32)getpid(), (guint32)gettid());
    HlTaskCounters counters;
    if (hl_task_read_counters(&self, &counters) && counters.turns > 0)
        return TRUE;
    return hl_fail(
        error, HL_ERROR_REFUSED,
        "waits cannot be timed without perf events, as this kernel does not fill "
        "/proc/PID/schedstat\nallow perf events (`hotloupe doctor` says how), or use a kernel with "
        "CONFIG_SCHED_INFO");
}
