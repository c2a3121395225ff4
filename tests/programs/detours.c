/* Calls that do not simply return to their caller. The argument names a row of `detours`.
 *
 * Each detour takes a `nap` at its deepest point, and a longer `rest` once its calls are over. So a call that
 * was ended too early lacks the nap, and one that was ended too late has the rest. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define REAL __attribute__((noinline))
#define NAP_MICROSECONDS 20000
#define STACK_SIZE (1 << 17)

static volatile unsigned long sink;
static long started;
static char *own_path;

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

REAL void nap(void)
{
    usleep(NAP_MICROSECONDS);
    sink++;
}

REAL void rest(void)
{
    printf("before_rest %ld\n", now() - started);
    usleep(5 * NAP_MICROSECONDS);
    sink++;
}

/* It has a loop, so that it is timed. */
REAL void work(void)
{
    volatile unsigned long x = 0;
    while (x < 3)
        x++;
}

REAL void work_often(int count)
{
    for (int i = 0; i < count; i++)
        work();
}

/* Recursion. The stores after the calls keep the compiler from making loops of it. */

REAL unsigned long fibonacci(int n)
{
    unsigned long result = n < 2 ? (unsigned long)n : fibonacci(n - 1) + fibonacci(n - 2);
    sink = result;
    return result;
}

REAL void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        nap();
    sink++;
}

void odd(int depth);

REAL void even(int depth)
{
    if (depth > 0)
        odd(depth - 1);
    else
        nap();
    sink += 2;
}

REAL void odd(int depth)
{
    even(depth - 1);
    sink += 3;
}

static void recursion(void)
{
    fibonacci(20);
    descend(50);
    even(100);
    rest();
}

static void deep_recursion(void)
{
    descend(100000);
    rest();
}

/* Tail calls. `ping` and `pong` would overflow the stack if theirs were not jumps. */

REAL void last_leg(void)
{
    nap();
    sink += 4;
}

REAL void second_leg(void)
{
    sink += 5;
    last_leg();
}

REAL void first_leg(void)
{
    sink += 6;
    second_leg();
}

static void (*volatile next_leg)(void) = last_leg;

REAL void through_pointer(void)
{
    sink += 7;
    next_leg();
}

REAL int into_libc(void)
{
    sink += 8;
    return usleep(NAP_MICROSECONDS);
}

void pong(long left);

REAL void ping(long left)
{
    sink += 9;
    if (left > 0)
        pong(left - 1);
}

REAL void pong(long left)
{
    sink += 10;
    ping(left);
}

static void tail_calls(void)
{
    first_leg();
    sink++;
    through_pointer();
    sink++;
    sink += into_libc();
    ping(1000000);
    sink++;
    rest();
}

/* Threads. */

static pthread_barrier_t barrier;

REAL void *busy_thread(void *unused)
{
    pthread_barrier_wait(&barrier);
    work_often(100000);
    nap();
    return NULL;
}

REAL void *brief_thread(void *unused)
{
    work_often(10);
    return NULL;
}

REAL void *exiting_thread(void *unused)
{
    work_often(100);
    pthread_exit(NULL);
}

REAL void *endless_thread(void *unused)
{
    work_often(1);
    pthread_barrier_wait(&barrier);
    for (;;)
        pause();
}

static void threads(void)
{
    pthread_t ids[5];
    pthread_barrier_init(&barrier, NULL, 5);
    for (int i = 0; i < 5; i++)
        pthread_create(&ids[i], NULL, i < 4 ? busy_thread : endless_thread, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(ids[i], NULL);
    for (int i = 0; i <= 300; i++) {
        pthread_create(&ids[0], NULL, i < 300 ? brief_thread : exiting_thread, NULL);
        pthread_join(ids[0], NULL);
    }
    rest();
}

/* Processes. */

/* It is called once, and returns twice. */
REAL pid_t split(void)
{
    pid_t child = fork();
    sink++;
    return child;
}

REAL void child_work(void)
{
    work_often(500);
    nap();
    sink++;
}

static void forks(void)
{
    work_often(1000);
    for (int i = 0; i < 3; i++) {
        if (split() > 0)
            continue;
        child_work();
        if (i == 0)
            exit(0);
        if (i == 1)
            _exit(0);
        raise(SIGKILL);
    }
    while (wait(NULL) > 0)
        work();
    rest();
}

REAL void replace_by(const char *path)
{
    execl(path, path, "after-exec", NULL);
    sink++;
}

static void execs(void)
{
    char *words[] = {own_path, "after-exec", NULL};
    pid_t child;
    work_often(7);
    if (posix_spawn(&child, own_path, NULL, NULL, words, environ) == 0)
        waitpid(child, NULL, 0);
    replace_by("/no/such/program");
    work_often(70);
    replace_by(own_path);
}

static void after_exec(void)
{
    child_work();
    rest();
}

/* longjmp. */

static jmp_buf way_back;

REAL void jump_back(int round)
{
    if (round == 999)
        nap();
    if (round % 2)
        longjmp(way_back, 1);
    sink += 11;
}

REAL void jumped_over(int round)
{
    jump_back(round);
    work();
    sink += 12;
}

static void long_jumps(void)
{
    for (volatile int round = 0; round < 1000; round++)
        if (setjmp(way_back) == 0)
            jumped_over(round);
    rest();
}

/* Signals. */

static sigjmp_buf way_out;
static volatile sig_atomic_t handled;

REAL void returning_handler(int number)
{
    work();
    handled++;
}

REAL void escaping_handler(int number)
{
    if (++handled == 200)
        nap();
    siglongjmp(way_out, 1);
}

/* The nap follows the handler, whose stack may lie above this one. */
REAL void interrupted(int round)
{
    raise(SIGUSR1);
    if (round == 99)
        nap();
    sink += 13;
}

REAL void abandoned(void)
{
    raise(SIGUSR2);
    sink += 14;
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_RESTART};
    sigaction(number, &action, NULL);
}

static void signals(void)
{
    handle(SIGUSR1, returning_handler);
    handle(SIGUSR2, escaping_handler);
    for (int round = 0; round < 100; round++)
        interrupted(round);
    for (volatile int round = 0; round < 100; round++)
        if (sigsetjmp(way_out, 1) == 0)
            abandoned();
    rest();
}

static void signals_on(char *memory)
{
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = STACK_SIZE}, NULL);
    signals();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static void signals_on_lower_stack(void)
{
    static char memory[STACK_SIZE];
    signals_on(memory);
}

static void signals_on_higher_stack(void)
{
    char memory[STACK_SIZE];
    signals_on(memory);
}

/* Most of these signals arrive in the middle of a probe. */
static void signal_storm(void)
{
    long calls = 0;
    handle(SIGALRM, returning_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (; handled < 2000; calls++)
        work();
    signal(SIGALRM, SIG_IGN);
    printf("returning_handler %d\nwork %ld\n", handled, calls + handled);
    rest();
}

/* Fibers. */

static ucontext_t scheduler, fiber_contexts[2];
static int current;

REAL void yield(void)
{
    swapcontext(&fiber_contexts[current], &scheduler);
    sink += 15;
}

REAL void fiber_step(int round)
{
    yield();
    if (round == 499)
        nap();
    work();
    sink += 16;
}

REAL void fiber_main(void)
{
    for (int round = 0; round < 500; round++)
        fiber_step(round);
}

REAL void resume(int fiber)
{
    current = fiber;
    swapcontext(&scheduler, &fiber_contexts[fiber]);
    sink += 17;
}

REAL void *schedule(void *unused)
{
    for (int turn = 0; turn < 2 * 501; turn++)
        resume(turn % 2);
    nap();
    return NULL;
}

static void make_fiber(ucontext_t *context, void *memory)
{
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = memory, .ss_size = STACK_SIZE};
    context->uc_link = &scheduler;
    makecontext(context, fiber_main, 0);
}

/* The scheduler is a thread, so that one fiber's stack lies below its own, and the other above. */
static void fibers(void)
{
    static char lower[STACK_SIZE];
    void *higher = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    make_fiber(&fiber_contexts[0], lower);
    make_fiber(&fiber_contexts[1], higher);
    pthread_t thread;
    pthread_create(&thread, NULL, schedule, NULL);
    pthread_join(thread, NULL);
    rest();
}

static const struct {
    const char *name;
    void (*run)(void);
} detours[] = {
    {"recursion", recursion},
    {"deep-recursion", deep_recursion},
    {"tail-calls", tail_calls},
    {"threads", threads},
    {"fork", forks},
    {"exec", execs},
    {"after-exec", after_exec},
    {"longjmp", long_jumps},
    {"signals", signals},
    {"signals-on-lower-stack", signals_on_lower_stack},
    {"signals-on-higher-stack", signals_on_higher_stack},
    {"signal-storm", signal_storm},
    {"fibers", fibers},
};

int main(int argc, char **argv)
{
    own_path = argv[0];
    started = now();
    for (size_t i = 0; argc == 2 && i < sizeof detours / sizeof *detours; i++) {
        if (strcmp(argv[1], detours[i].name) == 0) {
            detours[i].run();
            return 0;
        }
    }
    return 2;
}
