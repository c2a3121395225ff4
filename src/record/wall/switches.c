/* Tracks threads by the kernel's records of their context switches.
 *
 * A record tells when a thread got a core or left it, and whether it was preempted. So every period has exact
 * ends, and a thread that stays blocked costs nothing. Two things are not in the records:
 *
 * - Where a thread blocked. Each look probes the threads that have blocked since the last one. The records
 * lag behind the probe, so it counts for the wait that turns out to enclose it in time.
 * - When a thread was woken. The scheduler counts a thread's time without a core. What that count has gained,
 *   less the preemptions that we saw, belongs to the ends of the waits since it was last read. To read it,
 * and to give these waits to the account, is to settle the thread. */
#include "record/wall/tracker.h"

#include "process/live.h"

/* A longer wait that was not probed is labelled so, where a shorter one is left to the claims on missed time.
 */
#define LONGEST_MISSED_WAIT (20 * HL_NS_PER_MS)

/* A look makes no more probes than this, so that the rings are drained in time. */
#define MOST_PROBES_AT_ONCE 64

typedef enum { RUNNING, PREEMPTED, BLOCKED } State;

typedef struct {
    HlTask task;
    HlAccount *account;
    State state;
    guint64 since;   /* the state is accounted for up to here */
    guint64 began;   /* when the state did */
    guint64 seen_by; /* the time between the two looks of which the second found this wait; else 0 */
    HlProbe probe;   /* the latest */
    gboolean is_queued;

    /* Since it was last settled. */
    guint64 ready_before; /* the scheduler's count then */
    guint64 preempted;
    HlRange ended_wait; /* one that has a site; it ends at 0 if there is none */
    HlWaitSite ended_site;
    HlRange missed_span;
    guint64 missed_time;
    guint missed_count;
} Thread;

typedef struct {
    HlTrackerTools tools;
    GHashTable *threads; /* Thread by tid */
    GQueue unprobed;     /* the tids of threads that have blocked, earliest first */
    GArray *unsettled;   /* the tids (guint32) of threads that have an ended wait */
    guint64 last_look;
    guint64 last_change; /* when a thread or a wait last began or ended */
    gboolean has_lost_records;
} Tracker;

static void free_thread(gpointer data)
{
    hl_task_clear(&((Thread *)data)->task);
    g_free(data);
}

static Thread *find_thread(const Tracker *tracker, guint32 tid)
{
    return g_hash_table_lookup(tracker->threads, GUINT_TO_POINTER(tid));
}

static void enter_state(Tracker *tracker, Thread *thread, State state, guint64 time)
{
    if (state == BLOCKED || thread->state == BLOCKED || thread->since == 0)
        tracker->last_change = time;
    thread->state = state;
    thread->since = thread->began = MAX(time, thread->since);
    thread->seen_by = 0;
    if (state != BLOCKED || thread->is_queued)
        return;
    thread->is_queued = TRUE;
    g_queue_push_tail(&tracker->unprobed, GUINT_TO_POINTER(thread->task.tid));
}

static Thread *add_thread(Tracker *tracker, guint32 pid, guint32 tid, State state, guint64 time)
{
    Thread *thread = g_new(Thread, 1);
    *thread = (Thread){hl_task_new(pid, tid), hl_account_open(tracker->tools.accounts, pid, tid, time)};
    g_hash_table_insert(tracker->threads, GUINT_TO_POINTER(tid), thread);
    enter_state(tracker, thread, state, time);
    return thread;
}

/* For a thread whose beginning we did not see. */
static Thread *adopt_thread(Tracker *tracker, guint32 pid, guint32 tid, State state, guint64 time)
{
    Thread *thread = add_thread(tracker, pid, tid, state, time);
    HlTaskCounters counters = {0};
    hl_task_read_counters(&thread->task, &counters);
    thread->ready_before = counters.ready;
    return thread;
}

/* Gives the counters that it has read. */
static HlTaskCounters settle(Thread *thread)
{
    HlTaskCounters counters = {.ready = thread->ready_before};
    hl_task_read_counters(&thread->task, &counters);
    guint64 explained = thread->ready_before + thread->preempted;
    guint64 ready = counters.ready - MIN(counters.ready, explained);
    if (thread->ended_wait.end) {
        /* It gets an equal share, and all that the missed waits are too short for. */
        guint64 share = MAX(ready / (thread->missed_count + 1), ready - MIN(ready, thread->missed_time));
        share = MIN(share, thread->ended_wait.end - thread->ended_wait.start);
        hl_account_add_wait(thread->account, thread->ended_wait, share, thread->ended_site);
        ready -= share;
    }
    if (thread->missed_count)
        hl_account_add_missed(thread->account, thread->missed_span, thread->missed_time, ready);
    thread->ready_before = counters.ready;
    thread->preempted = thread->missed_time = thread->missed_count = 0;
    thread->ended_wait = (HlRange){0};
    return counters;
}

/* Whether the latest probe is of the current wait, if that lasts until `end`. */
static gboolean is_probed(const Thread *thread, guint64 end)
{
    const HlProbe *probe = &thread->probe;
    return hl_probe_is_blocked(probe) && probe->time.start >= thread->began && probe->time.end <= end;
}

static void end_wait(Tracker *tracker, Thread *thread, HlRange wait)
{
    guint64 length = wait.end - thread->began;
    gboolean has_site = is_probed(thread, wait.end);
    if (has_site || length > LONGEST_MISSED_WAIT) {
        if (thread->ended_wait.end)
            hl_account_add_wait(thread->account, thread->ended_wait, 0, thread->ended_site);
        if (has_site)
            hl_account_end_sums(thread->account, wait);
        thread->ended_wait = wait;
        thread->ended_site =
            has_site ? thread->probe.site : hl_unread_site(tracker->tools.recording->profile);
        g_array_append_val(tracker->unsettled, thread->task.tid);
    } else {
        if (thread->missed_count++ == 0)
            thread->missed_span.start = wait.start;
        thread->missed_span.end = wait.end;
        thread->missed_time += length;
    }
    /* Of waits that are shorter than the time between two looks, the share `length / seen_by` is seen. Each
     * one that is seen therefore stands for `seen_by` in all, of which it has been given its own length. */
    if (thread->seen_by > length)
        hl_account_claim_missed(thread->account, has_site ? &thread->probe.site : NULL,
                                thread->seen_by - (has_site ? length : 0));
}

/* Accounts for the thread's state up to `time`. A wait ends there. */
static void advance(Tracker *tracker, Thread *thread, guint64 time)
{
    if (time <= thread->since)
        return;
    HlRange span = {thread->since, time};
    if (thread->state == RUNNING)
        hl_account_add_running(thread->account, span);
    else if (thread->state == PREEMPTED)
        hl_account_add_preempted(thread->account, span);
    else
        end_wait(tracker, thread, span);
    thread->since = time;
}

static void close_thread(Tracker *tracker, Thread *thread, guint64 time)
{
    advance(tracker, thread, time);
    settle(thread);
    hl_account_close(thread->account);
}

/* Closes the threads of `pid` other than `kept_tid`; with a `pid` of 0, all threads. */
static void close_threads(Tracker *tracker, guint32 pid, guint32 kept_tid, guint64 time)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, tracker->threads);
    for (Thread *thread; g_hash_table_iter_next(&each, NULL, (gpointer *)&thread);) {
        if (pid && (thread->task.pid != pid || thread->task.tid == kept_tid))
            continue;
        close_thread(tracker, thread, time);
        g_hash_table_iter_remove(&each);
    }
}

static void end_thread(Tracker *tracker, guint32 tid, guint64 time)
{
    Thread *thread = find_thread(tracker, tid);
    if (!thread)
        return;
    close_thread(tracker, thread, time);
    g_hash_table_remove(tracker->threads, GUINT_TO_POINTER(tid));
}

static void take_switch(Tracker *tracker, const HlPerfSwitch *change)
{
    State next = !change->is_out ? RUNNING : change->is_preempted ? PREEMPTED : BLOCKED;
    Thread *thread = find_thread(tracker, change->tid);
    if (!thread) {
        adopt_thread(tracker, change->pid, change->tid, next, change->time);
        return;
    }
    if (thread->state == PREEMPTED && change->time > thread->began)
        thread->preempted += change->time - thread->began;
    advance(tracker, thread, change->time);
    enter_state(tracker, thread, next, change->time);
}

/* The program is recorded from its exec on. A thread that executes a program takes on the process's id. */
static void take_exec(Tracker *tracker, guint32 pid, guint64 time)
{
    close_threads(tracker, pid, pid, time);
    if (!find_thread(tracker, pid))
        adopt_thread(tracker, pid, pid, RUNNING, time);
}

/* The kernel takes the events off a process that executes a set-uid program, and reports that as its end. */
static void warn_if_detached(const Tracker *tracker, guint32 pid)
{
    g_auto(HlTask) task = hl_task_new(pid, pid);
    if (!hl_task_has_protected_memory(&task) || !hl_task_is_forbidden(&task))
        return;
    g_autofree char *name = hl_task_read_name(&task);
    hl_warn(
        tracker->tools.recording->context->sink, "process-lost",
        "a process of %s was not recorded after its exec, as perf events do not follow a set-uid program\n"
        "run hotloupe as the user that the program runs as, or time it with --sampler timer",
        name ? name : "the program");
}

void hl_switch_tracker_take(gpointer state, const HlPerfLayout *layout, const HlPerfRecord *record)
{
    Tracker *tracker = state;
    HlPerfSwitch change;
    if (hl_perf_switch_read(layout, record, &change)) {
        if ((gint32)change.tid > 0)
            take_switch(tracker, &change);
        return;
    }
    HlCursor body = record->body;
    guint32 pid = hl_cursor_u32(&body);
    hl_cursor_u32(&body);
    guint32 tid = hl_cursor_u32(&body);
    guint64 time = hl_perf_record_time(layout, record);
    if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
        end_thread(tracker, tid, time);
    if (record->type == PERF_RECORD_FORK)
        add_thread(tracker, pid, tid, PREEMPTED, time);
    else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
        take_exec(tracker, pid, time);
    else if (record->type == PERF_RECORD_EXIT && tid == pid)
        warn_if_detached(tracker, pid);
    else if (record->type == PERF_RECORD_LOST)
        tracker->has_lost_records = TRUE;
}

static State read_state(Thread *thread, gboolean *is_gone)
{
    HlSystemCall call;
    HlTaskState state = hl_task_read_state(&thread->task, &call);
    *is_gone = state == HL_TASK_GONE;
    return state == HL_TASK_RUNNABLE ? RUNNING : BLOCKED;
}

/* Asks /proc for the state of every thread, where no record tells it. */
static void read_all_states(Tracker *tracker, guint64 time)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, tracker->threads);
    for (Thread *thread; g_hash_table_iter_next(&each, NULL, (gpointer *)&thread);) {
        gboolean is_gone;
        State state = read_state(thread, &is_gone);
        if (is_gone) {
            close_thread(tracker, thread, time);
            g_hash_table_iter_remove(&each);
        } else {
            advance(tracker, thread, time);
            enter_state(tracker, thread, state, time);
        }
    }
}

static gpointer start(const HlTrackerTools *tools)
{
    const HlRecording *recording = tools->recording;
    Tracker *tracker = g_new(Tracker, 1);
    *tracker = (Tracker){*tools, g_hash_table_new_full(NULL, NULL, NULL, free_thread),
                         .unsettled = hl_array_new(guint32), .last_look = hl_now()};
    if (recording->subject->is_ours)
        return tracker;
    guint32 pid = (guint32)recording->subject->pid;
    g_autoptr(GArray) tids = hl_live_threads(pid);
    for (guint i = 0; i < tids->len; i++)
        adopt_thread(tracker, pid, *hl_at(tids, guint32, i), RUNNING, recording->start);
    read_all_states(tracker, recording->start);
    return tracker;
}

/* A probe fails if the thread has been woken. Then it is tried again, in case it was a wake-up that the
 * thread did not run for. */
static void probe_blocked_threads(Tracker *tracker, guint64 now)
{
    guint probes = 0;
    for (guint left = tracker->unprobed.length; left > 0; left--) {
        if (probes == MOST_PROBES_AT_ONCE || !hl_prober_has_budget(tracker->tools.prober, now))
            return;
        gpointer tid = g_queue_pop_head(&tracker->unprobed);
        Thread *thread = find_thread(tracker, GPOINTER_TO_UINT(tid));
        if (!thread)
            continue;
        thread->is_queued = FALSE;
        if (thread->state != BLOCKED)
            continue;
        if (thread->began >= tracker->last_look)
            thread->seen_by = now - tracker->last_look;
        if (is_probed(thread, G_MAXUINT64))
            continue;
        probes++;
        HlTaskCounters counters = settle(thread);
        thread->probe = hl_probe(tracker->tools.prober, &thread->task, &counters);
        if (thread->probe.state == HL_TASK_RUNNABLE) {
            thread->is_queued = TRUE;
            g_queue_push_tail(&tracker->unprobed, tid);
        }
    }
}

static guint64 look(gpointer state, guint64 now)
{
    Tracker *tracker = state;
    if (tracker->has_lost_records) {
        hl_warn(tracker->tools.recording->context->sink, "lost-events",
                "the kernel dropped some records of context switches, so some times are in the wrong state\n"
                "record with a lower -F, or while the machine is less busy");
        read_all_states(tracker, now);
        tracker->has_lost_records = FALSE;
    }
    probe_blocked_threads(tracker, now);
    for (guint i = 0; i < tracker->unsettled->len; i++) {
        Thread *thread = find_thread(tracker, *hl_at(tracker->unsettled, guint32, i));
        if (thread && thread->ended_wait.end)
            settle(thread);
    }
    g_array_set_size(tracker->unsettled, 0);
    tracker->last_look = now;
    return tracker->unprobed.length > 0 ? now : tracker->last_change;
}

static void catch_up(gpointer state, guint64 now)
{
    Tracker *tracker = state;
    GHashTableIter each;
    g_hash_table_iter_init(&each, tracker->threads);
    for (Thread *thread; g_hash_table_iter_next(&each, NULL, (gpointer *)&thread);) {
        HlRange piece;
        if (thread->missed_count)
            settle(thread);
        if (thread->state != BLOCKED) {
            advance(tracker, thread, now);
        } else if (is_probed(thread, now) &&
                   hl_accounts_cut_piece(tracker->tools.accounts, thread->since, now, &piece)) {
            hl_account_add_wait(thread->account, piece, 0, thread->probe.site);
            thread->since = piece.end;
        }
    }
}

static void finish(gpointer state, guint64 now)
{
    close_threads(state, 0, 0, now);
}

static void free_tracker(gpointer state)
{
    Tracker *tracker = state;
    g_hash_table_unref(tracker->threads);
    g_queue_clear(&tracker->unprobed);
    g_array_unref(tracker->unsettled);
    g_free(tracker);
}

const HlTracker hl_switch_tracker = {start, look, catch_up, finish, free_tracker};
