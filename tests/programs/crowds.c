/* Does the one thing that its first argument names: each is hard for a sampler that lives in the program. */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define MESSAGE_SIZE (1 << 20)

static volatile unsigned long sink;

static double cpu_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static APART void spin(double ms)
{
    for (double end = cpu_ms(CLOCK_THREAD_CPUTIME_ID) + ms; cpu_ms(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 50000; i++)
            sink = sink * 3 + 1;
}

/* Frames of 16 bytes. */
static APART void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        spin(300);
    sink++;
}

/* Calls itself from two places, which are both on the deepest stacks. */
static APART void branch(int depth)
{
    if (depth == 0) {
        spin(20);
    } else {
        branch(depth - 1);
        branch(depth - 1);
    }
    sink++;
}

static APART void *worker(void *barrier)
{
    pthread_barrier_wait(barrier);
    /* By a count and not by the clock, each reading of which lets the scheduler switch between its ticks. */
    unsigned long x = sink + 1;
    for (int i = 0; i < 20000000; i++)
        x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9;
    sink = x;
    return NULL;
}

static void threads(int count)
{
    pthread_t *ids = calloc((size_t)count + 1, sizeof *ids);
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    for (int i = 0; i < count; i++)
        if (pthread_create(&ids[i], NULL, worker, &barrier) != 0)
            abort();
    for (int i = 0; i < count; i++)
        pthread_join(ids[i], NULL);
    free(ids);
}

/* Holds up its parent, the recorder, as threads do that leave it no core. */
static void unattended_threads(int count)
{
    kill(getppid(), SIGSTOP);
    threads(count);
    kill(getppid(), SIGCONT);
}

static APART void forks(int count)
{
    for (int i = 0; i < count; i++) {
        if (fork() == 0) {
            char *volatile block = malloc(100);
            free(block);
            spin(0.5);
            _exit(0);
        }
        wait(NULL);
    }
}

static APART void *client(void *fd)
{
    static char message[MESSAGE_SIZE];
    for (int i = 0; i < 300; i++) {
        spin(0.5);
        if (write(*(int *)fd, message, sizeof message) != sizeof message)
            abort();
    }
    close(*(int *)fd);
    return NULL;
}

/* Neither side tries a call again: an EINTR or a short write aborts. */
static APART void serve(void)
{
    static char buffer[MESSAGE_SIZE];
    int fds[2];
    pthread_t thread;
    socketpair(AF_UNIX, SOCK_STREAM, 0, fds);
    pthread_create(&thread, NULL, client, &fds[1]);
    int poller = epoll_create1(0);
    struct epoll_event event = {EPOLLIN};
    epoll_ctl(poller, EPOLL_CTL_ADD, fds[0], &event);
    long total = 0;
    for (long size = 1; size > 0; total += size) {
        if (epoll_wait(poller, &event, 1, -1) != 1 || (size = read(fds[0], buffer, sizeof buffer)) < 0 ||
            usleep(1) != 0)
            abort();
        spin(0.01);
    }
    pthread_join(thread, NULL);
    printf("%ld\n", total / MESSAGE_SIZE);
}

static volatile sig_atomic_t received[NSIG];

static void count_signal(int number)
{
    received[number]++;
}

static APART int blocked_worker(void *unused)
{
    pthread_setname_np(pthread_self(), "pool");
    spin(300);
    return 42 + (unused != NULL);
}

/* As a daemon with a profiler of its own. */
static APART void signals(void)
{
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    spin(50);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
        sigaction(number, &(struct sigaction){.sa_handler = count_signal}, NULL);
        (void)raise(number);
    }
    (void)signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    while (received[SIGPROF] < 5)
        spin(1);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    thrd_t thread;
    int result = 0;
    if (thrd_create(&thread, blocked_worker, NULL) != thrd_success ||
        thrd_join(thread, &result) != thrd_success)
        abort();
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        printf("%d ", received[number]);
    printf("%d\n", result);
}

static APART void coroutine(void)
{
    spin(200);
    sink++;
}

/* Its unwind tables say that the caller is wherever the frame pointer points, which is nowhere. */
void misdescribed(long steps);
__asm__(".text; .type misdescribed, @function; misdescribed: .cfi_startproc; .cfi_def_cfa %rbp, 16;"
        "push %rbp; movabs $0x7ffffffff000, %rbp; 1: call 2f; dec %rdi; jnz 1b; pop %rbp; ret; .cfi_endproc;"
        "2: .cfi_startproc; imul %rax, %rax; ret; .cfi_endproc; .size misdescribed, . - misdescribed");

static void odd_stacks(void)
{
    static char stack[1 << 16];
    ucontext_t outer;
    ucontext_t inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){stack, 0, sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, coroutine, 0);
    swapcontext(&outer, &inner);
    misdescribed(100000000);
}

/* With nothing to write to below it. */
static void signal_stack(size_t size)
{
    char *memory = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + size, size, PROT_READ | PROT_WRITE);
    sigaltstack(&(stack_t){memory + size, 0, size}, NULL);
    spin(100);
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static void old_signals(void)
{
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
        sigset(number, SIG_HOLD);
        sigset(number, SIG_DFL);
        ssignal(number, SIG_DFL);
        sysv_signal(number, SIG_DFL);
    }
    spin(100);
}

int main(int argc, char **argv)
{
    const char *trial = argc > 1 ? argv[1] : "";
    int count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (strcmp(trial, "deep") == 0)
        descend(count);
    else if (strcmp(trial, "branch") == 0)
        branch(count);
    else if (strcmp(trial, "threads") == 0)
        threads(count);
    else if (strcmp(trial, "unattended-threads") == 0)
        unattended_threads(count);
    else if (strcmp(trial, "forks") == 0)
        forks(count);
    else if (strcmp(trial, "serve") == 0)
        serve();
    else if (strcmp(trial, "signals") == 0)
        signals();
    else if (strcmp(trial, "odd-stacks") == 0)
        odd_stacks();
    else if (strcmp(trial, "signal-stack") == 0)
        signal_stack((size_t)count);
    else if (strcmp(trial, "old-signals") == 0)
        old_signals();
    return 0;
}
