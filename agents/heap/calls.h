/* Records one call of an allocator. A block is told of after it is allocated and before it is freed, so each
 * address's events have their true order. Of calls that are nested, only the outermost is recorded. */
#pragma once

#include "heap/heap.h"
#include "heap/place.h"
#include "heap/sampling.h"
#include "modules.h"
#include "walkers.h"

/* What takes the caller's position must be part of the function that the program called. */
#define HL_IN_ENTRY static inline __attribute__((always_inline))

typedef uint32_t HlPlace; /* see place.h */

extern __thread volatile HlPlace hl_place;

typedef struct {
    atomic_bool is_set_up;
    bool has_recorder;
    bool fills;
    /* Blocks are sampled, and no allocator calls another. So a call that is not chosen need not be entered.
     */
    bool has_shortcut;
} HlHeapAgent;

extern HlHeapAgent hl_heap_agent;

/* What the thread's current wrapper has done. */
typedef struct {
    const void *freed; /* the block that it was given, whose free has been sent */
    void *largest;     /* of the blocks that it has allocated */
    size_t size;
} HlWrapped;

extern __thread HlWrapped hl_wrapped;

void hl_set_up(void);
void hl_notice_free_by_loader(const void *block);

/* Gives the place to go back to. */
static inline HlPlace hl_enter(void)
{
    if (!hl_heap_agent.is_set_up)
        hl_set_up();
    HlPlace outer = hl_place;
    if (outer == HL_IN_AGENT && hl_heap_agent.has_recorder)
        hl_connection_count_loss();
    hl_place = HL_IN_ALLOCATOR;
    return outer;
}

/* If this is true, the thread may write events. */
static inline bool hl_records(HlPlace outer)
{
    if (outer != HL_IN_PROGRAM || !hl_heap_agent.has_recorder)
        return false;
    hl_place = HL_IN_AGENT;
    return hl_connection_is_open();
}

HL_IN_ENTRY void hl_write_with_stack(HlAgentEventKind kind, const void *payload, HlPosition caller)
{
    HlPooledWalker *walker = hl_walker_borrow();
    hl_walker_send(walker, hl_walk_from_call(&walker->walker, caller), kind, payload);
    hl_walker_return(walker);
}

/* Whether an allocation is to be sent. If so, the thread may write events. */
static inline bool hl_takes_allocation(HlPlace outer, void *block, size_t size)
{
    if (outer == HL_IN_WRAPPER && block && size >= hl_wrapped.size) {
        hl_wrapped.largest = block;
        hl_wrapped.size = size;
    }
    if (!block || !hl_records(outer))
        return false;
    if (!hl_plan.sample_period)
        return true;
    if (!hl_sampling_chooses(size))
        return false;
    hl_sampling_remember(block);
    return true;
}

/* Likewise for a free. A wrapper that puts a header before its blocks frees another address than it is given.
 */
static inline bool hl_takes_free(HlPlace outer, const void *block, uint64_t caller)
{
    bool is_unwrapped = outer == HL_IN_WRAPPER && block != hl_wrapped.freed;
    if (!block || !hl_records(is_unwrapped ? HL_IN_PROGRAM : outer))
        return false;
    if (hl_is_in_loader(caller))
        hl_notice_free_by_loader(block);
    return !hl_plan.sample_period || hl_sampling_forget(block);
}

/* Whether a resize is sent as one event. If not, it is a free and then an allocation. */
static inline bool hl_takes_resize(HlPlace outer, const void *old, size_t size)
{
    return old && size > 0 && !hl_plan.sample_period && hl_records(outer);
}

/* The walker that this gives pairs the two events of a resize. */
static inline HlPooledWalker *hl_begin_resize(HlResizeEvent *event, const void *old)
{
    HlPooledWalker *walker = hl_walker_borrow();
    event->begin = (HlBeginResizeEvent){(uint64_t)old, walker->number};
    if (hl_is_threaded())
        hl_write_plain_event(HL_AGENT_BEGIN_RESIZE, &event->begin);
    return walker;
}

HL_IN_ENTRY void hl_end_resize(HlPooledWalker *walker, const HlResizeEvent *event, HlPosition caller)
{
    hl_walker_send(walker, hl_walk_from_call(&walker->walker, caller), HL_AGENT_RESIZE, event);
    hl_walker_return(walker);
}
