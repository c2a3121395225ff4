/* Turns the addresses that an agent sends into the profile's stacks. `words` are those after the event. */
#pragma once

#include "record/agent/agents.h"

typedef struct HlAgentStacks HlAgentStacks;

/* Free it with g_free. */
HlAgentStacks *hl_agent_stacks_new(HlRecording *recording);

/* For a new process, and for one whose addresses may mean something else from now on. */
void hl_agent_stacks_forget(HlAgentStacks *self, HlAgentProcess *process);

void hl_agent_stacks_map(HlAgentStacks *self, HlAgentProcess *process, const guint64 *words, guint count);
void hl_agent_stacks_follow_jit(HlAgentStacks *self, HlAgentProcess *process, const HlAgentEvent *event,
                                const guint64 *words);
guint32 hl_agent_stacks_intern(HlAgentStacks *self, HlAgentProcess *process, const HlAgentEvent *event,
                               const guint64 *words);
