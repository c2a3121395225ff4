/* The collector's end: has an agent preloaded, and reads the rings of the processes that call. */
#pragma once

#include "record/agent/protocol.h"
#include "record/recorder.h"

/* One process, from its start or exec to its end or next exec. */
typedef struct {
    guint32 pid;
    gboolean has_ended;
    gboolean was_replaced; /* by exec */
    gpointer data;         /* the listener's */

    HlAgentRing *ring;
    guint64 tail;
    guint64 head;
    guint32 layout;                   /* of its mappings; unique among all processes */
    guint64 next_search;              /* for mappings that the loader does not know */
    HlIdMap locations;                /* by address */
    GArray *stacks[HL_AGENT_WALKERS]; /* guint32: the last stack at each depth */
} HlAgentProcess;

/* An event's time is the profile's. */
typedef struct {
    HlAgentEvent event;
    guint32 stack; /* or HL_NO_ID */
} HlAgentReport;

typedef struct {
    /* In order of time, a few at once. */
    void (*take)(gpointer data, HlAgentProcess *process, const HlAgentReport *reports, guint count);
    /* After a process's last event; may be NULL. */
    void (*end)(gpointer data, HlAgentProcess *process);
    gboolean follows_jits; /* which costs too much for each of millions of events */
} HlAgentListener;

typedef struct HlAgents HlAgents;

/* Finds the library `name` beside the executable or where it is installed, and adds it to `*environment`. */
HlAgents *hl_agents_new(const char *name, GStrv *environment, HlRecording *recording,
                        const HlAgentListener *listener, gpointer data, GError **error);
void hl_agents_free(HlAgents *agents);

/* Hands over what has arrived. Gives the resident bytes of the processes, the subject always among them. */
guint64 hl_agents_drain(HlAgents *agents);

/* Hands over the rest, and ends all processes; those that still run, without `has_ended`. Gives the
 * number of events that were lost. */
guint64 hl_agents_finish(HlAgents *agents);

/* How many processes have called. */
guint hl_agents_count(const HlAgents *agents);
