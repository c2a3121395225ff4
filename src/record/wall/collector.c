/* Runs a CPU sampler and a tracker side by side, and gives what both find to the accounts. */
#include "record/wall/collector.h"

#include "record/scheduling.h"
#include "record/survivors.h"
#include "record/wall/access.h"
#include "record/wall/io.h"
#include "record/wall/tracker.h"

#include <errno.h>
#include <sched.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Each look takes a core from a busy program. So while no thread or wait begins or ends, the time between two
 * looks grows to this share of that quiet time. It varies at random, so that it cannot fall into step with a
 * loop. */
#define LOOKS_PER_QUIET_TIME 100
#define SHORTEST_LOOK_INTERVAL HL_NS_PER_MS
#define LONGEST_LOOK_INTERVAL (4 * HL_NS_PER_MS)

/* The recorder checks on a process that is not ours after each drain, which is slow if it has many threads.
 * So one drain goes on looking for this long. */
#define STRANGER_DRAIN_TIME (20 * HL_NS_PER_MS)

#define IO_INTERVAL_PER_PROCESS (5 * HL_NS_PER_MS)
#define LONGEST_IO_INTERVAL (100 * HL_NS_PER_MS)

/* Less than either of these is not worth a warning. */
#define NOTABLE_UNSEEN_SHARE 0.05
#define NOTABLE_UNSEEN_TIME (20 * HL_NS_PER_MS)

struct HlWallCollector {
    HlSamplerKind kind;
    HlSamplerOptions options;
    HlCpuSampler *sampler; /* NULL if none can work */
    HlTrackerTools tools;
    const HlTracker *tracker;
    gpointer tracker_state;
    int timer;
    guint64 next_look;
    guint64 next_slice;
    guint64 next_io;
    guint64 running_at_io; /* the program's running time when its I/O was last counted */
    HlIoCounts io_before;
};

HlWallCollector *hl_wall_collector_new(HlSamplerKind kind, const HlSamplerOptions *options)
{
    HlWallCollector *wall = g_new(HlWallCollector, 1);
    *wall = (HlWallCollector){kind, *options, .timer = -1};
    return wall;
}

/* Leaves it as it was when it was new. */
static void clear(HlWallCollector *wall)
{
    if (wall->tracker_state)
        wall->tracker->free(wall->tracker_state);
    g_clear_pointer(&wall->tools.prober, hl_prober_free);
    g_clear_pointer(&wall->tools.accounts, hl_accounts_free);
    g_clear_pointer(&wall->sampler, hl_cpu_sampler_free);
    if (wall->timer >= 0)
        close(wall->timer);
    *wall = (HlWallCollector){wall->kind, wall->options, .timer = -1};
}

void hl_wall_collector_free(HlWallCollector *wall)
{
    clear(wall);
    g_free(wall);
}

static gboolean prepare(gpointer state, HlRecording *recording, const HlProgram *program, GStrv *environment,
                        GError **error)
{
    HlWallCollector *wall = state;
    clear(wall);
    wall->sampler = hl_cpu_sampler_new(wall->kind, &wall->options);
    g_autoptr(GError) cause = NULL;
    if (hl_cpu_collector.prepare(wall->sampler, recording, program, environment, &cause))
        return TRUE;
    if (!g_error_matches(cause, HL_ERROR, HL_ERROR_REFUSED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    g_clear_pointer(&wall->sampler, hl_cpu_sampler_free);
    hl_warn(recording->context->sink, "running-unsampled", "running time is measured, but has no stacks: %s",
            cause->message);
    return TRUE;
}

static void take_cpu_sample(gpointer data, HlSample sample, double weight)
{
    hl_accounts_add_cpu_sample(((HlWallCollector *)data)->tools.accounts, sample, weight);
}

static void take_perf_record(gpointer data, const HlPerfLayout *layout, const HlPerfRecord *record)
{
    const HlWallCollector *wall = data;
    if (wall->tracker == &hl_switch_tracker && wall->tracker_state)
        hl_switch_tracker_take(wall->tracker_state, layout, record);
}

static guint count_cores(pid_t pid)
{
    cpu_set_t cores;
    return sched_getaffinity(pid, sizeof cores, &cores) == 0 ? (guint)CPU_COUNT(&cores)
                                                             : g_get_num_processors();
}

static void plan_next_look(HlWallCollector *wall, guint64 quiet_time)
{
    guint64 now = hl_now();
    gint32 interval =
        (gint32)CLAMP(quiet_time / LOOKS_PER_QUIET_TIME, SHORTEST_LOOK_INTERVAL, LONGEST_LOOK_INTERVAL);
    wall->next_look = now + (guint64)g_random_int_range(interval / 2, interval * 3 / 2);
    struct itimerspec when = {.it_value = {(time_t)(wall->next_look / HL_NS_PER_SECOND),
                                           (long)(wall->next_look % HL_NS_PER_SECOND)}};
    timerfd_settime(wall->timer, TFD_TIMER_ABSTIME, &when, NULL);
}

/* The sampler adds the metric of CPU time, which is the second of the three. */
static gboolean attach_sampler(HlWallCollector *wall, HlRecording *recording, GError **error)
{
    wall->tracker = &hl_polling_tracker;
    if (!wall->sampler) {
        hl_profile_add_metric(recording->profile, hl_cpu_metric);
        return TRUE;
    }
    recording->take_cpu_sample = take_cpu_sample;
    recording->cpu_sample_data = wall;
    HlPerfSampler *perf = hl_cpu_sampler_perf(wall->sampler);
    if (perf)
        hl_perf_sampler_watch_switches(perf, take_perf_record, wall);
    if (!hl_cpu_collector.attach(wall->sampler, recording, error))
        return FALSE;
    if (perf && hl_perf_sampler_has_switches(perf))
        wall->tracker = &hl_switch_tracker;
    return TRUE;
}

static gboolean attach(gpointer state, HlRecording *recording, GError **error)
{
    HlWallCollector *wall = state;
    const HlSubject *subject = recording->subject;
    HlRun *run = &recording->profile->run;
    const HlArch *arch = hl_arch_host();
    if (!arch || !arch->registers)
        return hl_fail(error, HL_ERROR_FAILED, "hotloupe cannot record on this kind of processor");
    if (!subject->is_ours && !hl_check_readable((guint32)subject->pid, error))
        return FALSE;
    hl_allow_many_files();
    wall->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (wall->timer < 0)
        return hl_fail(error, HL_ERROR_FAILED, "cannot create a timer: %s", g_strerror(errno));

    hl_machine_keep_threads_over_exec(recording->machine);
    hl_profile_add_metric(recording->profile, hl_wall_metric);
    if (!attach_sampler(wall, recording, error))
        return FALSE;
    hl_profile_add_metric(recording->profile, hl_waiting_metric);
    gboolean is_polling = wall->tracker == &hl_polling_tracker;
    if (is_polling && !hl_check_counters(error))
        return FALSE;
    hl_say(recording->context->sink, HL_SAY_DETAIL, "timing waits by %s",
           is_polling ? "polling /proc" : "the kernel's records of context switches");

    guint64 period = wall->sampler ? HL_NS_PER_SECOND / run->frequency : 0;
    wall->tools = (HlTrackerTools){recording, hl_accounts_new(recording, period, recording->samples_kernel),
                                   hl_prober_new(recording, is_polling)};
    recording->samples_kernel = TRUE; /* whatever the sampler sees, the intervals include that time */
    run->event = "wall";
    run->has_times = TRUE;
    run->cores = count_cores(subject->pid);
    wall->io_before = hl_io_counts_read((guint32)subject->pid);
    wall->tracker_state = wall->tracker->start(&wall->tools);
    hl_push(recording->fds, struct pollfd, .fd = wall->timer, .events = POLLIN);
    hl_ask_for_short_slices(); /* to keep the looks punctual on a busy machine */
    plan_next_look(wall, 0);
    return TRUE;
}

static void drain_sampler(gpointer state, HlRecording *recording)
{
    const HlWallCollector *wall = state;
    if (wall->sampler)
        hl_cpu_collector.drain(wall->sampler, recording);
}

static void count_io(HlWallCollector *wall, HlRecording *recording, guint64 now)
{
    guint64 running = hl_accounts_running_time(wall->tools.accounts);
    if (now < wall->next_io || running == wall->running_at_io)
        return;
    wall->running_at_io = running;
    guint processes = hl_io_counts_update(recording, &wall->io_before);
    /* The longer the run, the less the calls after the last count matter. */
    guint64 by_age = MIN((now - recording->start) / 100, LONGEST_IO_INTERVAL);
    wall->next_io = now + MAX(processes * IO_INTERVAL_PER_PROCESS, by_age);
}

static void look(HlWallCollector *wall, HlRecording *recording)
{
    guint64 now = hl_now();
    drain_sampler(wall, recording);
    if (now < wall->next_look)
        return;
    guint64 last_change = wall->tracker->look(wall->tracker_state, now);
    if (now >= wall->next_slice) {
        wall->tracker->catch_up(wall->tracker_state, now);
        wall->next_slice = now + hl_accounts_end_slice(wall->tools.accounts, now);
    }
    count_io(wall, recording, now);
    plan_next_look(wall, last_change ? now - MIN(now, last_change) : 0);
}

static void drain(gpointer state, HlRecording *recording)
{
    HlWallCollector *wall = state;
    const HlSubject *subject = recording->subject;
    guint64 end = hl_now() + STRANGER_DRAIN_TIME;
    if (subject->deadline)
        end = MIN(end, subject->deadline);
    look(wall, recording);
    while (!subject->is_ours && !subject->was_stopped && wall->next_look < end) {
        poll(&(struct pollfd){.fd = wall->timer, .events = POLLIN}, 1, -1);
        look(wall, recording);
    }
    recording->profile->run.duration = hl_now() - recording->start;
}

/* Polling cannot find a thread that begins and ends between two looks. */
static void check_against_kernel(const HlWallCollector *wall, HlRecording *recording)
{
    HlRun *run = &recording->profile->run;
    run->cpu_time = recording->subject->user_time + recording->subject->kernel_time;
    double seen = (double)hl_accounts_running_time(wall->tools.accounts);
    double unseen = (double)run->cpu_time - seen;
    if (unseen <= NOTABLE_UNSEEN_SHARE * (double)run->cpu_time || unseen <= NOTABLE_UNSEEN_TIME)
        return;
    run->unseen_time = (guint64)unseen;
    hl_warn(recording->context->sink, "time-unseen",
            "the threads that were seen account for only %s of the program's %s of CPU time\n"
            "without perf events, threads and processes that live for only about a millisecond are missed",
            hl_format_time(seen).text, hl_format_time((double)run->cpu_time).text);
}

static gboolean flush(gpointer state, HlRecording *recording, gboolean is_last)
{
    HlWallCollector *wall = state;
    if (!is_last)
        return !wall->sampler || hl_cpu_collector.flush(wall->sampler, recording, FALSE);
    hl_io_counts_update(recording, &wall->io_before);
    guint64 now = hl_now();
    drain_sampler(wall, recording);
    wall->tracker->finish(wall->tracker_state, now);
    /* The sampler goes on draining while it looks for processes that are left running. */
    wall->tracker->free(g_steal_pointer(&wall->tracker_state));
    if (wall->sampler)
        hl_cpu_collector.flush(wall->sampler, recording, TRUE);
    else
        hl_warn_of_survivors(&(HlCollector){.drain = drain_sampler}, wall, recording);
    recording->profile->run.duration = now - recording->start;
    hl_prober_report(wall->tools.prober);
    if (wall->tracker == &hl_polling_tracker)
        check_against_kernel(wall, recording);
    else if (recording->profile->threads->len == 0)
        hl_warn(recording->context->sink, "not-watched",
                "perf events saw nothing of the program, as they do not follow one that is set-uid\n"
                "run hotloupe as the user that the program runs as, or time it with --sampler timer");
    return TRUE;
}

const HlCollector hl_wall_collector = {"wall", HL_SAMPLES_ADD,      prepare, attach, drain,
                                       flush,  .follows_jits = TRUE};
