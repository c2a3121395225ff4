/* An agent sends only the frames that differ from its walker's last stack, so that stack is kept here, with
 * the profile's id for each of its depths. The addresses are what counts: ids are made again when they are
 * void.
 *
 * Millions of frames pass through here, so each is looked up in a small cache first. Its place there follows
 * from the addresses alone, so that the lookup of one frame need not wait for that of its caller. */
#include "record/agent/stacks.h"

#include "base/units.h"
#include "process/live.h"
#include "unwind/policy.h"

#define RECENT_BITS 14
#define SEARCH_INTERVAL (20 * HL_NS_PER_MS)

typedef struct {
    guint64 address;
    guint32 parent;
    guint32 epoch;
    guint32 stack;
} RecentFrame;

struct HlAgentStacks {
    HlRecording *recording;
    guint32 epochs;
    RecentFrame recent[1 << RECENT_BITS];
};

typedef struct {
    guint64 address;
    guint32 stack; /* from the root to this frame */
    guint32 hash;  /* of the addresses from the root to this frame */
} Frame;

/* Outermost frame first. */
typedef struct {
    Frame *frames;
    guint capacity;
    guint depth;
    guint interned; /* so many frames have a `stack` and a `hash` */
} LastStack;

struct HlProcessStacks {
    HlAgentStacks *shared;
    HlProfile *profile;
    guint32 pid;
    HlRange agent;
    guint32 epoch;       /* a new one, unique among all processes, voids the recent frames of this one */
    guint64 next_search; /* for mappings that the loader does not know */
    LastStack last[HL_AGENT_WALKERS];
};

HlAgentStacks *hl_agent_stacks_new(HlRecording *recording)
{
    HlAgentStacks *shared = g_new0(HlAgentStacks, 1);
    shared->recording = recording;
    return shared;
}

static void forget_recent_frames(HlProcessStacks *self)
{
    self->epoch = ++self->shared->epochs;
}

HlProcessStacks *hl_process_stacks_new(HlAgentStacks *shared, guint32 pid, HlRange agent)
{
    HlProcessStacks *self = g_new(HlProcessStacks, 1);
    *self = (HlProcessStacks){shared, shared->recording->profile, pid, agent};
    forget_recent_frames(self);
    return self;
}

void hl_process_stacks_free(HlProcessStacks *self)
{
    for (guint i = 0; i < HL_AGENT_WALKERS; i++)
        g_free(self->last[i].frames);
    g_free(self);
}

void hl_process_stacks_forget_ids(HlProcessStacks *self)
{
    for (guint i = 0; i < HL_AGENT_WALKERS; i++)
        self->last[i].interned = 0;
    forget_recent_frames(self);
}

static __attribute__((noinline)) guint32 intern_frame(HlProcessStacks *self, guint32 parent, guint64 address)
{
    if (hl_range_has(self->agent, address))
        return parent;
    guint32 location = hl_machine_locate(self->shared->recording->machine, self->pid, address);
    return hl_profile_intern_stack(self->profile, parent, location);
}

static inline Frame frame_called_from(HlProcessStacks *self, Frame caller, guint64 address)
{
    guint32 hash = (guint32)((address + caller.hash) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> 32);
    RecentFrame *recent = &self->shared->recent[hash >> (32 - RECENT_BITS)];
    if (recent->address != address || recent->parent != caller.stack || recent->epoch != self->epoch)
        *recent =
            (RecentFrame){address, caller.stack, self->epoch, intern_frame(self, caller.stack, address)};
    return (Frame){address, recent->stack, hash};
}

static inline LastStack *replace_frames(HlProcessStacks *self, HlAgentStack stack, const guint64 *addresses,
                                        guint count)
{
    LastStack *last = &self->last[stack.walker];
    guint kept = MIN(stack.kept, last->depth);
    /* One more, for a sample's leaf. */
    last->depth = MIN(kept + count, HL_MAX_FRAMES + 1);
    last->interned = MIN(last->interned, kept);
    if (last->depth > last->capacity) {
        last->capacity = 2 * last->depth;
        last->frames = g_renew(Frame, last->frames, last->capacity);
    }
    for (guint i = kept; i < last->depth; i++)
        last->frames[i].address = addresses[i - kept];
    return last;
}

void hl_process_stacks_extend(HlProcessStacks *self, HlAgentStack stack, const guint64 *addresses,
                              guint count)
{
    replace_frames(self, stack, addresses, count);
}

/* HL_NO_ID for a whole stack that has no frame of the program. */
static __attribute__((noinline)) guint32 intern_changed(HlProcessStacks *self, HlAgentStack stack,
                                                        const guint64 *addresses, guint count)
{
    LastStack *last = replace_frames(self, stack, addresses, count);
    Frame frame = {.stack = HL_NO_ID};
    if (last->interned > 0)
        frame = last->frames[last->interned - 1];
    else if (stack.is_truncated)
        frame.stack = hl_machine_truncated_root(self->shared->recording->machine);
    for (guint i = last->interned; i < last->depth; i++) {
        frame = frame_called_from(self, frame, last->frames[i].address);
        last->frames[i] = frame;
    }
    last->interned = last->depth;
    return frame.stack;
}

guint32 hl_process_stacks_intern(HlProcessStacks *self, HlAgentStack stack, const guint64 *addresses,
                                 guint count)
{
    const LastStack *last = &self->last[stack.walker];
    gboolean is_unchanged =
        count == 0 && last->depth > 0 && stack.kept == last->depth && last->interned == last->depth;
    guint32 id =
        is_unchanged ? last->frames[last->depth - 1].stack : intern_changed(self, stack, addresses, count);
    hl_run_count_sample(&self->profile->run, stack.is_truncated || id == HL_NO_ID);
    return id != HL_NO_ID ? id : hl_machine_truncated_root(self->shared->recording->machine);
}

void hl_process_stacks_map(HlProcessStacks *self, const guint64 *words, guint count)
{
    g_autofree char *line = g_strndup((const char *)words, count * sizeof *words);
    if (count > 0)
        hl_live_read_mapping(self->shared->recording->machine, self->pid, line);
    else
        hl_live_read_mappings(self->shared->recording->machine, self->pid, self->pid, NULL);
    forget_recent_frames(self);
}

/* The agent tells only of what the loader has mapped. And generated code may be another from one moment to
 * the next. */
void hl_process_stacks_follow_jit(HlProcessStacks *self, guint64 time, const guint64 *addresses, guint count)
{
    HlRecording *recording = self->shared->recording;
    for (guint i = 0; i < count && time >= self->next_search; i++) {
        if (hl_machine_is_mapped(recording->machine, self->pid, addresses[i]))
            continue;
        self->next_search = time + SEARCH_INTERVAL;
        hl_live_read_process(recording->machine, self->pid, NULL);
        forget_recent_frames(self);
    }
    if (hl_machine_set_time(recording->machine, self->pid, recording->start + time))
        forget_recent_frames(self);
}
