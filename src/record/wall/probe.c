/* Copies a blocked thread's stack, and hands it to the unwinder. */
#include "record/wall/probe.h"

#include "base/units.h"
#include "process/live.h"
#include "process/stack_reader.h"
#include "record/wall/reasons.h"

#include <errno.h>

/* Most stacks fit in the first copy. The quicker that is, the shorter the waits that can be caught. */
#define FIRST_COPY_SIZE 8192
#define LONGEST_THREAD_STACK (8 << 20)

/* On average there is a probe at most this often. Unused budget is saved up for a burst. */
#define PROBE_INTERVAL (HL_NS_PER_SECOND / 4000)
#define LONGEST_SAVING HL_NS_PER_SECOND

#define MAPPINGS_INTERVAL (20 * HL_NS_PER_MS)

struct HlProber {
    HlRecording *recording;
    gboolean reads_mappings;
    guint64 mappings_read_at;
    HlObjectNames names;
    HlStackReader *reader;
    HlStackImage image;
    guint64 spent_until; /* the time up to which the budget is used */
    guint32 refused_pid;
    guint8 copy[FIRST_COPY_SIZE];
};

/* A thread that is being probed. */
typedef struct {
    HlProber *prober;
    HlTask *task;
    const HlTaskCounters *counters;
    HlStackCopy copy;
} Target;

HlProber *hl_prober_new(HlRecording *recording, gboolean reads_mappings)
{
    HlProber *prober = g_new(HlProber, 1);
    *prober = (HlProber){recording, reads_mappings,
                         .names = {hl_variables_new(recording->machine), hl_sockets_new()},
                         .reader = hl_stack_reader_new()};
    return prober;
}

void hl_prober_free(HlProber *prober)
{
    hl_stack_image_clear(&prober->image);
    hl_stack_reader_free(prober->reader);
    hl_sockets_free(prober->names.sockets);
    hl_variables_free(prober->names.variables);
    g_free(prober);
}

gboolean hl_prober_has_budget(HlProber *prober, guint64 now)
{
    prober->spent_until = MAX(prober->spent_until, now - MIN(now, LONGEST_SAVING));
    return prober->spent_until < now;
}

static guint32 unread_stack(HlProfile *profile)
{
    return hl_profile_intern_stack(profile, HL_NO_ID, hl_profile_intern_name(profile, "[stack not read]"));
}

HlWaitSite hl_unread_site(HlProfile *profile)
{
    return (HlWaitSite){unread_stack(profile), hl_profile_intern_wait(profile, (HlWait){HL_WAIT_OTHER})};
}

static gboolean has_moved(const Target *target)
{
    HlTaskCounters now;
    return hl_task_read_counters(target->task, &now) && hl_task_has_run(target->counters, &now);
}

static const HlStackCopies *fetch_whole_stack(gpointer data)
{
    const Target *target = data;
    HlProber *prober = target->prober;
    HlStackRequest request = {target->task->pid, target->task->tid, target->copy, LONGEST_THREAD_STACK};
    gboolean is_copied = hl_stack_reader_copy(prober->reader, &request, &prober->image);
    return is_copied && !has_moved(target) ? &prober->image.copies : NULL;
}

static HlWalk leaf_of(const HlSystemCall *call, HlStackCopy copy)
{
    const HlFrameRegisters *registers = hl_arch_host()->registers;
    HlWalk leaf = {registers, .is_interrupted = true, .stack = copy.bytes, .stack_address = copy.address};
    hl_walk_set(&leaf, registers->sp, call->sp);
    hl_walk_set(&leaf, registers->pc, call->pc);
#if defined(__x86_64__)
    /* vfork keeps its return address in the register of the first argument. */
    enum { RDI = 5 };
    if (call->number != HL_NO_SYSTEM_CALL)
        hl_walk_set(&leaf, RDI, call->arguments[0]);
#endif
    return leaf;
}

/* A stack that ends early may pass through a library that was loaded since the mappings were read. */
static HlUnwound unwind(Target *target, const HlSystemCall *call, guint64 time)
{
    HlProber *prober = target->prober;
    HlMachine *machine = prober->recording->machine;
    guint32 pid = target->task->pid;
    hl_machine_set_time(machine, pid, time);

    HlWalk leaf = leaf_of(call, target->copy);
    HlMoreStack more = {fetch_whole_stack, target};
    HlUnwound unwound = hl_machine_unwind(machine, pid, &leaf, &more);
    if (!unwound.is_truncated || !prober->reads_mappings ||
        time - prober->mappings_read_at < MAPPINGS_INTERVAL)
        return unwound;
    prober->mappings_read_at = time;
    hl_live_read_mappings(machine, pid, target->task->tid, NULL);
    return hl_machine_unwind(machine, pid, &leaf, &more);
}

HlProbe hl_probe(HlProber *prober, HlTask *task, const HlTaskCounters *counters)
{
    HlProfile *profile = prober->recording->profile;
    HlSystemCall call;
    HlProbe probe = {.time.start = hl_now()};
    probe.state = hl_task_read_state(task, &call);
    if (!hl_probe_is_blocked(&probe))
        return probe;
    if (hl_subject_is_repeater(prober->recording->subject, task->pid)) {
        probe.time.end = probe.time.start;
        probe.site = hl_unread_site(profile);
        return probe;
    }
    prober->spent_until += PROBE_INTERVAL;

    gsize size = 0;
    gboolean is_refused = probe.state == HL_TASK_BLOCKED_UNREADABLE;
    if (!is_refused) {
        size = hl_task_read_memory(task, call.sp, prober->copy, sizeof prober->copy);
        is_refused = size == 0 && (errno == EPERM || errno == ENOSYS);
    }
    probe.time.end = hl_now();
    Target target = {prober, task, counters};
    if (has_moved(&target))
        return (HlProbe){HL_TASK_RUNNABLE};
    if (is_refused)
        prober->refused_pid = task->pid;
    if (probe.state == HL_TASK_BLOCKED_UNREADABLE) {
        probe.site = hl_unread_site(profile);
        return probe;
    }

    if (prober->reads_mappings && !hl_machine_is_mapped(prober->recording->machine, task->pid, call.pc))
        hl_live_read_mappings(prober->recording->machine, task->pid, task->tid, NULL);
    /* Unwinding comes last, as a file's first stack can take milliseconds. */
    probe.site.wait = hl_describe_wait(profile, &prober->names, task, &call);
    target.copy = (HlStackCopy){call.sp, hl_cursor(prober->copy, size)};
    HlUnwound unwound = size ? unwind(&target, &call, probe.time.end) : (HlUnwound){unread_stack(profile)};
    probe.site.stack = unwound.stack;
    hl_run_count_sample(&profile->run, unwound.is_truncated);
    return probe;
}

void hl_prober_report(const HlProber *prober)
{
    if (prober->refused_pid)
        hl_warn(
            prober->recording->context->sink, "waits-unread",
            "process %u may not be read, so its waits are timed but have no stacks\n"
            "it is set-uid, has made itself undumpable, or the system restricts ptrace: run hotloupe with "
            "sudo",
            prober->refused_pid);
}
