/* Tracks threads by polling the scheduler's counters in /proc, where perf events are refused.
 *
 * The counters say how long a thread has run and been ready, but not when. So each thread has a cursor, up to
 * which its life is accounted for, and what the counters gain is laid down from the cursor on. The time that
 * they do not explain is the time that the thread was blocked.
 *
 * A wait is known to last while the counters stand still. It ended at some moment between the last look that
 * saw that and the next, and the middle of the unexplained time is taken. The error does not add up: the next
 * wait begins at the cursor, and so makes up for it.
 *
 * A look costs a read for each thread, so only a bounded number are visited each time, in turn. Threads that
 * have run lately are in a queue of their own, so that many idle ones do not slow their turns. */
#include "record/wall/tracker.h"

#include "process/live.h"
#include "record/agent/protocol.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ACTIVE_VISITS 32
#define IDLE_AFTER (250 * HL_NS_PER_MS)

/* So few idle threads are visited at every look. Of more, one is visited this often. */
#define FEW_IDLE_THREADS 16
#define IDLE_VISIT_INTERVAL (HL_NS_PER_SECOND / 2500)

/* A wait begins at most this many times the time between two visits before it is seen. Unexplained time
 * before that was spent in waits that were missed. */
#define LONGEST_HEAD 2

typedef struct {
    guint32 pid;
    int folder;  /* /proc/PID/task */
    guint count; /* of the threads that we track */
    gboolean may_have_new_threads;
} Process;

typedef struct {
    HlTask task;
    Process *process;
    HlAccount *account;
    char *name;
    HlTaskCounters counters;
    guint64 cursor;
    guint64 visited_at;
    guint64 ran_at; /* the last visit that found the counters changed */
    gboolean is_waiting;
    HlWaitSite site;
    guint64 claim; /* on the missed waits before this one, should it turn out to be short like them */
} Thread;

typedef struct {
    HlTrackerTools tools;
    GHashTable *processes; /* Process by pid */
    GHashTable *threads;   /* Thread by tid */
    GQueue active;         /* each Thread is in one of these two */
    GQueue idle;
    HlIdMap older_children; /* of a process that we attached to; as with perf events, they are not recorded */
    guint64 last_look;
    guint64 last_change; /* when a thread or a wait last began or ended */
    guint64 clock_tick;  /* the counter of running time may be behind by this much */
} Tracker;

static void free_process(gpointer data)
{
    close(((Process *)data)->folder);
    g_free(data);
}

static void free_thread(gpointer data)
{
    Thread *thread = data;
    hl_task_clear(&thread->task);
    g_free(thread->name);
    g_free(thread);
}

/* A new name of the main thread may be that of a new program. */
static void read_name(Tracker *tracker, Thread *thread)
{
    HlMachine *machine = tracker->tools.recording->machine;
    g_autofree char *name = hl_task_read_name(&thread->task);
    if (!name || g_strcmp0(name, thread->name) == 0)
        return;
    hl_machine_name(machine, thread->task.pid, thread->task.tid, name);
    if (thread->name && thread->task.tid == thread->task.pid)
        hl_live_read_mappings(machine, thread->task.pid, thread->task.tid, NULL);
    g_free(thread->name);
    thread->name = g_steal_pointer(&name);
}

/* With `was_there`, the thread is older than the recording. */
static void add_thread(Tracker *tracker, Process *process, guint32 tid, gboolean was_there)
{
    Thread *thread = g_new(Thread, 1);
    *thread = (Thread){hl_task_new(process->pid, tid), process};
    HlTaskCounters counters;
    HlSystemCall call;
    HlTaskState state = hl_task_read_state(&thread->task, &call);
    if (state == HL_TASK_GONE || !hl_task_read_counters(&thread->task, &counters)) {
        free_thread(thread);
        return;
    }
    guint64 now = hl_now();
    guint64 start = tracker->tools.recording->start;
    guint64 birth = now - MIN(now - start, counters.running + counters.ready);
    if (birth > tracker->last_look)
        birth -= (birth - tracker->last_look) / 2;
    if (was_there) {
        birth = start;
        thread->counters = counters;
    }
    thread->cursor = thread->visited_at = birth;
    thread->ran_at = was_there ? 0 : now;
    read_name(tracker, thread);
    thread->account = hl_account_open(tracker->tools.accounts, process->pid, tid, birth);
    process->count++;
    tracker->last_change = now;
    g_hash_table_insert(tracker->threads, GUINT_TO_POINTER(tid), thread);
    g_queue_push_head(&tracker->active, thread);
}

static void add_threads(Tracker *tracker, Process *process, gboolean were_there)
{
    g_autoptr(GArray) tids = hl_live_threads(process->pid);
    for (guint i = 0; i < tids->len; i++) {
        guint32 tid = *hl_at(tids, guint32, i);
        if (!g_hash_table_contains(tracker->threads, GUINT_TO_POINTER(tid)))
            add_thread(tracker, process, tid, were_there);
    }
}

static void add_process(Tracker *tracker, guint32 pid, gboolean was_there)
{
    if (g_hash_table_contains(tracker->processes, GUINT_TO_POINTER(pid)))
        return;
    g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    Process *process = g_new(Process, 1);
    *process = (Process){pid, folder};
    g_hash_table_insert(tracker->processes, GUINT_TO_POINTER(pid), process);
    add_threads(tracker, process, was_there);
}

static void add_children(Tracker *tracker, Thread *thread)
{
    g_autoptr(GArray) children = hl_task_read_children(&thread->task);
    for (guint i = 0; i < children->len; i++) {
        guint32 pid = *hl_at(children, guint32, i);
        if (hl_id_map_get(&tracker->older_children, pid) == HL_NO_ID)
            add_process(tracker, pid, FALSE);
    }
}

/* The folder has two links of its own, and one for each thread. A process without threads is kept until it
 * is reaped, so that it is not found again among its parent's children. */
static void find_new_threads(Tracker *tracker)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, tracker->processes);
    for (Process *process; g_hash_table_iter_next(&each, NULL, (gpointer *)&process);) {
        if (process->count > 0 && !process->may_have_new_threads)
            continue;
        process->may_have_new_threads = FALSE;
        struct stat status;
        guint threads = fstat(process->folder, &status) == 0 ? (guint)MAX(status.st_nlink, 2) - 2 : 0;
        if (threads == 0 && process->count == 0)
            g_hash_table_iter_remove(&each);
        else if (threads != process->count && (threads > 1 || process->count > 0))
            add_threads(tracker, process, FALSE);
    }
}

static HlRange move_cursor(Thread *thread, guint64 time)
{
    HlRange span = {thread->cursor, thread->cursor + time};
    thread->cursor = span.end;
    return span;
}

static void move_cursor_over_missed_waits(Thread *thread, guint64 end)
{
    guint64 time = end - MIN(end, thread->cursor);
    if (time)
        hl_account_add_missed(thread->account, move_cursor(thread, time), time, 0);
}

static void end_wait(Thread *thread, guint64 end, guint64 ready)
{
    HlRange wait = move_cursor(thread, MAX(end - MIN(end, thread->cursor), ready));
    if (wait.end - wait.start < 2 * thread->claim)
        hl_account_claim_missed(thread->account, &thread->site, thread->claim);
    hl_account_end_sums(thread->account, wait);
    hl_account_add_wait(thread->account, wait, ready, thread->site);
    thread->is_waiting = FALSE;
}

/* Lays down what the counters have gained. */
static void add_gains(Thread *thread, const HlTaskCounters *counters, guint64 now)
{
    guint64 running = counters->running - MIN(counters->running, thread->counters.running);
    guint64 ready = counters->ready - MIN(counters->ready, thread->counters.ready);
    guint64 turns = counters->turns - thread->counters.turns;
    if (thread->is_waiting) {
        /* The thread got its core after the last visit. What it was ready for before that counts at once. */
        guint64 gap = now - thread->visited_at;
        guint64 room = gap - MIN(gap, running);
        guint64 after_waking = turns > 1 ? MAX(ready / turns, ready - MIN(ready, room)) : ready;
        room -= MIN(room, ready - after_waking);
        end_wait(thread, thread->visited_at + (room + MIN(room, after_waking)) / 2, after_waking);
        ready -= after_waking;
    }
    hl_account_add_preempted(thread->account, move_cursor(thread, ready));
    hl_account_add_running(thread->account, move_cursor(thread, running));
    thread->counters = *counters;
}

static void begin_wait(Thread *thread, HlWaitSite site, guint64 now)
{
    guint64 longest_head = LONGEST_HEAD * (now - thread->visited_at);
    thread->claim = thread->cursor + longest_head < now ? longest_head : 0;
    move_cursor_over_missed_waits(thread, now - MIN(now, longest_head));
    thread->is_waiting = TRUE;
    thread->site = site;
}

/* What the counters had not yet told of a thread that was runnable is taken as running time. */
static void close_thread(Thread *thread, guint64 end)
{
    if (thread->is_waiting)
        end_wait(thread, end, 0);
    hl_account_add_running(thread->account, (HlRange){thread->cursor, MAX(end, thread->cursor)});
    hl_account_close(thread->account);
}

static void remove_thread(Tracker *tracker, Thread *thread, guint64 now)
{
    close_thread(thread, thread->visited_at + (now - thread->visited_at) / 2);
    hl_machine_exit(tracker->tools.recording->machine, thread->task.pid, thread->task.tid);
    thread->process->count--;
    tracker->last_change = now;
    thread->process->may_have_new_threads = TRUE;
    g_hash_table_remove(tracker->threads, GUINT_TO_POINTER(thread->task.tid));
}

/* FALSE if the thread has ended. */
static gboolean visit(Tracker *tracker, Thread *thread, guint64 now)
{
    HlTaskCounters counters;
    if (!hl_task_read_counters(&thread->task, &counters))
        return FALSE;
    gboolean has_run = hl_task_has_run(&thread->counters, &counters);
    if (thread->is_waiting && !has_run)
        return TRUE;
    gboolean got_core = counters.turns != thread->counters.turns;
    gboolean was_waiting = thread->is_waiting;
    if (has_run) {
        add_gains(thread, &counters, now);
        thread->ran_at = now;
        thread->process->may_have_new_threads = TRUE;
        read_name(tracker, thread);
    }
    gboolean may_probe = hl_prober_has_budget(tracker->tools.prober, now);
    HlProbe probe =
        may_probe ? hl_probe(tracker->tools.prober, &thread->task, &counters) : (HlProbe){HL_TASK_RUNNABLE};
    if (probe.state == HL_TASK_GONE)
        return FALSE;
    /* A thread that got a core since the last visit was not ready at length, unknown to its counters. So if
     * they lag by more than a clock tick, it was blocked. */
    if (hl_probe_is_blocked(&probe))
        begin_wait(thread, probe.site, now);
    else if (got_core)
        move_cursor_over_missed_waits(thread, thread->visited_at - tracker->clock_tick);
    if (was_waiting || thread->is_waiting)
        tracker->last_change = now;
    if (has_run)
        add_children(tracker, thread);
    return TRUE;
}

static void visit_in_turn(Tracker *tracker, GQueue *queue, guint most)
{
    for (guint left = MIN(most, queue->length); left > 0; left--) {
        Thread *thread = g_queue_pop_head(queue);
        guint64 now = hl_now();
        if (!visit(tracker, thread, now)) {
            remove_thread(tracker, thread, now);
            continue;
        }
        thread->visited_at = now;
        gboolean is_idle = thread->is_waiting && now - thread->ran_at > IDLE_AFTER;
        g_queue_push_tail(is_idle ? &tracker->idle : &tracker->active, thread);
    }
}

static gpointer start(const HlTrackerTools *tools)
{
    const HlSubject *subject = tools->recording->subject;
    Tracker *tracker = g_new(Tracker, 1);
    *tracker = (Tracker){*tools, g_hash_table_new_full(NULL, NULL, NULL, free_process),
                         g_hash_table_new_full(NULL, NULL, NULL, free_thread),
                         .last_look = tools->recording->start, .clock_tick = hl_timer_resolution()};
    add_process(tracker, (guint32)subject->pid, TRUE);
    GHashTableIter each;
    g_hash_table_iter_init(&each, tracker->threads);
    for (Thread *thread; g_hash_table_iter_next(&each, NULL, (gpointer *)&thread);) {
        g_autoptr(GArray) children = hl_task_read_children(&thread->task);
        for (guint i = 0; i < children->len; i++)
            hl_id_map_intern(&tracker->older_children, *hl_at(children, guint32, i), 0);
    }
    return tracker;
}

static guint64 look(gpointer state, guint64 now)
{
    Tracker *tracker = state;
    visit_in_turn(tracker, &tracker->active, ACTIVE_VISITS);
    guint due = (guint)((now - tracker->last_look) / IDLE_VISIT_INTERVAL);
    visit_in_turn(tracker, &tracker->idle, tracker->idle.length <= FEW_IDLE_THREADS ? G_MAXUINT : due);
    find_new_threads(tracker);
    tracker->last_look = now;
    return tracker->last_change;
}

static void catch_up(gpointer state, guint64 now)
{
    Tracker *tracker = state;
    GHashTableIter each;
    g_hash_table_iter_init(&each, tracker->threads);
    for (Thread *thread; g_hash_table_iter_next(&each, NULL, (gpointer *)&thread);) {
        HlRange piece;
        if (!thread->is_waiting ||
            !hl_accounts_cut_piece(tracker->tools.accounts, thread->cursor, thread->visited_at, &piece))
            continue;
        hl_account_add_wait(thread->account, piece, 0, thread->site);
        thread->cursor = piece.end;
    }
}

static void finish(gpointer state, guint64 now)
{
    Tracker *tracker = state;
    visit_in_turn(tracker, &tracker->active, G_MAXUINT);
    visit_in_turn(tracker, &tracker->idle, G_MAXUINT);
    GHashTableIter each;
    g_hash_table_iter_init(&each, tracker->threads);
    for (Thread *thread; g_hash_table_iter_next(&each, NULL, (gpointer *)&thread);)
        close_thread(thread, now);
}

static void free_tracker(gpointer state)
{
    Tracker *tracker = state;
    g_queue_clear(&tracker->active);
    g_queue_clear(&tracker->idle);
    g_hash_table_unref(tracker->threads);
    g_hash_table_unref(tracker->processes);
    hl_id_map_clear(&tracker->older_children);
    g_free(tracker);
}

const HlTracker hl_polling_tracker = {start, look, catch_up, finish, free_tracker};
