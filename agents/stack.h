/* Takes the stack of the calling thread. The build sets HL_WALKERS and HL_MOST_FRAMES for each agent. */
#pragma once

#include "ring.h"
#include "rows.h"

/* Holds a cache of rows and the last stack. Threads borrow walkers from a pool, so that nothing is left to
 * clean up when one ends. */
typedef struct HlWalker HlWalker;

/* The position of the function that called this one. Its base register is not known, but a frame that is
 * based on that is the loader's, whose callees save it. */
#define HL_CALLER                                                                             \
    ((HlPosition){(uint64_t)__builtin_return_address(0) - 1, (uint64_t)__builtin_dwarf_cfa(), \
                  *(const uint64_t *)__builtin_frame_address(0)})

bool hl_stack_set_up(void);

HlWalker *hl_walker_borrow(void);
void hl_walker_return(HlWalker *walker);
uint8_t hl_walker_number(const HlWalker *walker);

/* Writes `event` to the ring with the stack from `caller` outward. Call-frame rows are trusted there. */
void hl_walker_write(HlWalker *walker, HlAgentEvent event, HlPosition caller);

/* The same for code that a signal interrupted, where they may be wrong: only `leaf->stack` is read. */
void hl_walker_write_interrupted(HlWalker *walker, HlAgentEvent event, HlWalk *leaf);
