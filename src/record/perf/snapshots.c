/* The threads that take snapshots, called copiers here, and their queues to the recorder's thread. */
#include "record/perf/snapshots.h"

#include "base/units.h"
#include "process/stack_reader.h"
#include "record/scheduling.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Bounds on the time from a sample to a context switch that is still taken to be prompt; see is_prompt. */
#define PROMPT_SLACK 10000
#define PROMPT_AT_FIRST 50000
#define PROMPT_AT_MOST 200000
#define SWITCHES_TO_LEARN_FROM 32

/* A stack of megabytes takes long to copy. A copier then skips samples, to use no more than one part in this
 * many of its CPU's time. It may run ahead of that by the allowance. */
#define TIME_PER_COPYING_TIME 8
#define COPYING_ALLOWANCE (50 * HL_NS_PER_MS)

/* How long after a sample its snapshot may still arrive. */
#define LONGEST_WAIT (5 * HL_NS_PER_MS)

/* When the recorder is this far behind, samples get no snapshots, which lets it catch up. */
#define MAX_QUEUED 24
#define MAX_QUEUED_BYTES (64 << 20)

/* For stacks whose end is unknown; see hl_stack_reader_copy. */
#define FIRST_REACH (512 << 10)
#define LONGEST_REACH (128 << 20)

typedef struct {
    guint32 tid;
    guint64 sample_time;
    guint64 end_time; /* when the copy was complete */
    HlStackImage image;
} Snapshot;

typedef struct {
    HlSnapshots *all;
    int cpu;
    HlRingReader *ring;
    pthread_t thread;
    gboolean has_thread;

    /* The copier's own. */
    guint switches;         /* that followed a sample */
    guint64 fastest_switch; /* of those */
    guint64 paid_until;     /* the time by which its copies so far are within its share of the CPU */

    GMutex lock; /* for all below */
    GCond changed;
    pid_t tid;              /* 0 until the thread is ready; -1 if it may not run on its CPU */
    guint64 finished_until; /* all snapshots of samples up to this time are queued */
    GQueue queued;          /* Snapshot, oldest first */
    GQueue spare;           /* Snapshot, kept for the sake of their buffers */
} Copier;

struct HlSnapshots {
    HlEventSet *events;
    Copier *copiers; /* by ring */
    guint count;
    /* Atomic. */
    gint must_stop;
    gint reach;
    gint refused_pid;
    gssize queued_bytes;
};

static gboolean move_to_cpu(int cpu)
{
    cpu_set_t *cpus = CPU_ALLOC(cpu + 1);
    gsize size = CPU_ALLOC_SIZE(cpu + 1);
    if (!cpus)
        return FALSE;
    CPU_ZERO_S(size, cpus);
    CPU_SET_S(cpu, size, cpus);
    gboolean has_moved = sched_setaffinity(0, size, cpus) == 0;
    CPU_FREE(cpus);
    return has_moved;
}

/* The newest sample of a ring, and what its thread has done since. */
typedef struct {
    const HlPerfLayout *layout;
    guint samples; /* since the copier last looked */
    HlPerfSample sample;
    guint switches; /* out of the CPU, or into it */
    guint64 left_at;
} Newest;

static void note_record(const HlPerfRecord *record, guint ring, gpointer data)
{
    Newest *newest = data;
    HlPerfSwitch change;
    if (record->type == PERF_RECORD_SAMPLE) {
        *newest = (Newest){newest->layout, newest->samples + 1};
        hl_perf_sample_read(newest->layout, record, &newest->sample);
    } else if (hl_perf_switch_read(newest->layout, record, &change) && change.tid == newest->sample.tid) {
        newest->switches++;
        newest->left_at = change.is_out ? change.time : 0;
    }
}

/* Whether a thread that left its CPU this long after a sample was preempted by the sample's own interrupt.
 * That takes a few microseconds on real hardware, and tens in a virtual machine, so the measure is the
 * fastest switch seen. A thread that was let run on usually does so for a millisecond or more. */
static gboolean is_prompt(Copier *copier, guint64 delay)
{
    copier->fastest_switch = copier->switches ? MIN(copier->fastest_switch, delay) : delay;
    copier->switches = MIN(copier->switches + 1, SWITCHES_TO_LEARN_FROM);
    guint64 bound = copier->switches < SWITCHES_TO_LEARN_FROM ? PROMPT_AT_FIRST : PROMPT_AT_MOST;
    return delay <= MIN(2 * copier->fastest_switch + PROMPT_SLACK, bound);
}

/* NULL if too many are queued. */
static Snapshot *get_empty_snapshot(Copier *copier)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&copier->lock);
    gssize queued_bytes = __atomic_load_n(&copier->all->queued_bytes, __ATOMIC_RELAXED);
    if (copier->queued.length >= MAX_QUEUED || queued_bytes >= MAX_QUEUED_BYTES)
        return NULL;
    return copier->spare.length ? g_queue_pop_head(&copier->spare) : g_new0(Snapshot, 1);
}

static void free_snapshot(gpointer snapshot)
{
    hl_stack_image_clear(&((Snapshot *)snapshot)->image);
    g_free(snapshot);
}

/* NULL if the ring's newest sample cannot have one. */
static Snapshot *take_snapshot(Copier *copier, HlStackReader *reader)
{
    HlSnapshots *all = copier->all;
    Newest newest = {&all->events->layout};
    hl_ring_reader_catch_up(copier->ring, note_record, &newest);
    const HlPerfSample *sample = &newest.sample;
    /* If an earlier sample had woken us already, this one preempted nothing, however soon the switch came. */
    gboolean has_woken_us = newest.samples == 1;
    gboolean has_only_left = newest.switches == 1 && newest.left_at;
    if (!has_woken_us || !has_only_left || !is_prompt(copier, newest.left_at - sample->time))
        return NULL;
    guint64 began = hl_now();
    Snapshot *snapshot = copier->paid_until < began + COPYING_ALLOWANCE ? get_empty_snapshot(copier) : NULL;
    if (!snapshot)
        return NULL;
    HlWalk leaf = hl_perf_sample_leaf(newest.layout, sample, hl_arch_host());
    HlStackRequest request = {.pid = sample->pid,
                              .tid = sample->tid,
                              .known = {leaf.stack_address, leaf.stack},
                              .reach = (gsize)g_atomic_int_get(&all->reach)};
    if (!hl_stack_reader_copy(reader, &request, &snapshot->image))
        g_atomic_int_set(&all->refused_pid, (gint)sample->pid);
    snapshot->tid = sample->tid;
    snapshot->sample_time = sample->time;
    snapshot->end_time = hl_now();
    guint64 cost = MIN(TIME_PER_COPYING_TIME * (snapshot->end_time - began), COPYING_ALLOWANCE);
    copier->paid_until = MAX(copier->paid_until, began) + cost;
    __atomic_add_fetch(&all->queued_bytes, snapshot->image.capacity, __ATOMIC_RELAXED);
    return snapshot;
}

static gpointer run_copier(gpointer data)
{
    Copier *copier = data;
    sigset_t wakeup;
    sigemptyset(&wakeup);
    sigaddset(&wakeup, SIGIO);
    pthread_sigmask(SIG_BLOCK, &wakeup, NULL);
    hl_ask_to_preempt();
    gboolean is_in_place = move_to_cpu(copier->cpu);
    g_mutex_lock(&copier->lock);
    copier->tid = is_in_place ? (pid_t)syscall(SYS_gettid) : -1;
    copier->finished_until = is_in_place ? hl_now() : G_MAXUINT64;
    g_mutex_unlock(&copier->lock);
    g_cond_signal(&copier->changed);

    g_autoptr(HlStackReader) reader = hl_stack_reader_new();
    while (!g_atomic_int_get(&copier->all->must_stop)) {
        if (sigwaitinfo(&wakeup, NULL) < 0 || !is_in_place)
            continue;
        guint64 began = hl_now();
        Snapshot *snapshot = take_snapshot(copier, reader);
        g_mutex_lock(&copier->lock);
        if (snapshot)
            g_queue_push_tail(&copier->queued, snapshot);
        copier->finished_until = began;
        g_mutex_unlock(&copier->lock);
        g_cond_signal(&copier->changed);
    }
    return NULL;
}

static void start_copier(HlSnapshots *all, guint ring)
{
    Copier *copier = &all->copiers[ring];
    copier->all = all;
    copier->cpu = *hl_at(all->events->ring_cpus, int, ring);
    copier->ring = hl_ring_reader_new(all->events->rings, ring);
    g_mutex_init(&copier->lock);
    g_cond_init(&copier->changed);
    copier->has_thread = pthread_create(&copier->thread, NULL, run_copier, copier) == 0;
    if (!copier->has_thread) {
        copier->tid = -1;
        copier->finished_until = G_MAXUINT64;
    }
}

static void await_copier(Copier *copier)
{
    g_mutex_lock(&copier->lock);
    while (copier->tid == 0)
        g_cond_wait(&copier->changed, &copier->lock);
    g_mutex_unlock(&copier->lock);
}

/* With O_ASYNC, each sample of an event, or of those inherited from it, sends SIGIO to the event's owner. */
static void route_signals(const HlSnapshots *all, gboolean is_on)
{
    for (guint i = 0; i < all->events->events->len; i++) {
        const HlOpenEvent *event = hl_at(all->events->events, HlOpenEvent, i);
        struct f_owner_ex owner = {F_OWNER_TID, all->copiers[event->ring].tid};
        if (event->purpose == HL_EVENT_SWITCHES || owner.pid < 0)
            continue;
        gboolean has_owner = is_on && fcntl(event->fd, F_SETOWN_EX, &owner) == 0;
        fcntl(event->fd, F_SETFL, has_owner ? O_ASYNC : 0);
    }
}

HlSnapshots *hl_snapshots_start(HlEventSet *events)
{
    HlSnapshots *all = g_new(HlSnapshots, 1);
    guint count = hl_rings_count(events->rings);
    *all = (HlSnapshots){events, g_new0(Copier, count), count, .reach = FIRST_REACH};
    for (guint ring = 0; ring < count; ring++)
        start_copier(all, ring);
    hl_event_set_enable(events, HL_EVENT_SWITCHES, TRUE);
    for (guint ring = 0; ring < count; ring++)
        await_copier(&all->copiers[ring]);
    route_signals(all, TRUE);
    return all;
}

void hl_snapshots_stop(HlSnapshots *all)
{
    route_signals(all, FALSE);
    hl_event_set_enable(all->events, HL_EVENT_SWITCHES, FALSE);
    g_atomic_int_set(&all->must_stop, TRUE);
    for (guint ring = 0; ring < all->count; ring++)
        if (all->copiers[ring].has_thread)
            pthread_kill(all->copiers[ring].thread, SIGIO);
    for (guint ring = 0; ring < all->count; ring++) {
        Copier *copier = &all->copiers[ring];
        if (copier->has_thread)
            pthread_join(copier->thread, NULL);
        g_queue_clear_full(&copier->queued, free_snapshot);
        g_queue_clear_full(&copier->spare, free_snapshot);
        hl_ring_reader_free(copier->ring);
        g_cond_clear(&copier->changed);
        g_mutex_clear(&copier->lock);
    }
    g_free(all->copiers);
    g_free(all);
}

/* The caller holds the lock. Only buffers of the usual size are worth keeping. */
static void release_before(Copier *copier, guint64 time)
{
    for (Snapshot *oldest; (oldest = g_queue_peek_head(&copier->queued)) && oldest->sample_time < time;) {
        g_queue_pop_head(&copier->queued);
        __atomic_sub_fetch(&copier->all->queued_bytes, oldest->image.capacity, __ATOMIC_RELAXED);
        if (copier->spare.length * oldest->image.capacity < MAX_QUEUED_BYTES / copier->all->count)
            g_queue_push_head(&copier->spare, oldest);
        else
            free_snapshot(oldest);
    }
}

void hl_snapshots_release(HlSnapshots *all, guint ring, const HlPerfSample *sample)
{
    Copier *copier = &all->copiers[ring];
    g_mutex_lock(&copier->lock);
    release_before(copier, sample->time + 1);
    g_mutex_unlock(&copier->lock);
}

static const Snapshot *await_snapshot(Copier *copier, const HlPerfSample *sample)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&copier->lock);
    gint64 deadline = (gint64)((sample->time + LONGEST_WAIT) / 1000);
    while (copier->finished_until < sample->time)
        if (!g_cond_wait_until(&copier->changed, &copier->lock, deadline))
            break;
    release_before(copier, sample->time);
    const Snapshot *oldest = g_queue_peek_head(&copier->queued);
    return oldest && oldest->sample_time == sample->time && oldest->tid == sample->tid ? oldest : NULL;
}

typedef struct {
    const HlPerfLayout *layout;
    const Snapshot *snapshot;
    gboolean has_run;
} Check;

static void check_record(const HlPerfRecord *record, guint ring, gpointer data)
{
    Check *check = data;
    HlPerfSwitch change;
    if (hl_perf_switch_read(check->layout, record, &change) && change.tid == check->snapshot->tid)
        check->has_run |= !change.is_out && change.time >= check->snapshot->sample_time;
}

const HlStackCopies *hl_snapshots_find(HlSnapshots *all, guint ring, const HlPerfSample *sample)
{
    Check check = {&all->events->layout, await_snapshot(&all->copiers[ring], sample)};
    if (!check.snapshot)
        return NULL;
    hl_rings_look_ahead(all->events->rings, check.layout, check.snapshot->end_time, check_record, &check);
    return check.has_run ? NULL : &check.snapshot->image.copies;
}

void hl_snapshots_extend(HlSnapshots *all, guint ring)
{
    Copier *copier = &all->copiers[ring];
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&copier->lock);
    const Snapshot *snapshot = g_queue_peek_head(&copier->queued);
    gsize longer = MIN(4 * snapshot->image.limited_to, LONGEST_REACH);
    if (longer > (gsize)g_atomic_int_get(&all->reach))
        g_atomic_int_set(&all->reach, (gint)longer);
}

guint32 hl_snapshots_refused_pid(HlSnapshots *all)
{
    return (guint32)g_atomic_int_get(&all->refused_pid);
}
