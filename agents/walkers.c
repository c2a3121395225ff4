/* Walkers are mapped when threads first contend for them. A forked child keeps the mappings, zeroed. */
#include "walkers.h"

#include "modules.h"

static HlPooledWalker *_Atomic pool[HL_AGENT_WALKERS];
static __thread unsigned usual_walker;

bool hl_walkers_set_up(void)
{
    pool[0] = hl_map_process_memory(sizeof(HlPooledWalker));
    return pool[0] && hl_modules_set_up();
}

/* NULL if it cannot be mapped. */
static __attribute__((noinline)) HlPooledWalker *map_walker(unsigned number)
{
    HlPooledWalker *walker = hl_map_process_memory(sizeof *walker);
    HlPooledWalker *other = NULL;
    if (!walker || atomic_compare_exchange_strong(&pool[number], &other, walker))
        return walker;
    hl_unmap_memory(walker, sizeof *walker);
    return other;
}

static __attribute__((noinline)) HlPooledWalker *borrow_among_threads(void)
{
    for (unsigned tries = 1;; tries++) {
        HlPooledWalker *walker = pool[usual_walker];
        if (!walker)
            walker = map_walker(usual_walker);
        if (walker && !atomic_exchange(&walker->is_borrowed, true)) {
            walker->number = (uint16_t)usual_walker;
            return walker;
        }
        usual_walker = (usual_walker + 1) % HL_AGENT_WALKERS;
        hl_back_off(tries);
    }
}

HlPooledWalker *hl_walker_borrow(void)
{
    return hl_is_threaded() ? borrow_among_threads() : pool[0];
}

void hl_walker_return(HlPooledWalker *walker)
{
    atomic_store_explicit(&walker->is_borrowed, false, memory_order_release);
}

__attribute__((noinline)) bool hl_walker_send_outer_frames(HlAgentStack *header, const uint64_t *addresses,
                                                           uint32_t depth)
{
    for (; depth - header->kept > HL_MAX_TAIL_WORDS; header->kept += HL_MAX_TAIL_WORDS)
        if (!hl_write_event(HL_AGENT_FRAMES, NULL, *header, addresses + header->kept, HL_MAX_TAIL_WORDS))
            return false;
    return true;
}
