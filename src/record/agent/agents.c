/* Merges the rings in order of time. The program can scribble on its ring, so
 * nothing in one is trusted. */
#include "record/agent/agents.h"

#include "base/units.h"
#include "process/live.h"
#include "record/agent/preload.h"
#include "record/agent/stacks.h"

#include <sys/mman.h>

#define EVENTS_AT_ONCE 64
#define WORDS_PER_RELEASE 8192
#define CLOCK_SOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

struct HlAgents {
    HlPreload preload;
    HlRecording *recording;
    const HlAgentListener *listener;
    gpointer data;
    GPtrArray *processes;
    guint count;
    guint64 time;
    guint64 lost;
    gboolean has_counter;
    guint64 first_ticks;
    guint64 first_now;
    guint64 last_ticks;  /* at the profile's duration */
    guint64 ns_per_tick; /* in units of 2^-32 */
    HlAgentStacks *stacks;
};

static void free_process(gpointer data)
{
    HlAgentProcess *process = data;
    munmap(process->ring, sizeof *process->ring);
    hl_id_map_clear(&process->locations);
    for (guint i = 0; i < HL_AGENT_WALKERS; i++)
        g_clear_pointer(&process->stacks[i], g_array_unref);
    g_free(process);
}

HlAgents *hl_agents_new(const char *name, GStrv *environment, HlRecording *recording,
                        const HlAgentListener *listener, gpointer data, GError **error)
{
    HlAgents *agents = g_new0(HlAgents, 1);
    agents->recording = recording;
    agents->listener = listener;
    agents->data = data;
    agents->stacks = hl_agent_stacks_new(recording);
    agents->processes = g_ptr_array_new_with_free_func(free_process);
    if (!hl_preload_open(&agents->preload, name, environment, error)) {
        hl_agents_free(agents);
        return NULL;
    }
    /* The kernel takes the counter for its clock only if it is steady, and the same on all cores. */
    g_autofree char *source = NULL;
    agents->has_counter =
        g_file_get_contents(CLOCK_SOURCE, &source, NULL, NULL) && strcmp(source, "tsc\n") == 0;
    *environment = agents->has_counter ? g_environ_setenv(*environment, HL_AGENT_COUNTER_VARIABLE, "1", TRUE)
                                       : g_environ_unsetenv(*environment, HL_AGENT_COUNTER_VARIABLE);
    agents->first_ticks = hl_agent_ticks(agents->has_counter);
    agents->first_now = hl_now();
    hl_push(recording->fds, struct pollfd, .fd = agents->preload.socket, .events = POLLIN);
    return agents;
}

void hl_agents_free(HlAgents *agents)
{
    hl_preload_clear(&agents->preload);
    g_ptr_array_unref(agents->processes);
    g_free(agents->stacks);
    g_free(agents);
}

guint hl_agents_count(const HlAgents *agents)
{
    return agents->count;
}

static void accept_processes(HlAgents *agents)
{
    guint32 pid;
    for (HlAgentRing *ring; (ring = hl_preload_accept(&agents->preload, &pid));) {
        for (guint i = 0; i < agents->processes->len; i++) {
            HlAgentProcess *old = agents->processes->pdata[i];
            if (old->pid == pid)
                old->has_ended = old->was_replaced = TRUE;
        }
        HlAgentProcess process = {.pid = pid, .ring = ring};
        hl_agent_stacks_forget(agents->stacks, &process);
        g_ptr_array_add(agents->processes, g_memdup2(&process, sizeof process));
        agents->count++;
    }
}

/* Never earlier than the last, nor later than now: a program may have a clock of its own, such as
 * libfaketime's. */
static guint64 time_of(HlAgents *agents, guint64 ticks)
{
    guint64 now = agents->recording->profile->run.duration;
    guint64 ago = (guint64)((unsigned __int128)(agents->last_ticks - MIN(ticks, agents->last_ticks)) *
                                agents->ns_per_tick >>
                            32);
    return agents->time = MAX(agents->time, now - MIN(ago, now));
}

/* FALSE for an event that is not the listener's. */
static gboolean read_event(HlAgents *agents, HlAgentProcess *process, HlAgentReport *report)
{
    const guint64 *words = &process->ring->words[process->tail % HL_RING_WORDS];
    __builtin_prefetch(words + HL_WORDS_AHEAD);
    HlAgentEvent *event = memcpy(&report->event, words, sizeof *event);
    words += hl_event_words(event->kind);
    process->tail += hl_event_words(event->kind) + event->word_count;
    if (process->tail > process->head || event->walker >= HL_AGENT_WALKERS || event->kind > HL_AGENT_SAMPLE) {
        process->tail = process->head;
        agents->lost++;
        return FALSE;
    }
    if (event->kind == HL_AGENT_MAPPING) {
        hl_agent_stacks_map(agents->stacks, process, words, event->word_count);
        return FALSE;
    }
    event->time = time_of(agents, event->time);
    if (agents->listener->follows_jits)
        hl_agent_stacks_follow_jit(agents->stacks, process, event, words);
    report->stack = event->kind >= HL_AGENT_ALLOCATE
                        ? hl_agent_stacks_intern(agents->stacks, process, event, words)
                        : HL_NO_ID;
    return TRUE;
}

static void end_process(HlAgents *agents, guint index)
{
    HlAgentProcess *process = agents->processes->pdata[index];
    agents->lost += process->ring->lost;
    if (process->ring->has_stood_down)
        hl_warn(
            agents->recording->context->sink, "process-lost",
            "process %u lost touch with hotloupe, perhaps in a sandbox of its own\nwhat it did after that "
            "is missing",
            process->pid);
    if (agents->listener->end)
        agents->listener->end(agents->data, process);
    if (!process->was_replaced)
        hl_machine_forget(agents->recording->machine, process->pid);
    g_ptr_array_remove_index(agents->processes, index);
}

static guint64 next_time(const HlAgentProcess *process)
{
    return process->ring
        ->words[process->tail % HL_RING_WORDS + offsetof(HlAgentEvent, time) / sizeof(guint64)];
}

/* The process whose event is next, and until when it stays so. A process ends with its last event. */
static HlAgentProcess *choose_process(HlAgents *agents, guint64 *until)
{
    HlAgentProcess *first = NULL;
    *until = G_MAXUINT64;
    for (guint i = 0; i < agents->processes->len; i++) {
        HlAgentProcess *process = agents->processes->pdata[i];
        if (process->tail >= process->head) {
            if (process->has_ended)
                end_process(agents, i--);
        } else if (!first || next_time(process) < next_time(first)) {
            *until = first ? next_time(first) : *until;
            first = process;
        } else {
            *until = MIN(*until, next_time(process));
        }
    }
    return first;
}

static void read_events(HlAgents *agents, HlAgentProcess *process, guint64 until)
{
    guint64 end = MIN(process->head, process->tail + WORDS_PER_RELEASE);
    for (gboolean goes_on = TRUE; goes_on;) {
        HlAgentReport reports[EVENTS_AT_ONCE];
        guint count = 0;
        while (goes_on && count < EVENTS_AT_ONCE) {
            count += read_event(agents, process, &reports[count]);
            goes_on = process->tail < end && next_time(process) <= until;
        }
        agents->listener->take(agents->data, process, reports, count);
    }
}

static void read_head(HlAgentProcess *process)
{
    guint64 head = process->ring->head & ~HL_RING_LOCKED;
    process->head = CLAMP(head, process->tail, process->tail + HL_RING_WORDS);
}

guint64 hl_agents_drain(HlAgents *agents)
{
    HlRecording *recording = agents->recording;
    accept_processes(agents);
    /* Heads before deaths: no event is read while a process that ended before it still counts. */
    for (guint i = 0; i < agents->processes->len; i++)
        read_head(agents->processes->pdata[i]);
    guint32 subject = (guint32)recording->subject->pid;
    guint64 resident = recording->subject->has_ended ? 0 : hl_live_resident_size(subject);
    for (guint i = 0; i < agents->processes->len; i++) {
        HlAgentProcess *process = agents->processes->pdata[i];
        guint64 size =
            process->has_ended || process->pid == subject ? 0 : hl_live_resident_size(process->pid);
        resident += size;
        process->has_ended |= process->pid == subject ? recording->subject->has_ended
                                                      : size == 0 && !hl_live_is_running(process->pid);
    }
    /* One that has ended may have been replaced first. */
    accept_processes(agents);
    for (guint i = 0; i < agents->processes->len; i++)
        if (((HlAgentProcess *)agents->processes->pdata[i])->has_ended)
            read_head(agents->processes->pdata[i]);
    guint64 ticks = hl_agent_ticks(agents->has_counter);
    guint64 now = hl_now();
    agents->ns_per_tick =
        (guint64)(((unsigned __int128)(now - agents->first_now) << 32) / MAX(1, ticks - agents->first_ticks));
    agents->last_ticks = ticks;
    recording->profile->run.duration = now - recording->start;

    guint64 until;
    for (HlAgentProcess *process; (process = choose_process(agents, &until));) {
        read_events(agents, process, until);
        process->ring->tail = process->tail;
    }
    return resident;
}

guint64 hl_agents_finish(HlAgents *agents)
{
    hl_agents_drain(agents);
    while (agents->processes->len > 0)
        end_process(agents, 0);
    hl_preload_clear(&agents->preload);
    return agents->lost;
}
