/* Millions of events pass through here, so a frame is looked up in a small cache first. */
#include "record/agent/stacks.h"

#include "base/units.h"
#include "process/live.h"

#define RECENT_BITS 12
#define SEARCH_INTERVAL (20 * HL_NS_PER_MS)

typedef struct {
    guint64 address;
    guint32 parent;
    guint32 layout;
    guint32 stack;
} RecentFrame;

struct HlAgentStacks {
    HlRecording *recording;
    guint32 layouts;
    RecentFrame recent[1 << RECENT_BITS];
};

HlAgentStacks *hl_agent_stacks_new(HlRecording *recording)
{
    HlAgentStacks *self = g_new0(HlAgentStacks, 1);
    self->recording = recording;
    return self;
}

static guint32 intern_frame(HlAgentStacks *self, HlAgentProcess *process, guint32 parent, guint64 address)
{
    HlRecording *recording = self->recording;
    guint64 hash = (address + ((guint64)parent << 20)) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    RecentFrame *recent = &self->recent[hash >> (64 - RECENT_BITS)];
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

guint32 hl_agent_stacks_intern(HlAgentStacks *self, HlAgentProcess *process, const HlAgentEvent *event,
                               const guint64 *words)
{
    HlRecording *recording = self->recording;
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
        stack = *hl_at(stacks, guint32, kept + i) = intern_frame(self, process, stack, words[i]);
    recording->profile->run.samples++;
    return stack;
}

void hl_agent_stacks_forget(HlAgentStacks *self, HlAgentProcess *process)
{
    hl_id_map_clear(&process->locations);
    process->layout = ++self->layouts;
}

void hl_agent_stacks_map(HlAgentStacks *self, HlAgentProcess *process, const guint64 *words, guint count)
{
    g_autofree char *line = g_strndup((const char *)words, count * sizeof *words);
    hl_live_read_mapping(self->recording->machine, process->pid, line);
    hl_agent_stacks_forget(self, process);
}

/* The agent tells only of what the loader has mapped. And generated code may be another from one moment to
 * the next. */
void hl_agent_stacks_follow_jit(HlAgentStacks *self, HlAgentProcess *process, const HlAgentEvent *event,
                                const guint64 *words)
{
    HlMachine *machine = self->recording->machine;
    for (guint i = 0; i < event->word_count && event->time >= process->next_search; i++) {
        if (hl_machine_is_mapped(machine, process->pid, words[i]))
            continue;
        process->next_search = event->time + SEARCH_INTERVAL;
        hl_live_read_process(machine, process->pid, NULL);
        hl_agent_stacks_forget(self, process);
    }
    if (hl_machine_set_time(machine, process->pid, self->recording->start + event->time))
        hl_agent_stacks_forget(self, process);
}
