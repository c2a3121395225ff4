/* Stacks that are too deep for the kernel to copy with a sample. Usage: deep TRIAL SECONDS, where SECONDS is
 * the CPU time to use. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define SIGNAL_STACK_SIZE (1 << 18)

typedef void (*Work)(void);

static volatile unsigned long sink;
static double seconds;

static int has_time_left(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9 < seconds;
}

static inline __attribute__((always_inline)) void spin(long steps, unsigned long seed)
{
    unsigned long x = sink + seed;
    for (long i = 0; i < steps; i++)
        x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9;
    sink = x;
}

NOINLINE static void work(void)
{
    while (has_time_left())
        spin(1000000, 1);
}

/* Recurses with frames of at least `size` bytes, which it touches only at one end. */
#define DESCENT(name, size)                         \
    NOINLINE static void name(int depth, Work then) \
    {                                               \
        volatile char room[size];                   \
        room[0] = 1;                                \
        if (depth > 1)                              \
            name(depth - 1, then);                  \
        else                                        \
            then();                                 \
        sink += room[0];                            \
    }

DESCENT(small_frames, 80)
DESCENT(medium_frames, 1000)
DESCENT(large_frames, 40000)

/* leaf_N runs only below outer_N. All that lies between them is the same, byte for byte and at the same
 * addresses, and the pair changes every few microseconds. */
static volatile Work current_leaf;

NOINLINE static void call_leaf(void)
{
    current_leaf();
    sink++;
}

#define PAIR(number, steps)                   \
    NOINLINE static void leaf_##number(void)  \
    {                                         \
        spin(steps, number);                  \
    }                                         \
    NOINLINE static void outer_##number(void) \
    {                                         \
        current_leaf = leaf_##number;         \
        medium_frames(100, call_leaf);        \
        sink++;                               \
    }

PAIR(1, 1000)
PAIR(2, 2000)
PAIR(3, 3000)
PAIR(4, 4000)

static void change_callers(void)
{
    static const Work outers[] = {outer_1, outer_2, outer_3, outer_4};
    unsigned long state = 1;
    while (has_time_left()) {
        for (int i = 0; i < 1000; i++) {
            state = state * 6364136223846793005 + 1442695040888963407;
            outers[state >> 62]();
        }
    }
}

static void inner_handler(int number)
{
    work(); // NOLINT(bugprone-signal-handler): it only computes
    sink += number;
}

static void outer_handler(int number)
{
    raise(SIGUSR2);
    sink += number;
}

NOINLINE static void interrupted(void)
{
    raise(SIGUSR1);
    sink++;
}

static void *handle_on_alternate_stack(void *unused)
{
    static char stack[SIGNAL_STACK_SIZE];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = outer_handler, .sa_flags = SA_ONSTACK}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = inner_handler, .sa_flags = SA_ONSTACK}, NULL);
    medium_frames(100, interrupted);
    return unused;
}

static void *descend_in_thread(void *unused)
{
    medium_frames(2000, work);
    return unused;
}

static void run_thread(void *(*function)(void *))
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 4 << 20);
    pthread_t thread;
    pthread_create(&thread, &attributes, function, NULL);
    pthread_join(thread, NULL);
}

static void announce_and_work(void)
{
    puts("ready");
    fflush(stdout);
    work();
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const char *trial = argv[1];
    seconds = strtod(argv[2], NULL);
    if (strcmp(trial, "small-frames") == 0)
        small_frames(5000, work);
    else if (strcmp(trial, "large-frames") == 0)
        large_frames(100, work);
    else if (strcmp(trial, "thread") == 0)
        run_thread(descend_in_thread);
    else if (strcmp(trial, "signal-stack") == 0)
        handle_on_alternate_stack(NULL);
    else if (strcmp(trial, "thread-signal-stack") == 0)
        run_thread(handle_on_alternate_stack);
    else if (strcmp(trial, "changing-callers") == 0)
        change_callers();
    else if (strcmp(trial, "serve") == 0)
        medium_frames(400, announce_and_work);
    else if (strcmp(trial, "protected") == 0 && prctl(PR_SET_DUMPABLE, 0) == 0)
        medium_frames(40, work);
    return 0;
}
