/* Merges the rings in order of time, and interns their stacks. The program can scribble on its ring, so
 * nothing in one is trusted. */
#include "record/agent/agents.h"

#include "base/units.h"
#include "process/live.h"
#include "record/agent/preload.h"

#include <sys/mman.h>

#define WORDS_PER_RELEASE 8192
#define RECENT_BITS 11

typedef struct {
    guint64 address;
    guint32 parent;
    guint32 layout;
    guint32 stack;
} RecentFrame;

struct HlAgents {
    HlPreload preload;
    HlRecording *recording;
    const HlAgentListener *listener;
    gpointer data;
    GPtrArray *processes;
    guint count;
    guint64 time;
    guint64 lost;
    guint32 layouts;
    RecentFrame recent[1 << RECENT_BITS];
    guint64 words[HL_AGENT_MAX_FRAMES + 1];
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
    agents->processes = g_ptr_array_new_with_free_func(free_process);
    if (!hl_preload_open(&agents->preload, name, environment, error)) {
        hl_agents_free(agents);
        return NULL;
    }
    hl_push(recording->fds, struct pollfd, .fd = agents->preload.socket, .events = POLLIN);
    return agents;
}

void hl_agents_free(HlAgents *agents)
{
    hl_preload_clear(&agents->preload);
    g_ptr_array_unref(agents->processes);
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
        HlAgentProcess process = {.pid = pid, .ring = ring, .layout = ++agents->layouts};
        g_ptr_array_add(agents->processes, g_memdup2(&process, sizeof process));
        agents->count++;
    }
}

static guint32 intern_frame(HlAgents *agents, HlAgentProcess *process, guint32 parent, guint64 address)
{
    HlRecording *recording = agents->recording;
    guint64 hash = (address + ((guint64)parent << 20)) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    RecentFrame *recent = &agents->recent[hash >> (64 - RECENT_BITS)];
    if (recent->address == address && recent->parent == parent && recent->layout == process->layout)
        return recent->stack;
    guint32 location = hl_id_map_get(&process->locations, address);
    if (location == HL_NO_ID)
        location = hl_id_map_intern(&process->locations, address,
                                    hl_machine_locate(recording->machine, process->pid, address));
    *recent = (RecentFrame){address, parent, process->layout,
                            hl_profile_intern_stack(recording->profile, parent, location)};
    return recent->stack;
}

static guint32 intern_stack(HlAgents *agents, HlAgentProcess *process, const HlAgentEvent *event)
{
    HlRecording *recording = agents->recording;
    if (!process->stacks[event->walker])
        process->stacks[event->walker] = hl_array_new(guint32);
    GArray *stacks = process->stacks[event->walker];
    guint kept = MIN(event->kept, stacks->len);
    if (stacks->len < kept + event->word_count)
        g_array_set_size(stacks, kept + event->word_count);
    guint32 root = event->is_cut || kept + event->word_count == 0
                       ? hl_machine_truncated_root(recording->machine)
                       : HL_NO_ID;
    guint32 stack = kept ? *hl_at(stacks, guint32, kept - 1) : root;
    for (guint i = 0; i < event->word_count; i++)
        stack = *hl_at(stacks, guint32, kept + i) = intern_frame(agents, process, stack, agents->words[i]);
    recording->profile->run.samples++;
    return stack;
}

static void read_words(HlAgentProcess *process, void *words, guint count)
{
    const guint64 *ring = process->ring->words;
    guint64 tail = process->tail;
    for (guint i = 0; i < count; i++)
        memcpy((guint64 *)words + i, &ring[tail++ % HL_RING_WORDS], sizeof *ring);
    process->tail = tail;
}

static void read_event(HlAgents *agents, HlAgentProcess *process)
{
    HlRecording *recording = agents->recording;
    HlAgentEvent event;
    __builtin_prefetch(&process->ring->words[(process->tail + HL_WORDS_AHEAD) % HL_RING_WORDS]);
    read_words(process, &event, HL_EVENT_WORDS);
    if (process->tail + event.word_count > process->head || event.word_count > HL_AGENT_MAX_FRAMES ||
        event.walker >= HL_AGENT_WALKERS || event.kind > HL_AGENT_EXIT) {
        process->tail = process->head;
        agents->lost++;
        return;
    }
    read_words(process, agents->words, event.word_count);
    if (event.kind == HL_AGENT_MAPPING) {
        agents->words[event.word_count] = 0;
        hl_live_read_mapping(recording->machine, process->pid, (const char *)agents->words);
        hl_id_map_clear(&process->locations);
        process->layout = ++agents->layouts;
        return;
    }
    /* A program may have a clock of its own, such as libfaketime's. */
    guint64 latest = MAX(agents->time, recording->profile->run.duration);
    event.time = agents->time = CLAMP(event.time - recording->start, agents->time, latest);
    gboolean has_stack =
        event.kind == HL_AGENT_ALLOCATE || event.kind == HL_AGENT_RESIZE || event.kind == HL_AGENT_MAP_MEMORY;
    agents->listener->event(agents->data, process, &event,
                            has_stack ? intern_stack(agents, process, &event) : HL_NO_ID);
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
    agents->listener->end(agents->data, process);
    if (!process->was_replaced)
        hl_machine_forget(agents->recording->machine, process->pid);
    g_ptr_array_remove_index(agents->processes, index);
}

static guint64 next_time(const HlAgentProcess *process)
{
    return process->ring
        ->words[(process->tail + offsetof(HlAgentEvent, time) / sizeof(guint64)) % HL_RING_WORDS];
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

static void read_head(HlAgentProcess *process)
{
    guint64 head = process->ring->head;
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
    recording->profile->run.duration = hl_now() - recording->start;

    guint64 until;
    for (HlAgentProcess *process; (process = choose_process(agents, &until));) {
        guint64 end = MIN(process->head, process->tail + WORDS_PER_RELEASE);
        do
            read_event(agents, process);
        while (process->tail < end && next_time(process) <= until);
        process->ring->tail = process->tail;
    }
    return resident;
}

void hl_agents_finish(HlAgents *agents)
{
    hl_agents_drain(agents);
    while (agents->processes->len > 0)
        end_process(agents, 0);
    hl_preload_clear(&agents->preload);
    if (agents->lost)
        hl_warn(agents->recording->context->sink, "lost-events",
                "%s event%s could not be recorded, so the figures are off by as many\nthis happens when a "
                "signal handler allocates while another allocation is being recorded",
                hl_format_count((double)agents->lost).text, hl_plural(agents->lost));
}
