/* The agent's end of the ring. Nothing here allocates, keeps a file open or is a point of cancellation. */
#pragma once

#include "record/agent/protocol.h"

#include <stdbool.h>
#include <stddef.h>

/* Zeroed memory that a forked child finds zeroed again, however it was forked. NULL if there is none. */
void *hl_map_process_memory(size_t size);

/* Once, before all else. False if no collector started this program. */
bool hl_ring_set_up(void);

/* Whether events are wanted. Connects, in a process that has not yet. */
bool hl_ring_is_open(void);

/* Sets the event's time, and waits for room. False if the event was lost. */
bool hl_ring_write(HlAgentEvent *event, const uint64_t *words);

/* If it `waits`, no thread writes again before the collector has read this. Does nothing in a process that
 * has not connected. */
void hl_ring_write_exit(bool waits);

void hl_ring_count_loss(void);
