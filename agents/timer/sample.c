/* Takes one sample, inside the signal handler. Call-frame rows can be wrong at an arbitrary instruction, so
 * the walk is confined to memory that is known to be there. */
#include "stack.h"
#include "timer/timer.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096
#define LARGEST_PROBED (1U << 20)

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
    return syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) != 0 && errno == EINVAL;
}

/* For the stack of a coroutine or of a signal handler. */
static uint64_t find_readable_end(uint64_t sp)
{
    uint64_t end = sp & -PAGE;
    while (end < sp + LARGEST_PROBED && is_readable(end))
        end += PAGE;
    return end;
}

void hl_take_sample(const ucontext_t *context, uint64_t time, uint64_t low, uint64_t high)
{
    if (!hl_ring_is_open())
        return;
    HlWalk leaf = {hl_arch_host()->registers, .is_interrupted = true};
    read_registers(&context->uc_mcontext, &leaf);
    uint64_t sp = leaf.values[leaf.registers->sp];
    uint64_t end = sp >= low && sp < high ? high : find_readable_end(sp);
    leaf.stack_address = sp;
    leaf.stack = hl_cursor((const void *)sp, end > sp ? end - sp : 0);
    uint64_t name[2] = {0};
    syscall(SYS_prctl, PR_GET_NAME, name);
    HlAgentEvent event = {HL_AGENT_SAMPLE, .address = (uint64_t)gettid(), .size = time,
                          .old_address = name[0], .written = name[1]};
    HlWalker *walker = hl_walker_borrow();
    hl_walker_write_interrupted(walker, event, &leaf);
    hl_walker_return(walker);
}
