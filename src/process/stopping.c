/* Seizes each thread, until no new one appears. */
#include "process/stopping.h"

#include "base/units.h"
#include "process/live.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

/* A thread in an uninterruptible wait, as for a vfork's child, does not stop before that ends. */
#define LONGEST_WAIT (2 * HL_NS_PER_SECOND)
#define NAP_MICROSECONDS 50

static gboolean read_set(guint32 tid, int kind, void *into, gsize size)
{
    return ptrace(PTRACE_GETREGSET, (pid_t)tid, (void *)(gsize)kind, &(struct iovec){into, size}) == 0;
}

/* Vector registers hold nothing over a call, but stale copies. */
static gboolean read_registers(HlStoppedThread *thread)
{
    struct user_regs_struct general;
    if (!read_set(thread->tid, NT_PRSTATUS, &general, sizeof general))
        return FALSE;
#if defined(__x86_64__)
    thread->stack_pointer = general.rsp;
    thread->thread_pointer = general.fs_base;
    thread->is_in_system_call = (gint64)general.orig_rax >= 0;
    const gsize vectors_size = sizeof(struct user_fpregs_struct);
#elif defined(__aarch64__)
    thread->stack_pointer = general.sp;
    if (!read_set(thread->tid, NT_ARM_TLS, &thread->thread_pointer, sizeof thread->thread_pointer))
        return FALSE;
    const gsize vectors_size = sizeof(struct user_fpsimd_struct);
#else
    const gsize vectors_size = 0;
#endif
    memcpy(thread->registers, &general, sizeof general);
    thread->register_count = sizeof general / sizeof(guint64);
    if (!thread->is_in_system_call &&
        read_set(thread->tid, NT_PRFPREG, thread->registers + thread->register_count, vectors_size))
        thread->register_count += vectors_size / sizeof(guint64);
    return thread->stack_pointer != 0;
}

static gboolean has_ended(guint32 tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/status", tid);
    g_autofree char *status = NULL;
    return !g_file_get_contents(path, &status, NULL, NULL) || strstr(status, "\nState:\tZ") ||
           strstr(status, "\nState:\tX");
}

/* The end of the main thread is left for its parent to take, which may be this very process. */
static void take_end(guint32 pid, guint32 tid)
{
    if (tid != pid)
        waitpid((pid_t)tid, NULL, __WALL | WNOHANG);
}

typedef enum { STOPPED, ENDED, REFUSED } Outcome;

static Outcome stop_thread(guint32 pid, HlStoppedThread *thread)
{
    pid_t tid = (pid_t)thread->tid;
    if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0)
        return has_ended(thread->tid) ? ENDED : REFUSED;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    for (guint64 deadline = hl_now() + LONGEST_WAIT; hl_now() < deadline; g_usleep(NAP_MICROSECONDS)) {
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)tid, &info, WSTOPPED | WNOHANG | __WALL) == 0 && info.si_pid == tid) {
            gboolean is_our_stop = info.si_status >> 8 == PTRACE_EVENT_STOP;
            thread->signal = is_our_stop ? 0 : info.si_status;
            return STOPPED;
        }
        if (has_ended(thread->tid)) {
            take_end(pid, thread->tid);
            return ENDED;
        }
    }
    return REFUSED;
}

typedef struct {
    guint32 pid;
    GArray *threads;
    gboolean is_whole;
} Stopping;

/* Gives whether there was a thread that `seen` lacked. */
static gboolean stop_new_threads(Stopping *stopping, GHashTable *seen)
{
    gboolean has_new = FALSE;
    g_autoptr(GArray) tids = hl_live_threads(stopping->pid);
    for (guint i = 0; i < tids->len && stopping->is_whole; i++) {
        HlStoppedThread thread = {*hl_at(tids, guint32, i)};
        if (!g_hash_table_add(seen, GUINT_TO_POINTER(thread.tid)))
            continue;
        has_new = TRUE;
        Outcome outcome = stop_thread(stopping->pid, &thread);
        stopping->is_whole = outcome == ENDED || (outcome == STOPPED && read_registers(&thread));
        if (outcome == STOPPED)
            g_array_append_val(stopping->threads, thread);
    }
    return has_new;
}

typedef struct {
    guint32 pid;
    HlWhileStopped *task;
    gpointer data;
} Job;

static gpointer stop_and_run(gpointer data)
{
    const Job *job = data;
    g_autoptr(GArray) threads = hl_array_new(HlStoppedThread);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Stopping stopping = {job->pid, threads, TRUE};
    while (stop_new_threads(&stopping, seen))
        continue;
    gboolean is_done = stopping.is_whole && threads->len > 0 && job->task(threads, job->data);
    for (guint i = 0; i < threads->len; i++) {
        const HlStoppedThread *thread = hl_at(threads, HlStoppedThread, i);
        ptrace(PTRACE_DETACH, (pid_t)thread->tid, NULL, (void *)(gsize)thread->signal);
    }
    return GINT_TO_POINTER(is_done);
}

/* A thread that never stopped cannot be detached from. But the kernel lets it go when its tracer ends, so the
 * tracer is a thread of its own. */
gboolean hl_while_stopped(guint32 pid, HlWhileStopped *task, gpointer data)
{
    Job job = {pid, task, data};
    return GPOINTER_TO_INT(g_thread_join(g_thread_new("tracer", stop_and_run, &job)));
}
