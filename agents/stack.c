/* Walks the live stack with the shared unwinder.
 *
 * Successive stacks mostly share their outer frames. When a walk reaches a frame of the last stack, it only
 * compares the words that the last walk read from there outward: if they are the same, so is the rest. */
#include "stack.h"

#include "modules.h"

#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define ROW_BITS 12
#define FIRST_PAGE 4096

/* The usual row, which needs only sp or fp and a few words of the stack. An offset of 0 means "unchanged". */
typedef struct {
    uint64_t address;
    int32_t cfa_offset;
    int16_t ra_offset;
    int16_t fp_offset;
    int16_t base_offset;
    bool is_from_fp;
} PlainRow;

typedef struct {
    uint64_t address; /* inside the frame's instruction */
    uint64_t sp;
    uint64_t fp;
    uint64_t base;
} Position;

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
    PlainRow rows[1 << ROW_BITS];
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
    if (__libc_single_threaded)
        return walkers;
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

static bool reduce_rule(HlRule rule, int16_t *offset)
{
    *offset = (int16_t)(rule.kind == HL_RULE_AT_CFA ? rule.offset : 0);
    return rule.kind == HL_RULE_SAME || (*offset != 0 && *offset == rule.offset);
}

static bool reduce_row(const HlUnwindRow *row, PlainRow *plain)
{
    plain->cfa_offset = row->cfa.offset;
    plain->is_from_fp = row->cfa.reg == registers->fp;
    return !row->is_signal_frame && row->cfa.kind == HL_RULE_REGISTER_PLUS &&
           (plain->is_from_fp || row->cfa.reg == registers->sp) && row->ra.kind == HL_RULE_AT_CFA &&
           reduce_rule(row->ra, &plain->ra_offset) && reduce_rule(row->fp, &plain->fp_offset) &&
           reduce_rule(row->base, &plain->base_offset);
}

/* Applies a row that is not in the cache, and puts it there for the next time if it is plain. */
static __attribute__((noinline)) HlStep step_slowly(PlainRow *cached, Position *position, Frame *frame)
{
    HlCfi cfi;
    HlUnwindRow row;
    bool is_found = hl_modules_find_row(position->address, &cfi, &row);
    frame->is_reusable = !is_found || row.ra.kind == HL_RULE_UNDEFINED;
    if (!is_found)
        return HL_STEP_LOST;
    PlainRow plain = {position->address};
    if (reduce_row(&row, &plain))
        *cached = plain;
    HlWalk walk = {registers, .stack = hl_cursor((const void *)FIRST_PAGE, PTRDIFF_MAX),
                   .stack_address = FIRST_PAGE};
    hl_walk_set(&walk, registers->pc, position->address + 1);
    hl_walk_set(&walk, registers->sp, position->sp);
    hl_walk_set(&walk, registers->fp, position->fp);
    hl_walk_set(&walk, registers->base, position->base);
    HlStep step = hl_walk_step(&walk, &row);
    *position = (Position){hl_walk_address(&walk), walk.values[registers->sp], walk.values[registers->fp],
                           walk.values[registers->base]};
    return step;
}

static inline HlStep step_out(HlWalker *walker, Position *position, Frame *frame)
{
    PlainRow *row = &walker->rows[position->address * 0x9e3779b97f4a7c15 >> (64 - ROW_BITS)];
    if (row->address != position->address) {
        /* A copy, so that `position` can stay in registers. */
        Position moved = *position;
        HlStep step = step_slowly(row, &moved, frame);
        *position = moved;
        return step;
    }
    uint64_t cfa = (row->is_from_fp ? position->fp : position->sp) + (uint64_t)row->cfa_offset;
    if (cfa <= position->sp)
        return HL_STEP_LOST;
    frame->ra_slot = (const uint64_t *)(cfa + (uint64_t)row->ra_offset);
    uint64_t pc = *frame->ra_slot & registers->code_mask;
    if (pc == 0)
        return HL_STEP_END;
    if (row->fp_offset) {
        frame->fp_slot = (const uint64_t *)(cfa + (uint64_t)row->fp_offset);
        position->fp = *frame->fp_slot;
    }
    if (row->base_offset)
        position->base = *(const uint64_t *)(cfa + (uint64_t)row->base_offset);
    position->address = pc - 1;
    position->sp = cfa;
    frame->needs_fp = row->is_from_fp;
    frame->is_reusable = true;
    return HL_STEP_CALLER;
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
static uint32_t walk_frames(HlWalker *walker, Position position, uint32_t *shared, bool *is_cut)
{
    uint32_t candidates = walker->depth;
    uint32_t count = 0;
    HlStep step = HL_STEP_CALLER;
    for (; step == HL_STEP_CALLER && count < HL_AGENT_MAX_FRAMES; count++) {
        Frame *frame = &walker->fresh[count];
        *frame = (Frame){position.address, position.sp, position.fp};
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
        step = step_out(walker, &position, frame);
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

static inline __attribute__((always_inline)) Position here(void)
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
    return (Position){values[0] - 1, values[1], values[2], values[3]};
}

void hl_walker_write(HlWalker *walker, HlAgentEvent *event)
{
    uint32_t generation = hl_modules_generation();
    if (walker->generation != generation) {
        memset(walker->rows, 0, sizeof walker->rows);
        walker->generation = generation;
        walker->depth = walker->sent = 0;
    }
    uint32_t shared = 0;
    bool is_cut = false;
    uint32_t count = walk_frames(walker, here(), &shared, &is_cut);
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
