/* The agent's end of the ring. Nothing here allocates, keeps a file open or is a point of cancellation. */
#pragma once

#include "record/agent/protocol.h"

#include <stdbool.h>
#include <stddef.h>

/* Zeroed memory that a forked child finds zeroed again, however it was forked. NULL if there is none. */
void *hl_map_process_memory(size_t size);

/* Once, before all else. False if no collector started this program. A full ring either `waits` for the
 * collector, or counts the event as lost. */
bool hl_ring_set_up(bool waits);

/* Whether events are wanted. Connects, in a process that has not yet. */
bool hl_ring_is_open(void);

/* Adds the time. False if the event was lost. */
bool hl_ring_write(HlAgentEvent event, const uint64_t *words);

/* If it `waits`, no thread writes again before the collector has read this. Does nothing in a process that
 * has not connected. */
void hl_ring_write_exit(bool waits);

void hl_ring_count_loss(void);

/* Between tries for what another thread holds for a moment: spins, then yields, then sleeps. */
void hl_back_off(unsigned tries);
