/* Takes the stack of the calling thread. */
#pragma once

#include "ring.h"
#include "unwind/walk.h"

/* Holds a cache of rows and the last stack. Threads borrow walkers from a pool, so that nothing is left to
 * clean up when one ends. */
typedef struct HlWalker HlWalker;

bool hl_stack_set_up(void);

HlWalker *hl_walker_borrow(void);
void hl_walker_return(HlWalker *walker);
uint8_t hl_walker_number(const HlWalker *walker);

/* Writes `event` to the ring with the stack from the agent's caller outward. */
void hl_walker_write(HlWalker *walker, HlAgentEvent *event);
