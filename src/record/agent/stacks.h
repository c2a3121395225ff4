/* Turns the addresses that an agent sends into the profile's stacks. */
#pragma once

#include "record/agent/events.h"
#include "record/recorder.h"

/* What all processes of a recording share. */
typedef struct HlAgentStacks HlAgentStacks;

/* One process's addresses, and the last stack of each of its walkers. */
typedef struct HlProcessStacks HlProcessStacks;

/* Free it with g_free. */
HlAgentStacks *hl_agent_stacks_new(HlRecording *recording);

/* Frames in `agent`, the agent's own code, are left out. */
HlProcessStacks *hl_process_stacks_new(HlAgentStacks *shared, guint32 pid, HlRange agent);
void hl_process_stacks_free(HlProcessStacks *self);

/* After the profile's stacks were emptied, for a new window. */
void hl_process_stacks_forget_ids(HlProcessStacks *self);

/* `words` is the tail of an HL_AGENT_MAPPING. */
void hl_process_stacks_map(HlProcessStacks *self, const guint64 *words, guint count);

/* Brings the process's generated code up to `time`, before the stack with these new `addresses` is interned.
 */
void hl_process_stacks_follow_jit(HlProcessStacks *self, guint64 time, const guint64 *addresses, guint count);

/* Takes the outer part of a stack, whose rest is still to come. `stack.walker` must be in range, also below.
 */
void hl_process_stacks_extend(HlProcessStacks *self, HlAgentStack stack, const guint64 *addresses,
                              guint count);

/* Gives the id of the whole stack, and counts it as a sample of the run. */
guint32 hl_process_stacks_intern(HlProcessStacks *self, HlAgentStack stack, const guint64 *addresses,
                                 guint count);
