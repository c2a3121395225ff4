/* The process's pool of stack walkers, and sending their stacks.
 *
 * A walker is too large for each thread to have one, so a thread borrows one for an event. It comes back to
 * the same one while it can, as that has its rows and its last stack. */
#pragma once

#include "stack.h"
#include "writer.h"

typedef struct {
    _Alignas(64) atomic_bool is_borrowed;
    uint16_t number;
    uint32_t sent; /* how many outer frames of the last stack the recorder holds */
    HlWalker walker;
} HlPooledWalker;

/* The connection must be open. */
bool hl_walkers_set_up(void);

HlPooledWalker *hl_walker_borrow(void);
void hl_walker_return(HlPooledWalker *walker);

/* Sends the frames from `header->kept` on until the rest fits one event. False if any were lost. */
bool hl_walker_send_outer_frames(HlAgentStack *header, const uint64_t *addresses, uint32_t depth);

/* Writes an event with the stack that `walker` has just given. Only what the recorder lacks is sent. */
static inline __attribute__((always_inline)) void hl_walker_send(HlPooledWalker *walker, HlLiveStack stack,
                                                                 HlAgentEventKind kind, const void *payload)
{
    HlAgentStack header = {walker->number, stack.is_truncated, stack.unchanged};
    if (header.kept > walker->sent)
        header.kept = walker->sent;
    if (stack.depth - header.kept > HL_MAX_TAIL_WORDS) {
        /* A copy, so that `header` can stay in a register. */
        HlAgentStack advanced = header;
        bool is_sent = hl_walker_send_outer_frames(&advanced, stack.addresses, stack.depth);
        header.kept = walker->sent = advanced.kept;
        if (!is_sent)
            return;
    }
    bool is_sent =
        hl_write_event(kind, payload, header, stack.addresses + header.kept, stack.depth - header.kept);
    walker->sent = is_sent ? stack.depth : header.kept;
}
