/* Walks the live stack, and sends what is new in it.
 *
 * Successive stacks mostly share their outer frames. When a walk reaches a frame of the last stack, it only
 * compares the words that the last walk read from there outward: if they are the same, so is the rest. */
#include "stack.h"

#include "modules.h"

#include <sys/single_threaded.h>

#define FIRST_PAGE 4096

typedef struct {
    uint64_t address;
    uint64_t sp;
    uint64_t fp;
    HlPlainRow row; /* zeros if it was not in the cache */
} FreshFrame;

typedef struct {
    uint64_t sp;
    uint64_t fp;
    uint32_t checks; /* how many vouch for the walk from here outward */
    bool needs_fp;   /* that walk depends on `fp` */
    bool is_reusable;
} Frame;

typedef struct {
    const uint64_t *slot;
    uint64_t value;
} Check;

/* The last stack, outermost frame first. */
struct HlWalker {
    _Alignas(64) atomic_bool is_borrowed;
    uint8_t number;
    bool was_cut;
    uint32_t generation;
    uint32_t depth;
    uint32_t sent; /* how many frames the collector holds */
    HlRows rows;
    Frame frames[HL_MOST_FRAMES];
    uint64_t addresses[HL_MOST_FRAMES + 1];
    Check checks[2 * HL_MOST_FRAMES];
    FreshFrame fresh[HL_MOST_FRAMES]; /* innermost first */
};

_Static_assert(HL_WALKERS <= HL_AGENT_WALKERS && HL_MOST_FRAMES < HL_AGENT_MAX_WORDS, "fits the protocol");

/* How a walk ended: with `count` fresh frames, beyond which lie `shared` frames of the last stack. */
typedef struct {
    uint32_t count;
    uint32_t shared;
    bool is_cut;
    bool is_certain;
} Walked;

static HlWalker *walkers;
static __thread unsigned usual_walker;

bool hl_stack_set_up(void)
{
    walkers = hl_map_process_memory(HL_WALKERS * sizeof *walkers);
    return walkers && hl_modules_set_up();
}

static __attribute__((noinline)) HlWalker *borrow_among_threads(void)
{
    for (unsigned tries = 1; atomic_exchange(&walkers[usual_walker].is_borrowed, true); tries++) {
        usual_walker = (usual_walker + 1) % HL_WALKERS;
        hl_back_off(tries);
    }
    walkers[usual_walker].number = (uint8_t)usual_walker;
    return &walkers[usual_walker];
}

HlWalker *hl_walker_borrow(void)
{
    return __libc_single_threaded ? walkers : borrow_among_threads();
}

void hl_walker_return(HlWalker *walker)
{
    atomic_store_explicit(&walker->is_borrowed, false, memory_order_release);
}

uint8_t hl_walker_number(const HlWalker *walker)
{
    return walker->number;
}

/* 0 if the first `count` checks hold; else one more than the innermost that fails. In that order, each slot
 * is one that a walk would read too. */
static inline uint32_t find_change(const HlWalker *walker, uint32_t count)
{
#pragma GCC unroll 4
    for (; count > 0; count--)
        if (*walker->checks[count - 1].slot != walker->checks[count - 1].value)
            break;
    return count;
}

static inline Walked walk_frames(HlWalker *walker, HlPosition position)
{
    uint32_t candidates = walker->depth;
    for (uint32_t count = 0; count < HL_MOST_FRAMES; count++) {
        while (candidates > 0 && walker->frames[candidates - 1].sp < position.sp)
            candidates--;
        if (candidates > 0 && walker->addresses[candidates - 1] == position.address) {
            const Frame *old = &walker->frames[candidates - 1];
            if (old->sp == position.sp && old->is_reusable && (!old->needs_fp || old->fp == position.fp) &&
                count + candidates <= HL_MOST_FRAMES) {
                uint32_t change = find_change(walker, old->checks);
                if (change == 0)
                    return (Walked){count, candidates, walker->was_cut};
                while (candidates > 0 && walker->frames[candidates - 1].checks >= change)
                    candidates--;
            }
        }
        const HlPlainRow *row = hl_rows_find(&walker->rows, position.address);
        walker->fresh[count] =
            (FreshFrame){position.address, position.sp, position.fp, row ? *row : (HlPlainRow){0}};
        bool is_certain = false;
        HlStep step;
        if (row) {
            step = hl_rows_apply(&walker->rows, row, &position);
        } else {
            /* A copy, so that `position` can stay in registers. */
            HlPosition moved = position;
            step = hl_rows_step(&walker->rows, &moved, &is_certain);
            position = moved;
        }
        if (step != HL_STEP_CALLER)
            return (Walked){count + 1, 0, step != HL_STEP_END, is_certain};
    }
    return (Walked){HL_MOST_FRAMES, 0, true};
}

/* Makes the fresh frames part of the last stack, and gives how many outer addresses stay as they were. */
static inline uint32_t keep_frames(HlWalker *walker, Walked walked)
{
    uint32_t index = walked.shared;
    uint32_t same = index;
    Frame frame = index ? walker->frames[index - 1] : (Frame){.is_reusable = walked.is_certain};
    for (const FreshFrame *fresh = walker->fresh + walked.count; fresh-- > walker->fresh; index++) {
        same += same == index && index < walker->depth && walker->addresses[index] == fresh->address;
        if (index > 0 && (frame.is_reusable &= fresh->row.ra_word != 0)) {
            const uint64_t *cfa = (const uint64_t *)frame.sp;
            if (frame.needs_fp && fresh->row.fp_word) {
                walker->checks[frame.checks++] = (Check){cfa + fresh->row.fp_word, frame.fp};
                frame.needs_fp = false;
            }
            walker->checks[frame.checks++] = (Check){cfa + fresh->row.ra_word, cfa[fresh->row.ra_word]};
            frame.needs_fp |= fresh->row.is_from_fp;
        }
        frame.sp = fresh->sp;
        frame.fp = fresh->fp;
        walker->frames[index] = frame;
        walker->addresses[index] = fresh->address;
    }
    walker->depth = index;
    return same;
}

static __attribute__((noinline)) void reset(HlWalker *walker, uint32_t generation)
{
    if (walker->generation)
        memset(walker->rows.sets, 0, sizeof walker->rows.sets);
    walker->rows.stack = hl_cursor((const void *)FIRST_PAGE, PTRDIFF_MAX);
    walker->rows.code_mask = hl_arch_host()->registers->code_mask;
    walker->generation = generation;
    walker->depth = walker->sent = 0;
}

static inline void check_modules(HlWalker *walker)
{
    uint32_t generation = hl_modules_generation() + 1;
    if (walker->generation != generation)
        reset(walker, generation);
}

/* Gives how many outer frames the collector already holds. */
static __attribute__((noinline)) uint32_t take_stack(HlWalker *walker, uint64_t address, uint64_t sp,
                                                     uint64_t fp, uint64_t base)
{
    Walked walked = walk_frames(walker, (HlPosition){address, sp, fp, base});
    uint32_t same = keep_frames(walker, walked);
    if (walked.is_cut != walker->was_cut)
        same = 0;
    walker->was_cut = walked.is_cut;
    return same < walker->sent ? same : walker->sent;
}

static inline __attribute__((always_inline)) void send(HlWalker *walker, HlAgentEvent event, uint32_t kept,
                                                       uint32_t depth)
{
    kept = kept < depth ? kept : depth;
    event.walker = walker->number;
    event.is_cut = walker->was_cut;
    event.kept = (uint16_t)kept;
    event.word_count = (uint16_t)(depth - kept);
    walker->sent = hl_ring_write(event, walker->addresses + kept) ? depth : 0;
}

inline __attribute__((always_inline)) void hl_walker_write(HlWalker *walker, HlAgentEvent event,
                                                           HlPosition caller)
{
    check_modules(walker);
    uint32_t kept = take_stack(walker, caller.address, caller.sp, caller.fp, caller.base);
    uint32_t depth = walker->depth;
    while (depth > 1 && hl_modules_is_agent(walker->addresses[depth - 1]))
        depth--;
    send(walker, event, kept, depth);
}

void hl_walker_write_interrupted(HlWalker *walker, HlAgentEvent event, HlWalk *leaf)
{
    check_modules(walker);
    walker->rows.stack = leaf->stack;
    walker->rows.may_guess = true;
    uint64_t address = hl_walk_address(leaf);
    HlPosition caller;
    HlStep step = hl_rows_step_from(&walker->rows, leaf, &caller);
    uint32_t kept = 0;
    if (step == HL_STEP_CALLER) {
        kept = take_stack(walker, caller.address, caller.sp, caller.fp, caller.base);
    } else {
        walker->depth = 0;
        walker->was_cut = step != HL_STEP_END;
    }
    walker->addresses[walker->depth] = address;
    send(walker, event, kept, walker->depth + 1);
}
