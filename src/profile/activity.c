/* Gives each wait its reason, and decides whether it is idle.
 *
 * No program says when it has nothing to do, so idleness is a judgement, made in three passes:
 *
 * 1. A wait is a candidate if it looks like waiting for work, by its reason and the names on its stack.
 * 2. A thread waits for work at the top of its loop, and does the work further down. So of a thread's
 *    candidates only the shallowest are idle. The others are inside a piece of work.
 * 3. A thread that waits for an idle thread is idle too.
 *
 * Hiding a real stall is worse than showing an idle worker, so what is in doubt is not idle. */
#include "profile/activity.h"

#include "profile/wait_names.h"

/* Depths count the user's frames. A worker's loop is at most this deep: its entry, the loop, a queue. */
#define DEEPEST_WORKER_LOOP 4

/* One loop may wait in several places, at about the same depth. */
#define DEPTH_WITHIN_LOOP 2

/* A channel's lock is taken at most this many lines above the call that receives from it. */
#define LINES_FROM_LOCK_TO_RECEIVE 3

/* A thread that is idle for this share of its life is an idle thread. */
#define IDLE_THREAD_SHARE 0.9

/* What the frames of a stack say, read from its root down. */
typedef struct {
    guint32 depth;
    guint32 site;            /* the user's innermost function, or HL_NO_ID */
    guint32 line;            /* in `site`; 0 if it is not known */
    guint flags;             /* of `site` and of the library frames below it */
    guint outer_flags;       /* of all the user's frames */
    HlWaitReason reason;     /* by the library frames below `site` */
    gboolean enters_program; /* a frame is in the executable */
    gboolean is_partial;     /* a frame is only a label, such as [truncated] */
} Shape;

typedef struct {
    guint32 loop_depth; /* of its shallowest candidate, or HL_NO_ID */
    double idle_time;
    double lifetime;
} ThreadFacts;

typedef struct {
    HlProfile *profile;
    Shape *shapes;         /* by stack */
    ThreadFacts *threads;  /* by thread */
    HlIdMap first_waiters; /* by stack: the first thread that was seen waiting there */
    guint8 *is_shared;     /* by stack: several threads wait there */
} Judge;

static void read_frame(Shape *shape, guint32 function, guint32 line, HlWaitName name)
{
    if (name.is_users) {
        shape->depth++;
        shape->site = function;
        shape->line = line;
        shape->flags = name.flags;
        shape->outer_flags |= name.flags;
        shape->reason = HL_WAIT_OTHER;
        return;
    }
    shape->flags |= name.flags;
    /* The outermost name tells the purpose: a barrier is made of a condition variable. But any of them may
     * wait for its own inner lock. */
    if (shape->reason == HL_WAIT_OTHER || name.reason == HL_WAIT_LOCK)
        shape->reason = name.reason;
}

static Shape *read_shapes(const HlProfile *profile)
{
    g_autofree HlWaitName *names = g_new(HlWaitName, profile->functions->len);
    for (guint32 i = 0; i < profile->functions->len; i++)
        names[i] = hl_wait_name(profile, i);
    Shape *shapes = g_new0(Shape, profile->stacks->len);
    for (guint32 stack = 0; stack < profile->stacks->len; stack++) {
        guint32 parent = hl_at(profile->stacks, HlStackNode, stack)->parent;
        const HlLocation *location = hl_profile_stack_location(profile, stack);
        Shape *shape = &shapes[stack];
        *shape = parent == HL_NO_ID ? (Shape){.site = HL_NO_ID} : shapes[parent];
        if (location->module == HL_NO_ID)
            shape->is_partial = TRUE;
        else if (((const HlModule *)profile->modules->pdata[location->module])->is_executable)
            shape->enters_program = TRUE;
        for (guint depth = location->frame_count; depth-- > 0;) {
            guint32 function = hl_profile_frame(profile, location, depth)->function;
            read_frame(shape, function, hl_profile_frame(profile, location, depth)->line, names[function]);
        }
    }
    return shapes;
}

static const HlSample *sample_at(const Judge *judge, guint index)
{
    return hl_at(judge->profile->samples, HlSample, index);
}

static const Shape *shape_at(const Judge *judge, guint index)
{
    return &judge->shapes[sample_at(judge, index)->stack];
}

static const HlWait *wait_at(const Judge *judge, guint index)
{
    return hl_profile_wait(judge->profile, hl_profile_interval(judge->profile, index).wait);
}

static HlActivity *activity_at(const Judge *judge, guint index)
{
    return hl_at(judge->profile->activities, HlActivity, index);
}

/* Whether the thread was blocked, and is known. Only such a wait can be idle. */
static gboolean is_blocked(const Judge *judge, guint index)
{
    return hl_profile_interval(judge->profile, index).state == HL_THREAD_WAITING &&
           sample_at(judge, index)->thread != HL_NO_ID;
}

static HlActivity find_reason(const Judge *judge, guint index)
{
    HlThreadState state = hl_profile_interval(judge->profile, index).state;
    if (state == HL_THREAD_READY)
        return (HlActivity){TRUE, HL_WAIT_SCHEDULER};
    if (state != HL_THREAD_WAITING)
        return (HlActivity){0};
    HlWaitReason reason = wait_at(judge, index)->reason;
    if (reason == HL_WAIT_FUTEX)
        reason = shape_at(judge, index)->reason ? shape_at(judge, index)->reason : HL_WAIT_CONDITION;
    return (HlActivity){TRUE, (guint8)reason};
}

static void note_waiter(Judge *judge, const HlSample *sample)
{
    if (hl_id_map_intern(&judge->first_waiters, sample->stack, sample->thread) != sample->thread)
        judge->is_shared[sample->stack] = TRUE;
}

/* A pool of the user's own making waits for a condition or a channel, close to each thread's entry. */
static gboolean is_users_worker(const Shape *shape, gboolean is_shared)
{
    if (shape->depth > DEEPEST_WORKER_LOOP)
        return FALSE;
    if (shape->flags & HL_NAME_SEEKS_WORK)
        return TRUE;
    if (shape->depth == 1)
        return is_shared || shape->flags & HL_NAME_CHANNEL;
    return is_shared && shape->outer_flags & HL_NAME_SEEKS_WORK;
}

static gboolean is_candidate(const Judge *judge, guint index)
{
    const HlSample *sample = sample_at(judge, index);
    const HlThread *thread = hl_at(judge->profile->threads, HlThread, sample->thread);
    const Shape *shape = shape_at(judge, index);
    HlWaitReason reason = activity_at(judge, index)->reason;
    if (reason == HL_WAIT_LOCK || shape->flags & HL_NAME_WITHIN_WORK)
        return FALSE;
    if (shape->flags & (HL_NAME_EXECUTOR | HL_NAME_EVENT_LOOP))
        return TRUE;

    gboolean is_main = thread->tid == thread->pid;
    gboolean is_librarys_thread = !is_main && shape->depth == 0 && !shape->is_partial;
    if (shape->depth == 0 && hl_is_service_thread(thread->name))
        return TRUE;
    switch (reason) {
    case HL_WAIT_CONDITION:
        return is_librarys_thread || (!is_main && is_users_worker(shape, judge->is_shared[sample->stack]));
    case HL_WAIT_POLL:
        /* A poll that has an object is for one descriptor: a read with a time-out. */
        if (wait_at(judge, index)->object)
            return is_librarys_thread;
        return shape->depth <= DEEPEST_WORKER_LOOP || shape->outer_flags & HL_NAME_SEEKS_WORK;
    case HL_WAIT_SLEEP:
        return is_librarys_thread && !shape->enters_program;
    default:
        return FALSE;
    }
}

static void mark_loops(Judge *judge)
{
    guint count = judge->profile->activities->len;
    for (guint i = 0; i < count; i++) {
        if (!is_blocked(judge, i) || !is_candidate(judge, i))
            continue;
        ThreadFacts *thread = &judge->threads[sample_at(judge, i)->thread];
        thread->loop_depth = MIN(thread->loop_depth, shape_at(judge, i)->depth);
        activity_at(judge, i)->is_idle = TRUE;
    }
    for (guint i = 0; i < count; i++) {
        if (!activity_at(judge, i)->is_idle)
            continue;
        guint32 loop_depth = judge->threads[sample_at(judge, i)->thread].loop_depth;
        /* If the loop is a library's, then any frame of the user's is work. */
        guint32 deepest = loop_depth == 0 ? 0 : loop_depth + DEPTH_WITHIN_LOOP;
        activity_at(judge, i)->is_idle = shape_at(judge, i)->depth <= deepest;
    }
}

/* Workers that share one end of a channel queue at its lock, while the one that has it waits to receive. A
 * lock further down in the same function is part of the work. */
static void mark_queues_for_channels(Judge *judge)
{
    guint count = judge->profile->activities->len;
    g_autofree const Shape **receives = g_new0(const Shape *, judge->profile->functions->len);
    for (guint i = 0; i < count; i++) {
        const Shape *shape = shape_at(judge, i);
        if (activity_at(judge, i)->is_idle && shape->flags & HL_NAME_CHANNEL && shape->site != HL_NO_ID)
            receives[shape->site] = shape;
    }
    for (guint i = 0; i < count; i++) {
        const Shape *lock = shape_at(judge, i);
        const Shape *receive = lock->site == HL_NO_ID ? NULL : receives[lock->site];
        if (receive && is_blocked(judge, i) && activity_at(judge, i)->reason == HL_WAIT_LOCK)
            activity_at(judge, i)->is_idle =
                lock->line <= receive->line && receive->line - lock->line <= LINES_FROM_LOCK_TO_RECEIVE;
    }
}

/* A server's main thread often does nothing but join its workers. */
static void mark_joins_of_idle_threads(Judge *judge)
{
    const HlProfile *profile = judge->profile;
    const double *times = hl_profile_values(profile, hl_profile_find_metric(profile, hl_wall_metric.name));
    for (guint i = 0; i < profile->activities->len; i++) {
        if (sample_at(judge, i)->thread == HL_NO_ID)
            continue;
        ThreadFacts *thread = &judge->threads[sample_at(judge, i)->thread];
        thread->lifetime += times[i];
        thread->idle_time += activity_at(judge, i)->is_idle ? times[i] : 0;
    }
    g_autoptr(GHashTable) idle_tids = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->threads->len; i++)
        if (judge->threads[i].idle_time > IDLE_THREAD_SHARE * judge->threads[i].lifetime)
            g_hash_table_add(idle_tids, GUINT_TO_POINTER(hl_at(profile->threads, HlThread, i)->tid));
    for (guint i = 0; i < profile->activities->len; i++)
        if (is_blocked(judge, i) && activity_at(judge, i)->reason == HL_WAIT_THREAD)
            activity_at(judge, i)->is_idle |=
                g_hash_table_contains(idle_tids, GUINT_TO_POINTER(wait_at(judge, i)->holder));
}

gboolean hl_profile_has_waits(const HlProfile *profile)
{
    return profile->intervals->len > 0 && hl_profile_find_metric(profile, hl_wall_metric.name) != HL_NO_ID;
}

void hl_profile_find_activities(HlProfile *profile)
{
    if (profile->activities->len == profile->intervals->len)
        return;
    g_array_set_size(profile->activities, profile->intervals->len);
    g_autofree Shape *shapes = read_shapes(profile);
    g_autofree ThreadFacts *threads = g_new(ThreadFacts, profile->threads->len);
    g_autofree guint8 *is_shared = g_new0(guint8, profile->stacks->len);
    Judge judge = {profile, shapes, threads, .is_shared = is_shared};
    for (guint i = 0; i < profile->threads->len; i++)
        threads[i] = (ThreadFacts){HL_NO_ID};
    for (guint i = 0; i < profile->activities->len; i++) {
        *activity_at(&judge, i) = find_reason(&judge, i);
        if (is_blocked(&judge, i))
            note_waiter(&judge, sample_at(&judge, i));
    }
    if (hl_profile_has_waits(profile)) {
        mark_loops(&judge);
        mark_queues_for_channels(&judge);
        mark_joins_of_idle_threads(&judge);
    }
    hl_id_map_clear(&judge.first_waiters);
}

const char *hl_wait_reason_name(HlWaitReason reason)
{
    static const char *const names[HL_WAIT_REASONS] = {
        [HL_WAIT_OTHER] = "other",         [HL_WAIT_SLEEP] = "sleep", [HL_WAIT_LOCK] = "lock",
        [HL_WAIT_CONDITION] = "condition", [HL_WAIT_IO] = "io",       [HL_WAIT_POLL] = "poll",
        [HL_WAIT_THREAD] = "thread",       [HL_WAIT_CHILD] = "child", [HL_WAIT_SCHEDULER] = "scheduler",
        [HL_WAIT_FUTEX] = "condition"};
    return names[reason];
}

guint hl_activity_shade(HlActivity activity)
{
    if (activity.is_idle)
        return HL_SHADE_IDLE;
    return activity.is_waiting ? activity.reason : HL_SHADE_RUNNING;
}

const char *hl_shade_name(guint shade)
{
    if (shade == HL_SHADE_IDLE)
        return "idle";
    return shade == HL_SHADE_RUNNING ? "running" : hl_wait_reason_name(shade);
}
