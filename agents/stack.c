/* Walks the live stack with the shared unwinder.
 *
 * Successive stacks mostly share their outer frames. When a walk reaches a frame of the last stack, it only
 * compares the words that the last walk read from there outward: if they are the same, so is the rest. */
#include "stack.h"

#include "modules.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define ROW_BITS 12
#define FIRST_PAGE 4096

typedef struct {
    uint64_t address;
    bool is_found;
    bool is_plain; /* it needs no more than sp, fp and two words of the stack */
    HlUnwindRow row;
} CachedRow;

typedef struct {
    uint64_t address;
    uint64_t sp;
    uint64_t fp;
    const uint64_t *ra_slot;
    const uint64_t *fp_slot; /* where the caller's fp is saved, if the walk depends on that */
    bool needs_fp;           /* the walk from here outward depends on `fp` */
    bool is_reusable;
} Frame;

struct HlWalker {
    _Alignas(64) atomic_bool is_borrowed;
    bool was_cut;
    uint32_t generation;
    uint32_t depth;
    uint32_t sent; /* how many of `last` the collector holds */
    CachedRow rows[1 << ROW_BITS];
    Frame last[HL_AGENT_MAX_FRAMES];  /* outermost first */
    Frame fresh[HL_AGENT_MAX_FRAMES]; /* innermost first */
    uint64_t words[HL_AGENT_MAX_FRAMES];
};

static HlWalker *walkers;
static const HlFrameRegisters *registers;
static __thread unsigned usual_walker;

bool hl_stack_set_up(void)
{
    registers = hl_arch_host()->registers;
    walkers = hl_map_process_memory(HL_AGENT_WALKERS * sizeof *walkers);
    return walkers && hl_modules_set_up();
}

HlWalker *hl_walker_borrow(void)
{
    for (unsigned tries = 1; atomic_exchange(&walkers[usual_walker].is_borrowed, true); tries++) {
        usual_walker = (usual_walker + 1) % HL_AGENT_WALKERS;
        if (tries % HL_AGENT_WALKERS == 0)
            syscall(SYS_nanosleep, &(struct timespec){0, 100000}, NULL);
    }
    return &walkers[usual_walker];
}

void hl_walker_return(HlWalker *walker)
{
    atomic_store_explicit(&walker->is_borrowed, false, memory_order_release);
}

uint8_t hl_walker_number(const HlWalker *walker)
{
    return (uint8_t)(walker - walkers);
}

static bool is_plain(const HlUnwindRow *row)
{
    return row->ra.kind == HL_RULE_UNDEFINED ||
           (!row->is_signal_frame && row->cfa.kind == HL_RULE_REGISTER_PLUS &&
            (row->cfa.reg == registers->sp || row->cfa.reg == registers->fp) &&
            row->ra.kind == HL_RULE_AT_CFA &&
            (row->fp.kind == HL_RULE_SAME || row->fp.kind == HL_RULE_AT_CFA));
}

/* Only plain rows are served from the cache: the others may need `cfi` for their expressions. */
static const CachedRow *find_row(HlWalker *walker, uint64_t address, HlCfi *cfi)
{
    CachedRow *cached = &walker->rows[address * 0x9e3779b97f4a7c15 >> (64 - ROW_BITS)];
    if (cached->address != address || !cached->is_plain) {
        cached->address = address;
        cached->is_found = hl_modules_find_row(address, cfi, &cached->row);
        cached->is_plain =
            cached->is_found && is_plain(&cached->row) && cached->row.base.kind <= HL_RULE_AT_CFA;
    }
    return cached;
}

/* 0 if the stack is still as it was from `last[index]` outward; else the frame whose caller is another. */
static uint32_t find_change(const HlWalker *walker, uint32_t index)
{
    for (const Frame *frame = &walker->last[index]; index > 0; index--, frame--)
        if ((*frame->ra_slot & registers->code_mask) != frame[-1].address + 1 ||
            (frame->fp_slot && *frame->fp_slot != frame[-1].fp))
            break;
    return index;
}

/* Fills `fresh`, and gives its length. `*shared` frames of the last stack lie beyond those. */
static uint32_t walk_frames(HlWalker *walker, HlWalk *walk, uint32_t *shared, bool *is_cut)
{
    HlCfi cfi;
    uint32_t candidates = walker->depth;
    uint32_t count = 0;
    HlStep step = HL_STEP_CALLER;
    for (; step == HL_STEP_CALLER && count < HL_AGENT_MAX_FRAMES; count++) {
        Frame *frame = &walker->fresh[count];
        *frame = (Frame){hl_walk_address(walk), walk->values[registers->sp], walk->values[registers->fp]};
        while (candidates > 0 && walker->last[candidates - 1].sp < frame->sp)
            candidates--;
        const Frame *old = candidates > 0 ? &walker->last[candidates - 1] : NULL;
        if (old && old->sp == frame->sp && old->address == frame->address && old->is_reusable &&
            (!old->needs_fp || old->fp == frame->fp) && count + candidates <= HL_AGENT_MAX_FRAMES) {
            uint32_t change = find_change(walker, candidates - 1);
            if (change == 0) {
                *shared = candidates;
                *is_cut = walker->was_cut;
                return count;
            }
            candidates = change;
        }
        const CachedRow *cached = find_row(walker, frame->address, &cfi);
        const HlUnwindRow *row = &cached->row;
        step = cached->is_found ? hl_walk_step(walk, row) : HL_STEP_LOST;
        if (step != HL_STEP_CALLER) {
            frame->is_reusable = !cached->is_found || row->ra.kind == HL_RULE_UNDEFINED;
        } else if (cached->is_plain) {
            uint64_t cfa = walk->values[registers->sp];
            frame->ra_slot = (const uint64_t *)(cfa + (uint64_t)row->ra.offset);
            if (row->fp.kind == HL_RULE_AT_CFA)
                frame->fp_slot = (const uint64_t *)(cfa + (uint64_t)row->fp.offset);
            frame->needs_fp = row->cfa.reg == registers->fp;
            frame->is_reusable = true;
        }
    }
    *is_cut = step != HL_STEP_END;
    walker->fresh[count - 1].is_reusable &= step != HL_STEP_CALLER;
    return count;
}

/* Makes the fresh frames part of the last stack, and gives how many outer addresses stay as they were. */
static uint32_t keep_frames(HlWalker *walker, uint32_t shared, uint32_t count)
{
    uint32_t same = shared;
    for (uint32_t index = shared; count-- > 0; index++) {
        Frame *frame = &walker->last[index];
        same += same == index && index < walker->depth && frame->address == walker->fresh[count].address;
        *frame = walker->fresh[count];
        if (index == 0)
            continue;
        frame->is_reusable &= frame[-1].is_reusable;
        if (!frame[-1].needs_fp)
            frame->fp_slot = NULL;
        else if (!frame->fp_slot)
            frame->needs_fp = true;
    }
    return same;
}

static inline __attribute__((always_inline)) void start_here(HlWalk *walk)
{
    uint64_t values[4] = {0};
#if defined(__x86_64__)
    __asm__ volatile(
        "mov %%rbp, 16(%0); mov %%rbx, 24(%0); mov %%rsp, 8(%0); lea 0(%%rip), %%rax; mov %%rax, (%0)"
        :
        : "r"(values)
        : "rax", "memory");
#elif defined(__aarch64__)
    __asm__ volatile("stp x29, x19, [%0, 16]; mov x10, sp; adr x9, .; stp x9, x10, [%0]"
                     :
                     : "r"(values)
                     : "x9", "x10", "memory");
#endif
    walk->registers = registers;
    walk->known = 0;
    walk->is_interrupted = false;
    walk->stack = hl_cursor((const void *)FIRST_PAGE, PTRDIFF_MAX);
    walk->stack_address = FIRST_PAGE;
    hl_walk_set(walk, registers->pc, values[0]);
    hl_walk_set(walk, registers->sp, values[1]);
    hl_walk_set(walk, registers->fp, values[2]);
    hl_walk_set(walk, registers->base, values[3]);
}

void hl_walker_write(HlWalker *walker, HlAgentEvent *event)
{
    uint32_t generation = hl_modules_generation();
    if (walker->generation != generation) {
        memset(walker->rows, 0, sizeof walker->rows);
        walker->generation = generation;
        walker->depth = walker->sent = 0;
    }
    HlWalk walk;
    start_here(&walk);
    uint32_t shared = 0;
    bool is_cut = false;
    uint32_t count = walk_frames(walker, &walk, &shared, &is_cut);
    uint32_t kept = keep_frames(walker, shared, count);
    uint32_t depth = walker->depth = shared + count;
    while (depth > 1 && hl_modules_is_agent(walker->last[depth - 1].address))
        depth--;
    kept = is_cut != walker->was_cut ? 0 : kept < walker->sent ? kept : walker->sent;
    kept = kept < depth ? kept : depth;
    for (uint32_t i = kept; i < depth; i++)
        walker->words[i - kept] = walker->last[i].address;
    event->walker = hl_walker_number(walker);
    event->is_cut = walker->was_cut = is_cut;
    event->kept = (uint16_t)kept;
    event->word_count = (uint16_t)(depth - kept);
    walker->sent = hl_ring_write(event, walker->words) ? depth : 0;
}
