/* Opens an event for each thread on each CPU, which new threads and children inherit, and turns the
 * records into samples. */
#include "record/perf/sampler.h"

#include "base/units.h"
#include "process/live.h"
#include "record/perf/ring.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* A process that starts threads all the time is never done; by then its new ones inherit. */
#define MAX_THREAD_SEARCHES 4

#define FORMAT_LOST (1U << 4) /* it came with Linux 6.0 */

typedef struct {
    guint64 last_time;
    guint32 opened_on; /* the thread whose events report this one */
} ThreadState;

struct HlPerfSampler {
    HlSamplerOptions options;
    struct perf_event_attr attributes;
    HlPerfLayout layout;
    guint cpu_count;
    gsize ring_size;
    HlRings *rings;
    int *ring_fds; /* by CPU; -1 until it has a ring */
    GArray *fds;
    HlIdMap opened_on; /* a thread's id by the id of each event opened on it */
    GArray *threads;   /* ThreadState, by the profile's thread */
    HlRecording *recording;
};

HlPerfSampler *hl_perf_sampler_new(const HlSamplerOptions *options)
{
    HlPerfSampler *sampler = g_new(HlPerfSampler, 1);
    guint cpu_count = (guint)sysconf(_SC_NPROCESSORS_CONF);
    *sampler = (HlPerfSampler){.options = *options,
                               .cpu_count = cpu_count,
                               .ring_size = hl_ring_size((guint)sysconf(_SC_NPROCESSORS_ONLN)),
                               .ring_fds = g_new(int, cpu_count),
                               .fds = hl_array_new(int),
                               .threads = hl_array_new(ThreadState)};
    return sampler;
}

static void close_events(HlPerfSampler *sampler)
{
    g_clear_pointer(&sampler->rings, hl_rings_free);
    for (guint i = 0; i < sampler->fds->len; i++)
        close(*hl_at(sampler->fds, int, i));
    g_array_set_size(sampler->fds, 0);
    for (guint cpu = 0; cpu < sampler->cpu_count; cpu++)
        sampler->ring_fds[cpu] = -1;
}

void hl_perf_sampler_free(HlPerfSampler *sampler)
{
    close_events(sampler);
    hl_id_map_clear(&sampler->opened_on);
    g_array_unref(sampler->threads);
    g_array_unref(sampler->fds);
    g_free(sampler->ring_fds);
    g_free(sampler);
}

static void describe_event(HlPerfSampler *sampler, const HlArch *arch, gboolean awaits_exec)
{
    sampler->layout =
        (HlPerfLayout){.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                      PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                                      (sampler->options.with_kernel ? PERF_SAMPLE_CALLCHAIN : 0),
                       .sample_regs_user = arch->registers->perf_mask,
                       .sample_id_all = TRUE};
    sampler->attributes = (struct perf_event_attr){.type = sampler->options.event->type,
                                                   .config = sampler->options.event->config,
                                                   .freq = 1,
                                                   .sample_freq = sampler->options.frequency,
                                                   .sample_type = sampler->layout.sample_type,
                                                   .sample_regs_user = sampler->layout.sample_regs_user,
                                                   .sample_stack_user = sampler->options.stack_size & ~7U,
                                                   .read_format = FORMAT_LOST,
                                                   .sample_id_all = 1,
                                                   .disabled = awaits_exec != 0,
                                                   .enable_on_exec = awaits_exec != 0,
                                                   .inherit = 1,
                                                   .exclude_kernel = !sampler->options.with_kernel,
                                                   .exclude_callchain_user = 1,
                                                   .exclude_hv = 1,
                                                   .mmap = 1,
                                                   .mmap2 = 1,
                                                   .build_id = 1,
                                                   .comm = 1,
                                                   .comm_exec = 1,
                                                   .task = 1,
                                                   .use_clockid = 1,
                                                   .clockid = CLOCK_MONOTONIC,
                                                   .watermark = 1};
}

typedef enum { OPENED, NO_EVENT, NO_RING } Outcome;

/* Leaves errno set unless it gives OPENED. */
static Outcome open_thread(HlPerfSampler *sampler, guint32 tid)
{
    sampler->attributes.wakeup_watermark = (guint32)(sampler->ring_size / 4);
    guint opened = 0;
    for (guint cpu = 0; cpu < sampler->cpu_count; cpu++) {
        int fd = hl_event_open(&sampler->attributes, (pid_t)tid, (int)cpu);
        if (fd < 0 && errno == EINVAL && sampler->attributes.read_format) {
            sampler->attributes.read_format = 0;
            fd = hl_event_open(&sampler->attributes, (pid_t)tid, (int)cpu);
        }
        if (fd < 0 && errno == EINVAL && sampler->attributes.build_id) {
            sampler->attributes.build_id = 0; /* it came with Linux 5.12 */
            fd = hl_event_open(&sampler->attributes, (pid_t)tid, (int)cpu);
        }
        if (fd < 0 && errno == ENODEV) /* the CPU is offline */
            continue;
        if (fd < 0)
            return errno == ESRCH ? OPENED : NO_EVENT;
        g_array_append_val(sampler->fds, fd);
        guint64 id = 0;
        if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
            return NO_EVENT;
        hl_id_map_intern(&sampler->opened_on, id, tid);
        opened++;
        if (sampler->ring_fds[cpu] >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, sampler->ring_fds[cpu]) != 0)
            return NO_EVENT;
        if (sampler->ring_fds[cpu] >= 0)
            continue;
        if (!hl_rings_add(sampler->rings, fd, sampler->ring_size))
            return NO_RING;
        sampler->ring_fds[cpu] = fd;
    }
    return opened ? OPENED : NO_EVENT;
}

/* Searches again for the threads that were started meanwhile by those not yet reached. */
static Outcome open_process(HlPerfSampler *sampler, guint32 pid)
{
    close_events(sampler);
    sampler->rings = hl_rings_new();
    g_auto(HlIdMap) seen = {0};
    for (guint search = 0; search < MAX_THREAD_SEARCHES; search++) {
        g_autoptr(GArray) threads = hl_live_threads(pid);
        gsize known = seen.count;
        for (guint i = 0; i < threads->len; i++) {
            guint32 fresh = (guint32)seen.count;
            guint32 tid = *hl_at(threads, guint32, i);
            Outcome outcome =
                hl_id_map_intern(&seen, tid, fresh) == fresh ? open_thread(sampler, tid) : OPENED;
            if (outcome != OPENED)
                return outcome;
        }
        if (seen.count == known)
            break;
    }
    errno = ESRCH;
    return sampler->fds->len ? OPENED : NO_EVENT;
}

static gboolean open_events(HlPerfSampler *sampler, const HlSubject *subject, GError **error)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    Outcome outcome;
    while ((outcome = open_process(sampler, (guint32)subject->pid)) == NO_RING &&
           sampler->ring_size > HL_SMALLEST_RING / 2)
        sampler->ring_size /= 2;
    if (outcome == NO_RING)
        return hl_fail(error, HL_ERROR_REFUSED,
                       "cannot map the sample buffers (%s): your other profilers may hold all the "
                       "locked memory that you are allowed\nend them, or raise the limit (ulimit -l)",
                       g_strerror(errno));
    if (outcome == NO_EVENT && errno == EACCES && sampler->options.with_kernel)
        return hl_fail(error, HL_ERROR_REFUSED,
                       "you may not sample the kernel: that takes root, CAP_PERFMON, or "
                       "kernel.perf_event_paranoid at 1 or below\n"
                       "run hotloupe with sudo, or leave out --kernel");
    return outcome == OPENED ||
           hl_event_fail(sampler->options.event, errno, subject->is_ours ? 0 : subject->pid, error);
}

static gboolean attach(gpointer state, HlRecording *recording, GError **error)
{
    HlPerfSampler *sampler = state;
    HlSink *sink = recording->context->sink;
    const HlEvent *event = sampler->options.event;
    const HlArch *arch = hl_arch_host();
    if (!arch || !arch->registers)
        return hl_fail(error, HL_ERROR_FAILED, "hotloupe cannot record on this kind of processor");
    gint64 fastest = MAX(1, hl_kernel_setting("perf_event_max_sample_rate", G_MAXINT));
    if (sampler->options.frequency > fastest) {
        hl_warn(sink, "frequency", "sampled at %d Hz, the most that kernel.perf_event_max_sample_rate allows",
                (int)fastest);
        sampler->options.frequency = (guint)fastest;
    }
    sampler->recording = recording;
    describe_event(sampler, arch, recording->subject->is_ours);
    if (!open_events(sampler, recording->subject, error))
        return FALSE;
    for (guint cpu = 0; cpu < sampler->cpu_count; cpu++)
        hl_push(recording->fds, struct pollfd, .fd = sampler->ring_fds[cpu], .events = POLLIN);
    hl_say(sink, HL_SAY_DETAIL,
           "sampling %s at %u Hz with %u bytes of stack, through a ring of %zu KiB for each core",
           event->name, sampler->options.frequency, sampler->attributes.sample_stack_user,
           sampler->ring_size >> 10);

    recording->samples_kernel = sampler->options.with_kernel;
    if (sampler->options.with_kernel)
        hl_machine_set_kernel(recording->machine, hl_kernel_open(recording->context));
    HlRun *run = &recording->profile->run;
    run->event = event->name;
    run->frequency = sampler->options.frequency;
    run->has_times = TRUE;
    hl_profile_add_metric(recording->profile, event->is_time ? "cpu" : event->name,
                          event->is_time ? "ns" : "count");
    return recording->subject->is_ours ||
           hl_live_read_process(recording->machine, (guint32)recording->subject->pid, error);
}

/* The period of a clock is in nanoseconds. That of cycles is tuned by the kernel to give the frequency
 * asked for, but starts out far shorter, so there a sample stands for no more than the time since the last.
 */
static double value_of(const HlPerfSampler *sampler, const HlPerfSample *sample, const ThreadState *thread)
{
    const HlEvent *event = sampler->options.event;
    if (!event->is_time || event->type == PERF_TYPE_SOFTWARE)
        return (double)sample->period;
    guint64 interval = HL_NS_PER_SECOND / sampler->options.frequency;
    return (double)MIN(interval, sample->time - thread->last_time);
}

static void take_sample(HlPerfSampler *sampler, const HlPerfSample *sample)
{
    HlRecording *recording = sampler->recording;
    guint32 id = hl_machine_thread(recording->machine, sample->pid, sample->tid);
    if (id >= sampler->threads->len)
        g_array_set_size(sampler->threads, id + 1);
    /* A thread that began while we attached may have both events of its own and inherited ones. */
    ThreadState *thread = hl_at(sampler->threads, ThreadState, id);
    guint32 opened_on = hl_id_map_get(&sampler->opened_on, sample->id);
    if (thread->opened_on && thread->opened_on != opened_on)
        return;
    double value = value_of(sampler, sample, thread);
    *thread = (ThreadState){sample->time, opened_on};
    guint32 stack = hl_perf_sample_stack(&sampler->layout, sample, hl_arch_host(), recording->machine);
    hl_profile_add_sample(recording->profile,
                          (HlSample){sample->time - MIN(sample->time, recording->start), stack, id}, &value);
    recording->profile->run.samples++;
}

static void take_record(const HlPerfRecord *record, gpointer state)
{
    HlPerfSampler *sampler = state;
    HlRecording *recording = sampler->recording;
    HlPerfSample sample;
    if (record->type == PERF_RECORD_SAMPLE && hl_perf_sample_read(&sampler->layout, record, &sample))
        take_sample(sampler, &sample);
    else if (record->type == PERF_RECORD_THROTTLE)
        hl_warn(recording->context->sink, "throttled",
                "the kernel paused sampling at times, so the times are too low\nrecord with a lower -F");
    recording->profile->run.lost += hl_perf_record_lost(record);
    hl_perf_record_apply(record, recording->machine);
}

static void drain(gpointer state, HlRecording *recording)
{
    HlPerfSampler *sampler = state;
    g_array_set_size(sampler->threads, recording->profile->threads->len);
    hl_rings_drain(sampler->rings, &sampler->layout, take_record, sampler);
    /* The event of a thread that has ended reports that for ever. Its ring lives on, and any other event
     * of that CPU can wait on it. */
    for (guint cpu = 0; cpu < recording->fds->len; cpu++) {
        struct pollfd *waiter = hl_at(recording->fds, struct pollfd, cpu);
        if (!(waiter->revents & POLLHUP))
            continue;
        guint index = 0;
        while (*hl_at(sampler->fds, int, index) != waiter->fd)
            index++;
        index += sampler->cpu_count;
        waiter->fd = index < sampler->fds->len ? *hl_at(sampler->fds, int, index) : -1;
    }
}

/* A ring tells of its losses only with its next record, and at the end there may be none. */
static gboolean flush(gpointer state, HlRecording *recording, gboolean is_last)
{
    const HlPerfSampler *sampler = state;
    guint64 lost = 0;
    for (guint i = 0; is_last && sampler->attributes.read_format && i < sampler->fds->len; i++) {
        guint64 values[2];
        if (read(*hl_at(sampler->fds, int, i), values, sizeof values) == sizeof values)
            lost += values[1];
    }
    recording->profile->run.lost = MAX(recording->profile->run.lost, lost);
    return TRUE;
}

const HlCollector hl_perf_collector = {"cpu", HL_SAMPLES_ADD, NULL, attach, drain, flush};
