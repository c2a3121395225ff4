/* The recorder's side of an agent: has it preloaded, and hands the events of all processes to a listener, in
 * order and with their stacks interned. The heap collector and the timer sampler are such listeners. */
#pragma once

#include "record/agent/clock.h"
#include "record/agent/events.h"
#include "record/agent/run.h"
#include "record/agent/socket.h"
#include "record/recorder.h"

/* One process, from its start or exec to its end or next exec. */
typedef struct {
    guint32 pid;
    gboolean has_ended;
    gboolean was_replaced; /* by exec */
    gpointer data;         /* the listener's */
} HlAgentProcess;

/* An event, as a listener gets it. */
typedef struct {
    HlAgentEventKind kind;
    guint32 thread;
    guint64 time;  /* the profile's */
    guint32 stack; /* or HL_NO_ID */
    HlAgentPayload payload;
} HlAgentReport;

#define HL_REPORTS_AT_ONCE 64

typedef struct {
    const char *library;
    /* In order of time, and at most HL_REPORTS_AT_ONCE. */
    void (*take)(gpointer data, HlAgentProcess *process, const HlAgentReport *reports, guint count);
    /* After a process's last event; may be NULL. */
    void (*end)(gpointer data, HlAgentProcess *process);
    gboolean follows_jits; /* which costs too much for each of millions of events */
    /* In place of `take`, for events that have no stack: each as it was sent, with its time in ticks. */
    void (*take_raw)(gpointer data, HlAgentProcess *process, HlEventRun *run);
    HlPlanProbes *plan_probes;    /* may be NULL */
    gboolean wants_resident_size; /* see hl_agents_drain */
} HlAgentListener;

typedef struct HlAgents HlAgents;

/* Adds the listener's library to `*environment`. Of `plan`, only what is particular to that agent is set. */
HlAgents *hl_agents_new(const HlAgentListener *listener, gpointer data, HlAgentPlan plan, GStrv *environment,
                        HlRecording *recording, GError **error);
void hl_agents_free(HlAgents *agents);

/* Hands over what has arrived. If the listener wants it, this gives the resident bytes of the processes, the
 * subject always among them. */
guint64 hl_agents_drain(HlAgents *agents);

/* After the profile's stacks were emptied, for a new window. */
void hl_agents_forget_stacks(HlAgents *agents);

/* Hands over the rest, ends all processes, and warns of those that were not seen. A process that still runs
 * is ended without `has_ended`. */
void hl_agents_finish(HlAgents *agents);

/* In place of that: first goes on for a moment while any process has an agent, also one that has sent nothing
 * yet. If one still does, this warns, and `consequence` says what it means for the figures. */
void hl_agents_finish_with_children(HlAgents *agents, const char *consequence);

/* The ids (guint32) of the running processes that have the agent. A forked child is among them although it
 * has sent no arena yet. This searches /proc, so ask only once the program has ended. */
GArray *hl_agents_find_running(const HlAgents *agents);

const HlAgentClock *hl_agents_clock(const HlAgents *agents);

/* How many events were lost since this was last asked. */
guint64 hl_agents_take_lost(HlAgents *agents);

/* How many processes have sent their arenas. */
guint hl_agents_count(const HlAgents *agents);
