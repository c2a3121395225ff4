/* The agent's end of its connection to the recorder; protocol.h describes it. Nothing here allocates, keeps a
 * file open or is a point of cancellation. */
#pragma once

#include "record/agent/arena.h"
#include "record/agent/protocol.h"

typedef enum {
    HL_CONNECTION_UNCONNECTED,
    HL_CONNECTION_CONNECTING,
    HL_CONNECTION_OPEN,
    HL_CONNECTION_PAUSED, /* by hl_connection_pause_until_read */
    HL_CONNECTION_CLOSED,
} HlConnectionState;

/* Each process has its own: a forked child finds this zeroed, and connects when it first has an event. */
typedef struct {
    _Atomic HlConnectionState state;
    uint32_t generation; /* not 0 once it is open, and not that of any ancestor */
    HlArena *arena;
    long pid;
} HlConnection;

extern HlConnection *hl_connection;
extern HlAgentPlan hl_plan;

/* Once, before all else. Gets the plan, and gives false if no recorder wants this program. */
bool hl_connection_set_up(char *const *environment);

/* Sends `request`, with `fd` unless it is negative, and waits for an answer of `size` bytes. Sets
 * `*answer_fd` to the descriptor that came with it, or to -1. */
bool hl_connection_ask(HlAgentRequest request, int fd, void *answer, size_t size, int *answer_fd);

/* Connects, or waits for the thread that does. */
bool hl_connection_open(void);

/* Whether events are wanted. */
static inline bool hl_connection_is_open(void)
{
    return atomic_load_explicit(&hl_connection->state, memory_order_acquire) == HL_CONNECTION_OPEN ||
           hl_connection_open();
}

/* Whether this very process has connected. The child of a vfork sees its parent's connection. */
bool hl_connection_is_own(void);

void hl_connection_wake_recorder(void);

/* One nap of a wait for the recorder, with `naps` counting from 0. False if the recorder is gone. */
bool hl_connection_wait(unsigned naps);

/* Keeps all threads from sending until the recorder has read what has been sent. */
void hl_connection_pause_until_read(void);

void hl_connection_count_loss(void);

/* Ends the connection, and lets the recorder know that the rest of this process is missing. */
void hl_connection_stand_down(void);
