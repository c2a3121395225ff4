/* Follows the processes that have an agent, and reads their events in rounds.
 *
 * merge.h keeps the events of one process in order. Across processes one more thing must hold, or the heap's
 * peak would be too high: no event is handed over while a process that ended before it still counts as alive.
 * So a round first fixes which events are due, and only then looks for processes that have ended. A process
 * is ended for the listener right after its last event. Only the subject's end is learnt just before the
 * round, with its exit status, so what its children do in the moment between counts as beside it. */
#include "record/agent/agents.h"

#include "base/units.h"
#include "process/live.h"
#include "record/agent/merge.h"
#include "record/agent/preload.h"
#include "record/agent/stacks.h"
#include "record/agent/warnings.h"

#include <sys/mman.h>
#include <unistd.h>

#define BUFFERS_PER_CORE 8

/* A child that the program did not wait for is often about to end. */
#define CHILDREN_WAIT (100 * HL_NS_PER_MS)
#define CHILDREN_POLL_US 1000

typedef struct {
    HlAgentProcess known; /* what the listener sees */
    HlAgents *agents;
    HlArena *arena;
    HlArenaReader *reader;
    HlProcessStacks *stacks;
    guint64 lost; /* events, as far as they are counted in HlAgents */
} Process;

struct HlAgents {
    const HlAgentListener *listener;
    gpointer data;
    HlRecording *recording;
    HlPreload preload;
    HlAgentSocket socket;
    HlAgentClock clock;
    HlAgentStacks *stacks;
    GPtrArray *processes;
    guint count;
    guint64 lost;
    gboolean has_survivor; /* a process has outlived the program */

    /* Events of one process that wait to be handed over. */
    Process *reporter;
    guint report_count;
    HlAgentReport reports[HL_REPORTS_AT_ONCE];
};

static void free_process(gpointer data)
{
    Process *process = data;
    hl_arena_reader_free(process->reader);
    hl_process_stacks_free(process->stacks);
    munmap(process->arena, hl_arena_size(process->agents->socket.plan.buffer_count));
    g_free(process);
}

HlAgents *hl_agents_new(const HlAgentListener *listener, gpointer data, HlAgentPlan plan, GStrv *environment,
                        HlRecording *recording, GError **error)
{
    HlAgents *agents = g_new(HlAgents, 1);
    *agents = (HlAgents){listener, data, recording, .stacks = hl_agent_stacks_new(recording),
                         .processes = g_ptr_array_new_with_free_func(free_process)};
    hl_agent_clock_init(&agents->clock);
    plan.has_counter = agents->clock.has_counter;
    plan.buffer_count = CLAMP(BUFFERS_PER_CORE * g_get_num_processors(), HL_MIN_BUFFERS, HL_MAX_BUFFERS);
    if (!hl_agent_socket_open(&agents->socket, plan, environment, error) ||
        !hl_preload(&agents->preload, listener->library, environment, error)) {
        hl_agents_free(agents);
        return NULL;
    }
    agents->socket.plan_probes = listener->plan_probes;
    agents->socket.data = data;
    hl_push(recording->fds, struct pollfd, .fd = agents->socket.fd, .events = POLLIN);
    return agents;
}

void hl_agents_free(HlAgents *agents)
{
    g_ptr_array_unref(agents->processes);
    hl_agent_socket_close(&agents->socket);
    hl_preload_clear(&agents->preload);
    g_free(agents->stacks);
    g_free(agents);
}

guint hl_agents_count(const HlAgents *agents)
{
    return agents->count;
}

/* Every agent maps the census, and a fork inherits that. */
GArray *hl_agents_find_running(const HlAgents *agents)
{
    return hl_live_sharers(agents->socket.census_inode);
}

const HlAgentClock *hl_agents_clock(const HlAgents *agents)
{
    return &agents->clock;
}

guint64 hl_agents_take_lost(HlAgents *agents)
{
    guint64 lost = agents->lost;
    agents->lost = 0;
    return lost;
}

static Process *process_at(const HlAgents *agents, guint index)
{
    return agents->processes->pdata[index];
}

void hl_agents_forget_stacks(HlAgents *agents)
{
    for (guint i = 0; i < agents->processes->len; i++)
        hl_process_stacks_forget_ids(process_at(agents, i)->stacks);
}

static void mark_ended(Process *process)
{
    process->known.has_ended = TRUE;
    hl_arena_reader_mark_ended(process->reader);
}

/* A second arena from the same process id means that the process has executed another program. */
static void accept_processes(HlAgents *agents)
{
    guint32 pid;
    for (HlArena *arena; (arena = hl_agent_socket_serve(&agents->socket, &pid));) {
        for (guint i = 0; i < agents->processes->len; i++) {
            Process *old = process_at(agents, i);
            if (old->known.pid != pid)
                continue;
            old->known.was_replaced = TRUE;
            mark_ended(old);
        }
        Process *process = g_new(Process, 1);
        HlRange agent = {arena->agent_start, arena->agent_end};
        *process = (Process){{pid},
                             agents,
                             arena,
                             hl_arena_reader_new(arena, agents->socket.plan.buffer_count, process),
                             hl_process_stacks_new(agents->stacks, pid, agent)};
        g_ptr_array_add(agents->processes, process);
        agents->count++;
    }
}

static void hand_over_reports(HlAgents *agents)
{
    if (agents->report_count > 0)
        agents->listener->take(agents->data, &agents->reporter->known, agents->reports, agents->report_count);
    agents->report_count = 0;
}

/* Gives FALSE for an event that is not for the listener. `kind` is that of `header`: where it is a constant,
 * the compiler drops all that the kind does not need. */
static inline __attribute__((always_inline)) gboolean read_event(Process *process, HlAgentEventKind kind,
                                                                 HlAgentHeader header, const guint64 *payload,
                                                                 HlAgentReport *report)
{
    HlAgents *agents = process->agents;
    HlEventLayout layout = hl_event_layout(kind);
    const guint64 *tail = payload + hl_event_fixed_words(layout) - HL_WORDS_OF(HlAgentHeader);
    guint tail_words = header.length - hl_event_fixed_words(layout);
    if (kind == HL_AGENT_MAPPING) {
        hl_process_stacks_map(process->stacks, tail, tail_words);
        return FALSE;
    }

    report->kind = kind;
    report->thread = header.thread;
    report->time = hl_agent_clock_time(&agents->clock, header.time);
    report->stack = HL_NO_ID;
    memcpy(&report->payload, payload, MIN(layout.payload_words * sizeof *payload, sizeof report->payload));
    if (!layout.has_stack)
        return TRUE;

    HlAgentStack stack;
    memcpy(&stack, payload + layout.payload_words, sizeof stack);
    stack.walker %= HL_AGENT_WALKERS;
    if (agents->listener->follows_jits)
        hl_process_stacks_follow_jit(process->stacks, report->time, tail, tail_words);
    if (kind == HL_AGENT_FRAMES) {
        hl_process_stacks_extend(process->stacks, stack, tail, tail_words);
        return FALSE;
    }
    report->stack = hl_process_stacks_intern(process->stacks, stack, tail, tail_words);
    return TRUE;
}

/* The kinds that come by the million each get a copy of read_event. */
static inline gboolean read_any_event(Process *process, HlAgentHeader header, const guint64 *payload,
                                      HlAgentReport *report)
{
    if (header.kind == HL_AGENT_FREE)
        return read_event(process, HL_AGENT_FREE, header, payload, report);
    if (header.kind == HL_AGENT_ALLOCATE)
        return read_event(process, HL_AGENT_ALLOCATE, header, payload, report);
    if (header.kind == HL_AGENT_RESIZE)
        return read_event(process, HL_AGENT_RESIZE, header, payload, report);
    return read_event(process, header.kind, header, payload, report);
}

static void take_events(gpointer data, HlEventRun *run)
{
    Process *process = data;
    HlAgents *agents = process->agents;
    if (agents->reporter != process)
        hand_over_reports(agents);
    agents->reporter = process;
    for (HlAgentHeader header; hl_event_run_peek(run, &header);) {
        const guint64 *payload = hl_event_run_take(run, header);
        if (!read_any_event(process, header, payload, &agents->reports[agents->report_count]))
            continue;
        if (++agents->report_count == HL_REPORTS_AT_ONCE)
            hand_over_reports(agents);
    }
}

static void take_raw_events(gpointer data, HlEventRun *run)
{
    Process *process = data;
    const HlAgents *agents = process->agents;
    agents->listener->take_raw(agents->data, &process->known, run);
}

static void end_process(Process *process)
{
    HlAgents *agents = process->agents;
    if (process->arena->has_stood_down)
        hl_warn(
            agents->recording->context->sink, "process-lost",
            "process %u lost touch with hotloupe, perhaps in a sandbox of its own\nwhat it did after that "
            "is missing",
            process->known.pid);
    agents->has_survivor |= !process->known.has_ended;
    if (agents->listener->end)
        agents->listener->end(agents->data, &process->known);
    if (!process->known.was_replaced)
        hl_machine_forget(agents->recording->machine, process->known.pid);
}

static void finish_round(gpointer data)
{
    Process *process = data;
    hand_over_reports(process->agents);
    guint64 lost = process->arena->lost + hl_arena_reader_damaged(process->reader);
    process->agents->lost += lost - process->lost;
    process->lost = lost;
    if (process->known.has_ended)
        end_process(process);
}

/* Marks the processes that have ended, and gives what hl_agents_drain does. */
static guint64 find_ended_processes(HlAgents *agents)
{
    const HlSubject *subject = agents->recording->subject;
    guint64 resident = 0;
    if (agents->listener->wants_resident_size && !subject->has_ended)
        resident = hl_live_resident_size((guint32)subject->pid);
    for (guint i = 0; i < agents->processes->len; i++) {
        Process *process = process_at(agents, i);
        guint32 pid = process->known.pid;
        if (process->known.has_ended)
            continue;
        if (pid == (guint32)subject->pid) {
            if (subject->has_ended)
                mark_ended(process);
            continue;
        }
        guint64 size = hl_live_resident_size(pid);
        resident += size;
        if (size == 0 && !hl_live_is_running(pid))
            mark_ended(process);
    }
    return resident;
}

guint64 hl_agents_drain(HlAgents *agents)
{
    const HlMergeListener merge_listener = {agents->listener->take_raw ? take_raw_events : take_events,
                                            finish_round};
    accept_processes(agents);
    for (guint i = 0; i < agents->processes->len; i++)
        hl_arena_reader_mark_due(process_at(agents, i)->reader);
    guint64 resident = find_ended_processes(agents);
    /* One that has ended may have been replaced first. */
    accept_processes(agents);
    agents->recording->profile->run.duration =
        hl_agent_clock_calibrate(&agents->clock, agents->recording->start);

    g_autoptr(GPtrArray) readers = g_ptr_array_new();
    for (guint i = 0; i < agents->processes->len; i++)
        g_ptr_array_add(readers, process_at(agents, i)->reader);
    hl_merge_arenas(readers, &merge_listener);
    for (guint i = agents->processes->len; i-- > 0;)
        if (process_at(agents, i)->known.has_ended)
            g_ptr_array_remove_index(agents->processes, i);
    return resident;
}

void hl_agents_finish(HlAgents *agents)
{
    /* A process that the first round accepts late has nothing due before the second. */
    hl_agents_drain(agents);
    hl_agents_drain(agents);
    for (guint i = 0; i < agents->processes->len; i++)
        end_process(process_at(agents, i));
    g_ptr_array_set_size(agents->processes, 0);
    HlSink *sink = agents->recording->context->sink;
    hl_warn_of_unseen_processes(&agents->socket, sink);
    if (agents->count > 0)
        hl_warn_of_crash(agents->recording->subject->exit_code, sink);
    hl_agent_socket_hang_up(&agents->socket);
}

/* FALSE if time ran out. The census can be sealed only while no process has an agent, and so the rounds after
 * that miss nothing. A process that is executing another program has no agent for a moment, but it has an
 * entry in the census until it does. */
static gboolean drain_until_sealed(HlAgents *agents)
{
    guint64 deadline = hl_now() + CHILDREN_WAIT;
    for (;;) {
        hl_agents_drain(agents);
        gboolean is_late = hl_now() >= deadline;
        g_autofree char *starting = hl_agent_socket_list_census(&agents->socket, HL_CENSUS_STARTING);
        gboolean seems_over = agents->processes->len == 0 && !starting;
        if ((seems_over || is_late) && hl_agent_socket_seal_census(&agents->socket))
            return TRUE;
        if (is_late)
            return FALSE;
        g_usleep(CHILDREN_POLL_US);
    }
}

void hl_agents_finish_with_children(HlAgents *agents, const char *consequence)
{
    gboolean was_stopped = agents->recording->subject->was_stopped;
    if (!was_stopped && !drain_until_sealed(agents))
        agents->has_survivor = TRUE;
    hl_agents_finish(agents);
    if (!was_stopped && agents->has_survivor)
        hl_warn_of_running_process(&agents->socket, consequence, agents->recording->context->sink);
}
