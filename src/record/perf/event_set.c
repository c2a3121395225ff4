/* Opens the events on every thread and CPU, and keeps them. */
#include "record/perf/event_set.h"

#include "base/units.h"
#include "process/live.h"
#include "record/scheduling.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* A process that starts threads all the time is never done; by then its new ones inherit. */
#define MAX_THREAD_SEARCHES 4

#define FORMAT_LOST (1U << 4) /* it came with Linux 6.0 */

/* Often enough that the recorder soon notices deep stacks and short-lived threads. */
#define WAKEUPS_PER_SECOND 250

/* The rest of a ring is for a recorder that is held up. */
#define SLACK_PARTS 6

/* A sample takes this much room in its ring, however shallow its stack. */
#define RAISED_STACK_SIZE 16384U

static void close_events(HlEventSet *set)
{
    g_clear_pointer(&set->rings, hl_rings_free);
    for (guint i = 0; i < set->events->len; i++)
        close(hl_at(set->events, HlOpenEvent, i)->fd);
    g_array_set_size(set->events, 0);
    g_array_set_size(set->ring_cpus, 0);
    hl_id_map_clear(&set->ids);
}

void hl_event_set_free(HlEventSet *set)
{
    close_events(set);
    g_array_unref(set->events);
    g_array_unref(set->ring_cpus);
    g_array_unref(set->online);
    g_free(set);
}

static void describe_main_event(HlEventSet *set, const HlSamplerOptions *options, gboolean awaits_exec)
{
    set->layout =
        (HlPerfLayout){.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                      PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                                      (options->with_kernel ? PERF_SAMPLE_CALLCHAIN : 0),
                       .sample_regs_user = hl_arch_host()->registers->perf_mask,
                       .sample_id_all = TRUE};
    set->attributes = (struct perf_event_attr){.type = options->event->type,
                                               .config = options->event->config,
                                               .freq = 1,
                                               .sample_freq = options->frequency,
                                               .sample_type = set->layout.sample_type,
                                               .sample_regs_user = set->layout.sample_regs_user,
                                               .sample_stack_user = options->stack_size & ~7U,
                                               .read_format = FORMAT_LOST,
                                               .sample_id_all = 1,
                                               .disabled = awaits_exec != 0,
                                               .enable_on_exec = awaits_exec != 0,
                                               .inherit = 1,
                                               .exclude_kernel = !options->with_kernel,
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

/* Roughly. */
static guint64 sample_size(const HlEventSet *set)
{
    return MAX(set->attributes.sample_stack_user, 1024);
}

/* The other events write records of the same layout, so that the rings can be read without telling them
 * apart. */
static struct perf_event_attr attributes_for(const HlEventSet *set, HlEventPurpose purpose)
{
    struct perf_event_attr attributes = set->attributes;
    guint64 samples_per_wakeup = attributes.sample_freq / WAKEUPS_PER_SECOND + 1;
    /* Whoever follows context switches drains by a timer, and need only be woken before a ring fills. */
    guint64 wanted = set->keeps_switches ? G_MAXUINT64 : sample_size(set) * samples_per_wakeup;
    attributes.wakeup_watermark = (guint32)MIN(wanted, set->ring_size / 4);
    if (purpose == HL_EVENT_MAIN)
        return attributes;
    if (purpose != HL_EVENT_SWITCHES || !set->keeps_switches) {
        attributes.disabled = 1;
        attributes.enable_on_exec = 0;
    }
    attributes.mmap = attributes.mmap2 = attributes.build_id = 0;
    attributes.comm = attributes.comm_exec = attributes.task = 0;
    if (purpose == HL_EVENT_RAISED) {
        attributes.sample_freq = set->raised_frequency;
        attributes.sample_stack_user = MIN(attributes.sample_stack_user, RAISED_STACK_SIZE);
    } else {
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = PERF_COUNT_SW_DUMMY;
        attributes.freq = 0;
        attributes.sample_period = 1;
        attributes.context_switch = 1;
    }
    return attributes;
}

/* Does without what an older kernel does not know. */
static int open_event(HlEventSet *set, HlEventPurpose purpose, guint32 tid, int cpu)
{
    for (;;) {
        struct perf_event_attr attributes = attributes_for(set, purpose);
        int fd = hl_event_open(&attributes, (pid_t)tid, cpu);
        if (fd >= 0 || errno != EINVAL || purpose != HL_EVENT_MAIN)
            return fd;
        if (set->attributes.read_format)
            set->attributes.read_format = 0;
        else if (set->attributes.build_id)
            set->attributes.build_id = 0; /* it came with Linux 5.12 */
        else
            return fd;
    }
}

/* The functions that give this leave errno set, unless it is OPENED. */
typedef enum { OPENED, NO_EVENT, NO_RING } Outcome;

/* The index of the first event from `first` on that writes to the ring; the number of events if none does. */
static guint find_in_ring(const HlEventSet *set, guint ring, guint first)
{
    guint index = first;
    while (index < set->events->len && hl_at(set->events, HlOpenEvent, index)->ring != ring)
        index++;
    return index;
}

/* Takes `fd`. The first event of a CPU brings its ring. */
static Outcome add_event(HlEventSet *set, int fd, HlEventPurpose purpose, guint32 tid, int cpu)
{
    guint ring = 0;
    while (ring < set->ring_cpus->len && *hl_at(set->ring_cpus, int, ring) != cpu)
        ring++;
    hl_push(set->events, HlOpenEvent, fd, tid, ring, purpose);
    guint64 id = 0;
    if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
        return NO_EVENT;
    hl_id_map_intern(&set->ids, id, set->events->len - 1);
    if (ring < set->ring_cpus->len) {
        int ring_fd = hl_at(set->events, HlOpenEvent, find_in_ring(set, ring, 0))->fd;
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) == 0 ? OPENED : NO_EVENT;
    }
    g_array_append_val(set->ring_cpus, cpu);
    return hl_rings_add(set->rings, fd, set->ring_size) ? OPENED : NO_RING;
}

static Outcome open_thread(HlEventSet *set, guint32 tid)
{
    guint before = set->events->len;
    for (guint i = 0; i < set->online->len; i++) {
        int cpu = *hl_at(set->online, int, i);
        for (HlEventPurpose purpose = 0; purpose < HL_EVENT_PURPOSES; purpose++) {
            if (!set->has[purpose])
                continue;
            int fd = open_event(set, purpose, tid, cpu);
            if (fd < 0 && errno == ENODEV) /* the CPU has just gone offline */
                break;
            if (fd < 0)
                return errno == ESRCH ? OPENED : NO_EVENT;
            Outcome outcome = add_event(set, fd, purpose, tid, cpu);
            if (outcome != OPENED)
                return outcome;
        }
    }
    return set->events->len > before ? OPENED : NO_EVENT;
}

/* Searches again for the threads that were started meanwhile by those not yet reached. */
static Outcome open_process(HlEventSet *set, guint32 pid)
{
    close_events(set);
    set->rings = hl_rings_new();
    g_auto(HlIdMap) seen = {0};
    for (guint search = 0; search < MAX_THREAD_SEARCHES; search++) {
        g_autoptr(GArray) threads = hl_live_threads(pid);
        gsize known = seen.count;
        for (guint i = 0; i < threads->len; i++) {
            guint32 fresh = (guint32)seen.count;
            guint32 tid = *hl_at(threads, guint32, i);
            Outcome outcome = hl_id_map_intern(&seen, tid, fresh) == fresh ? open_thread(set, tid) : OPENED;
            if (outcome != OPENED)
                return outcome;
        }
        if (seen.count == known)
            break;
    }
    errno = ESRCH;
    return set->events->len ? OPENED : NO_EVENT;
}

/* Asks for less until the system agrees: for smaller rings, or for the main events alone. */
static Outcome open_what_is_allowed(HlEventSet *set, guint32 pid)
{
    for (;;) {
        Outcome outcome = open_process(set, pid);
        if (outcome == NO_RING && set->ring_size > HL_SMALLEST_RING / 2)
            set->ring_size /= 2;
        else if (outcome == NO_EVENT && set->has[HL_EVENT_SWITCHES])
            set->has[HL_EVENT_SWITCHES] = set->has[HL_EVENT_RAISED] = FALSE;
        else
            return outcome;
    }
}

/* The kernel lists them like "0-3,8". It opens a thread's event on any CPU that might ever be added, but each
 * ring counts against the locked memory that a user has for those that are online. */
static GArray *list_online_cpus(void)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/sys/devices/system/cpu/online", &text, NULL, NULL))
        text = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
    GArray *cpus = hl_array_new(int);
    for (char *at = text; g_ascii_isdigit(*at); at += *at == ',') {
        int cpu = (int)g_ascii_strtoll(at, &at, 10);
        int last = *at == '-' ? (int)g_ascii_strtoll(at + 1, &at, 10) : cpu;
        for (; cpu <= last; cpu++)
            g_array_append_val(cpus, cpu);
    }
    return cpus;
}

HlEventSet *hl_event_set_open(const HlSamplerOptions *options, guint raised_frequency,
                              const HlSubject *subject, GError **error)
{
    g_autoptr(HlEventSet) set = g_new(HlEventSet, 1);
    GArray *online = list_online_cpus();
    *set = (HlEventSet){
        .online = online,
        .ring_size = hl_ring_size(online->len),
        .ring_cpus = hl_array_new(int),
        .has = {[HL_EVENT_MAIN] = TRUE, [HL_EVENT_RAISED] = raised_frequency > 0, [HL_EVENT_SWITCHES] = TRUE},
        .raised_frequency = raised_frequency,
        .keeps_switches = options->with_switches,
        .events = hl_array_new(HlOpenEvent)};
    /* An event that awaits an exec cannot be handed down again and again: the kernel may swap it with a
     * child's copy, and it then ends with that child. So a repeater's events run from the start. */
    describe_main_event(set, options, subject->is_ours && !subject->is_repeater);
    hl_allow_many_files();
    Outcome outcome = open_what_is_allowed(set, (guint32)subject->pid);
    int cause = errno;
    if (outcome == OPENED)
        return g_steal_pointer(&set);
    if (outcome == NO_RING)
        hl_fail(error, HL_ERROR_REFUSED,
                "cannot map the sample buffers (%s): your other profilers may hold all the "
                "locked memory that you are allowed\nend them, or raise the limit (ulimit -l)",
                g_strerror(cause));
    else if (cause == EACCES && options->with_kernel)
        hl_fail(error, HL_ERROR_REFUSED,
                "you may not sample the kernel: that needs root, CAP_PERFMON, or kernel.perf_event_paranoid "
                "at 1 or below\n"
                "run hotloupe with sudo, or leave out --kernel");
    else
        hl_event_fail(options->event, cause, subject->is_ours ? 0 : subject->pid, error);
    return NULL;
}

const HlOpenEvent *hl_event_set_find(const HlEventSet *set, guint64 id)
{
    guint32 index = hl_id_map_get(&set->ids, id);
    return index == HL_NO_ID ? NULL : hl_at(set->events, HlOpenEvent, index);
}

/* The kernel passes the request on to the inherited events. */
static void send_state(const HlEventSet *set, HlEventPurpose purpose)
{
    for (guint i = 0; i < set->events->len; i++) {
        const HlOpenEvent *event = hl_at(set->events, HlOpenEvent, i);
        if (event->purpose == purpose)
            ioctl(event->fd, set->is_enabled[purpose] ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
}

/* A thread that is being created at this moment may inherit the old state, so the request is repeated. */
void hl_event_set_enable(HlEventSet *set, HlEventPurpose purpose, gboolean is_enabled)
{
    if (purpose == HL_EVENT_SWITCHES && set->keeps_switches)
        return;
    set->is_enabled[purpose] = is_enabled;
    set->must_repeat[purpose] = TRUE;
    send_state(set, purpose);
}

void hl_event_set_add_waiters(const HlEventSet *set, GArray *waiters)
{
    for (guint ring = 0; ring < set->ring_cpus->len; ring++) {
        int fd = hl_at(set->events, HlOpenEvent, find_in_ring(set, ring, 0))->fd;
        hl_push(waiters, struct pollfd, .fd = fd, .events = POLLIN);
    }
}

guint64 hl_event_set_slack(const HlEventSet *set)
{
    for (HlEventPurpose purpose = 0; purpose < HL_EVENT_PURPOSES; purpose++)
        if (set->must_repeat[purpose])
            return 0;
    guint64 samples = set->ring_size / SLACK_PARTS / sample_size(set);
    return samples * HL_NS_PER_SECOND / set->attributes.sample_freq;
}

/* The event of a thread that has ended reports that for ever. Its ring lives on, and any other event of that
 * CPU can wait on it. */
static void replace_waiter(const HlEventSet *set, guint ring, struct pollfd *waiter)
{
    guint index = 0;
    while (hl_at(set->events, HlOpenEvent, index)->fd != waiter->fd)
        index++;
    index = find_in_ring(set, ring, index + 1);
    waiter->fd = index < set->events->len ? hl_at(set->events, HlOpenEvent, index)->fd : -1;
    waiter->revents = 0;
}

void hl_event_set_maintain(HlEventSet *set, GArray *waiters)
{
    for (guint ring = 0; ring < waiters->len; ring++)
        if (hl_at(waiters, struct pollfd, ring)->revents & POLLHUP)
            replace_waiter(set, ring, hl_at(waiters, struct pollfd, ring));
    for (HlEventPurpose purpose = 0; purpose < HL_EVENT_PURPOSES; purpose++) {
        if (set->must_repeat[purpose])
            send_state(set, purpose);
        set->must_repeat[purpose] = FALSE;
    }
}

void hl_event_set_count_lost(const HlEventSet *set, guint64 *lost)
{
    if (!set->attributes.read_format)
        return;
    *lost = 0;
    for (guint i = 0; i < set->events->len; i++) {
        const HlOpenEvent *event = hl_at(set->events, HlOpenEvent, i);
        guint64 count_and_lost[2];
        if (event->purpose != HL_EVENT_SWITCHES &&
            read(event->fd, count_and_lost, sizeof count_and_lost) == sizeof count_and_lost)
            *lost += count_and_lost[1];
    }
}
