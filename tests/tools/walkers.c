/* walkers ROUNDS: runs through random chains of calls, and takes its own stack in several ways that must
 * agree: by an agent's walker that builds on its last walk, by one that starts afresh, by the recorder's
 * unwinder, and at calls by libgcc's. It does so at calls and, from a timer, at any instruction. Prints how
 * many of each it compared. */
#include "maps.h"
#include "modules.h"
#include "process/live.h"
#include "stack.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define MOST_DEPTH 24
#define MOST_FRAMES 512
#define MAIN_STACK_USED (1 << 20)
#define ROUNDS_PER_FIBER 50

static HlWalker *at_calls, *at_signals, *fresh;
static HlMachine *machine;
static uint64_t main_stack_end;
static char fiber_stack[1 << 20];
static unsigned plan[MOST_DEPTH]; /* which kind of function stands at each depth */
static unsigned planned_depth;
static unsigned calls, signals;
static volatile sig_atomic_t is_comparing;
static volatile double sink;

/* In place of the agent's connection to a recorder. */
const void *hl_loader_code;

void *hl_map_process_memory(size_t size);
void *hl_map_process_memory(size_t size)
{
    return g_malloc0(size);
}

void hl_maps_send(bool (*is_new)(uint64_t start), void (*remember)(uint64_t start, uint64_t end))
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/self/maps", &text, NULL, NULL);
    for (char *line = text; *line; line = strchr(line, '\n') + 1) {
        uint64_t start = g_ascii_strtoull(line, &line, 16);
        uint64_t end = g_ascii_strtoull(line + 1, &line, 16);
        if (line[3] == 'x' && is_new(start))
            remember(start, end);
    }
}

static bool widen(HlCursor *stack, uint64_t sp)
{
    bool is_fiber = sp - (uint64_t)fiber_stack < sizeof fiber_stack;
    uint64_t end = is_fiber ? (uint64_t)fiber_stack + sizeof fiber_stack : main_stack_end;
    if ((uint64_t)stack->bytes + stack->size == end ||
        (!is_fiber && (sp >= end || sp < main_stack_end - MAIN_STACK_USED)))
        return false;
    *stack = hl_cursor((const void *)sp, end - sp);
    return true;
}

static HlWalker *start_afresh(void)
{
    fresh->generation = UINT32_MAX;
    return fresh;
}

/* Also checks that the frames said to be unchanged are. `before` is that walker's last result. */
static void check_same(HlLiveStack cached, HlLiveStack uncached, uint64_t *before)
{
    g_assert_cmpmem(cached.addresses, cached.depth * sizeof *before, uncached.addresses,
                    uncached.depth * sizeof *before);
    g_assert_cmpint(cached.is_truncated, ==, uncached.is_truncated);
    g_assert_cmpmem(cached.addresses, cached.unchanged * sizeof *before, before,
                    cached.unchanged * sizeof *before);
    memcpy(before, cached.addresses, cached.depth * sizeof *before);
}

static void print_stack(const char *whose, guint32 stack)
{
    HlProfile *profile = hl_machine_profile(machine);
    hl_profile_resolve(profile);
    g_printerr("%s:", whose);
    for (; stack != HL_NO_ID; stack = hl_at(profile->stacks, HlStackNode, stack)->parent) {
        const HlLocation *location = hl_profile_stack_location(profile, stack);
        g_printerr(" %s@%" G_GINT64_MODIFIER "x",
                   hl_profile_function(profile, hl_profile_frame(profile, location, 0)->function)->name,
                   location->address);
    }
    g_printerr("\n");
}

static void check_against_recorder(HlLiveStack stack, HlWalk leaf)
{
    guint32 pid = (guint32)getpid();
    widen(&leaf.stack, leaf.values[leaf.registers->sp]);
    leaf.stack_address = (uint64_t)leaf.stack.bytes;
    guint32 id = stack.is_truncated ? hl_machine_truncated_root(machine) : HL_NO_ID;
    /* Where a walk is lost, only the recorder can tell that its last address is no code. */
    uint32_t first = stack.is_truncated && !hl_machine_is_mapped(machine, pid, stack.addresses[0]);
    for (uint32_t i = first; i < stack.depth; i++)
        id = hl_profile_intern_stack(hl_machine_profile(machine), id,
                                     hl_machine_locate(machine, pid, stack.addresses[i]));
    guint32 recorders = hl_machine_unwind(machine, pid, &leaf, NULL).stack;
    if (recorders == id)
        return;
    print_stack("the agent's", id);
    print_stack("the recorder's", recorders);
    abort();
}

static APART void compare_at_call(void)
{
    static uint64_t before[MOST_FRAMES];
    is_comparing = true;
    HlPosition caller = HL_CALLER;
    HlLiveStack stack = hl_walk_from_call(at_calls, caller);
    check_same(stack, hl_walk_from_call(start_afresh(), caller), before);
    g_assert_false(stack.is_truncated);

    /* libgcc starts with this function, and may go on to the routine that a fiber returns to. */
    void *theirs[MOST_FRAMES];
    g_assert_cmpint(backtrace(theirs, MOST_FRAMES) - 1 - (int)stack.depth, <=, 1);
    for (uint32_t i = 0; i < stack.depth; i++) {
        uint64_t ours = stack.addresses[stack.depth - 1 - i];
        g_assert_cmpuint((uint64_t)theirs[i + 1] - ours, <=, 1);
    }

    const HlFrameRegisters *registers = hl_arch_host()->registers;
    HlWalk walk = {registers};
    hl_walk_set(&walk, registers->pc, caller.address + 1);
    hl_walk_set(&walk, registers->sp, caller.sp);
    hl_walk_set(&walk, registers->fp, caller.fp);
    check_against_recorder(stack, walk);
    calls++;
    is_comparing = false;
}

static void compare_at_signal(int number, siginfo_t *info, void *context)
{
    static const uint8_t by_dwarf[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                       REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                       REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    static uint64_t before[MOST_FRAMES];
    if (is_comparing)
        return;
    HlWalk leaf = {hl_arch_host()->registers, .is_interrupted = true};
    for (size_t i = 0; i < sizeof by_dwarf; i++)
        hl_walk_set(&leaf, (uint8_t)i, (uint64_t)((ucontext_t *)context)->uc_mcontext.gregs[by_dwarf[i]]);
    HlLiveStack stack = hl_walk_from_signal(at_signals, &leaf, widen);
    check_same(stack, hl_walk_from_signal(start_afresh(), &leaf, widen), before);
    check_against_recorder(stack, leaf);
    fresh->rows.widen = NULL;
    signals++;
}

static void descend(unsigned depth);

/* These two have frames of one size, so that stacks differ only in their return addresses. */
static APART void plain(unsigned depth)
{
    descend(depth);
    sink = 1;
}

static APART void twin(unsigned depth)
{
    descend(depth);
    sink = 2;
}

static APART void with_frame_pointer(unsigned depth)
{
    volatile char *room = __builtin_alloca(16 * (size_t)plan[planned_depth - 1] + 1);
    room[0] = 1;
    descend(depth);
    sink = room[0];
}

static APART void realigned(unsigned depth)
{
    _Alignas(64) volatile char aligned[64];
    volatile char *room = __builtin_alloca(depth + 1);
    aligned[0] = room[0] = 1;
    descend(depth);
    sink = aligned[0];
}

static int compare_and_descend(const void *depth, const void *other)
{
    descend(*(const unsigned *)depth);
    return 0;
}

static APART void through_libc(unsigned depth)
{
    unsigned pair[] = {depth, depth};
    qsort(pair, 2, sizeof *pair, compare_and_descend);
    sink = pair[0];
}

static void descend_in_handler(int number, siginfo_t *info, void *context)
{
    descend((unsigned)info->si_value.sival_int);
    sink = 3;
}

static APART void through_signal(unsigned depth)
{
    sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = (int)depth});
    sink = 4;
}

static void (*const kinds[])(unsigned depth) = {
    plain, twin, plain, twin, with_frame_pointer, realigned, through_libc, through_signal};

static APART void descend(unsigned depth)
{
    if (depth < planned_depth) {
        kinds[plan[depth]](depth + 1);
    } else {
        compare_at_call();
        /* glibc's arithmetic for this is written by hand, and pushes registers without saying so. */
        for (int i = 0; i < 200; i++)
            sink = strtod("3.14159265358979323846e100", NULL);
    }
    sink = 5;
}

/* Changes a little at a time, so that much of the last stack can be reused, and nearly so. */
static void run_rounds(void)
{
    static unsigned seed = 7;
    for (unsigned round = 0; round < ROUNDS_PER_FIBER; round++) {
        plan[(unsigned)rand_r(&seed) % MOST_DEPTH] = (unsigned)rand_r(&seed) % G_N_ELEMENTS(kinds);
        if (rand_r(&seed) % 4 == 0 || planned_depth == 0)
            planned_depth = 1 + (unsigned)rand_r(&seed) % MOST_DEPTH;
        descend(0);
    }
}

static void run_in_fiber(void)
{
    ucontext_t outer;
    ucontext_t inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){fiber_stack, 0, sizeof fiber_stack};
    inner.uc_link = &outer;
    makecontext(&inner, run_rounds, 0);
    swapcontext(&outer, &inner);
}

int main(int argc, char **argv)
{
    g_autoptr(HlSink) sink_of_warnings = hl_sink_new(NULL, NULL);
    g_autoptr(HlSettings) settings = hl_settings_new();
    HlContext context = {sink_of_warnings, settings};
    g_autoptr(HlProfile) profile = hl_profile_new("cpu");
    machine = hl_machine_new(profile, hl_live_open_module, &context);
    void *first;
    backtrace(&first, 1);
    hl_live_read_process(machine, (guint32)getpid(), NULL);
    hl_modules_set_up();
    at_calls = g_new0(HlWalker, 1);
    at_signals = g_new0(HlWalker, 1);
    fresh = g_new0(HlWalker, 1);
    main_stack_end = (uint64_t)argv;

    sigaction(SIGUSR1,
              &(struct sigaction){.sa_sigaction = descend_in_handler, .sa_flags = SA_SIGINFO | SA_NODEFER},
              NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = compare_at_signal, .sa_flags = SA_SIGINFO}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (unsigned long rounds = strtoul(argc > 1 ? argv[1] : "0", NULL, 10); calls < rounds;) {
        run_rounds();
        run_in_fiber();
    }
    is_comparing = true;
    printf("%u %u\n", calls, signals);
    hl_machine_free(machine);
    return 0;
}
