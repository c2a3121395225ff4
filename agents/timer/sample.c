/* Takes one sample, inside the signal handler. Call-frame rows can be wrong at an arbitrary instruction, so
 * the walk is confined to memory that is known to be there. */
#include "timer/timer.h"
#include "walkers.h"

#include <errno.h>
#include <sys/prctl.h>

#define PAGE 4096

/* Each page of a stack that is not the thread's own costs a system call, so they are probed as needed. */
#define FIRST_PROBED (4 * PAGE)
#define MOST_PROBED (8U << 20)

const bool hl_agent_waits_for_room = false;

static __thread struct {
    uint64_t low;
    uint64_t high;
} own_stack;

void hl_sample_know_stack(uint64_t low, uint64_t high)
{
    own_stack.low = low;
    own_stack.high = high;
}

static void read_registers(const mcontext_t *machine, HlWalk *walk)
{
#if defined(__x86_64__)
    static const uint8_t by_dwarf[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                       REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                       REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < sizeof by_dwarf; i++)
        hl_walk_set(walk, (uint8_t)i, (uint64_t)machine->gregs[by_dwarf[i]]);
#elif defined(__aarch64__)
    for (uint8_t i = 0; i < walk->registers->sp; i++)
        hl_walk_set(walk, i, machine->regs[i]);
    hl_walk_set(walk, walk->registers->sp, machine->sp);
    hl_walk_set(walk, walk->registers->pc, machine->pc);
#endif
}

/* The kernel reads the set before it finds fault with the first argument, and then does nothing. */
static bool is_readable(uint64_t address)
{
    return HL_SYSTEM_CALL(rt_sigprocmask, -1, (long)address, 0, sizeof(uint64_t)) == -EINVAL;
}

/* An HlWidenFunc. Any other stack than the thread's own is a fiber's or a signal handler's. */
static bool widen(HlCursor *stack, uint64_t sp)
{
    uint64_t start = (uint64_t)stack->bytes;
    if (sp - start >= stack->size) {
        start = sp;
        *stack = hl_cursor((const void *)start, 0);
    }
    uint64_t old_end = start + stack->size;
    uint64_t end = old_end;
    if (sp >= own_stack.low && sp < own_stack.high) {
        end = own_stack.high;
    } else if (stack->size < MOST_PROBED) {
        uint64_t wanted = old_end + (stack->size ? stack->size : FIRST_PROBED);
        while (end < wanted && is_readable(end & -PAGE))
            end = (end & -PAGE) + PAGE;
    }
    if (end <= old_end)
        return false;
    stack->size = end - start;
    return true;
}

void hl_take_sample(const ucontext_t *context, uint64_t cpu_time)
{
    if (!hl_connection_is_open())
        return;
    HlWalk leaf = {hl_arch_host()->registers, .is_interrupted = true};
    read_registers(&context->uc_mcontext, &leaf);
    HlSampleEvent sample = {cpu_time};
    HL_SYSTEM_CALL(prctl, PR_GET_NAME, (long)sample.thread_name);
    HlPooledWalker *walker = hl_walker_borrow();
    hl_walker_send(walker, hl_walk_from_signal(&walker->walker, &leaf, widen), HL_AGENT_SAMPLE, &sample);
    hl_walker_return(walker);
}
