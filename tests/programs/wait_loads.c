/* Loads for `hotloupe wall`. The first argument names one, and the second is its size. Each prints lines of
 * "NAME KEY VALUE", with times in nanoseconds. */
#define _GNU_SOURCE 1
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE static __attribute__((noinline))

static volatile unsigned long sink;
static long size;

static long read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

static long now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static void check(int holds)
{
    if (!holds)
        abort();
}

NOINLINE void compute(long steps)
{
    unsigned long value = sink;
    for (long i = 0; i < steps; i++)
        value = value * 31 + (value >> 7);
    sink = value;
}

static void run_threads(int count, void *(*function)(void *))
{
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    for (long i = 0; i < count; i++)
        check(pthread_create(&threads[i], &small, function, (void *)i) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void *spin(void *unused)
{
    compute(size);
    return NULL;
}

static void spin_on_one_core(void)
{
    spin(NULL);
}

static void spin_on_all_cores(void)
{
    run_threads((int)sysconf(_SC_NPROCESSORS_ONLN), spin);
}

static void stay_on_this_core(void)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

static int pipes[2][2];
static long steps_per_turn;

static void *take_turns(void *index)
{
    long own = (long)index;
    char byte = 0;
    for (long i = 0; i < size; i++) {
        if (own == 1 || i > 0)
            check(read(pipes[own][0], &byte, 1) == 1);
        compute(steps_per_turn);
        check(write(pipes[!own][1], &byte, 1) == 1);
    }
    return NULL;
}

/* Two threads take turns on one core, so each turn is one context switch. */
static void switch_often(void)
{
    check(pipe(pipes[0]) == 0 && pipe(pipes[1]) == 0);
    stay_on_this_core();
    run_threads(2, take_turns);
}

static void *doze(void *unused)
{
    usleep((useconds_t)size * 1000);
    return NULL;
}

static void idle(void)
{
    run_threads(1000, doze);
}

/* From one thread that only computes to one that mostly sleeps, all on one core. */
static void *live(void *index)
{
    static const int sleeps[] = {0, 0, 30, 400, 3000, 50000};
    long start = now();
    while (now() - start < size * 1000000) {
        compute(100000);
        if (sleeps[(long)index])
            usleep(sleeps[(long)index]);
    }
    printf("%d ended %ld\n%d cpu %ld\n", gettid(), now(), gettid(), read_clock(CLOCK_THREAD_CPUTIME_ID));
    printf("%d index %ld\n", gettid(), (long)index);
    return NULL;
}

static void lifetimes(void)
{
    stay_on_this_core();
    pthread_t threads[6];
    for (long i = 0; i < 6; i++) {
        printf("%ld created %ld\n", i, now());
        check(pthread_create(&threads[i], NULL, live, (void *)i) == 0);
    }
    for (int i = 0; i < 6; i++)
        pthread_join(threads[i], NULL);
}

NOINLINE long nap_briefly(void)
{
    long start = now();
    usleep(200);
    return now() - start;
}

NOINLINE long nap_longer(void)
{
    long start = now();
    usleep(500);
    return now() - start;
}

static void naps(void)
{
    long briefly = 0;
    long longer = 0;
    for (long i = 0; i < size; i++) {
        briefly += nap_briefly();
        longer += nap_longer();
    }
    printf("nap_briefly waited %ld\nnap_longer waited %ld\n", briefly, longer);
}

static int sockets[2];
static char block[1 << 20];

/* A signal or a debugger would make one of these calls fail or come back short. */
static void *converse(void *index)
{
    int poller = epoll_create1(0);
    for (long i = 0; i < size; i++) {
        compute(300000);
        if (index) {
            check(write(sockets[0], block, sizeof block) == sizeof block);
            continue;
        }
        check(epoll_wait(poller, &(struct epoll_event){0}, 1, 2) == 0);
        check(nanosleep(&(struct timespec){0, 1000000}, NULL) == 0);
        check(recv(sockets[1], block, sizeof block, MSG_WAITALL) == sizeof block);
    }
    return NULL;
}

static void undisturbed(void)
{
    check(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    run_threads(2, converse);
    printf("calls whole %ld\n", size);
}

NOINLINE void read_zeros(int fd)
{
    check(read(fd, block, sizeof block / 16) == sizeof block / 16);
}

static void in_the_kernel(void)
{
    int zeros = open("/dev/zero", O_RDONLY);
    for (long i = 0; i < size; i++)
        read_zeros(zeros);
    usleep(200000);
    printf("main cpu %ld\n", read_clock(CLOCK_THREAD_CPUTIME_ID));
}

NOINLINE int descend(long depth)
{
    volatile char local[200] = {0};
    return (depth ? descend(depth - 1) : usleep(300000)) + local[0];
}

static void deep(void)
{
    sink = (unsigned long)descend(size);
}

NOINLINE void rest(void)
{
    sink += (unsigned long)usleep(30000);
}

/* Works and rests in turn, until it is killed or `size` rounds are done. */
static void serve(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    printf("main ready %d\n", getpid());
    fflush(stdout);
    for (long i = 0; i < size; i++) {
        compute(2000000);
        rest();
    }
}

static void undumpable(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    serve();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } loads[] = {
        {"spin", spin_on_one_core},
        {"spin-all", spin_on_all_cores},
        {"switch", switch_often},
        {"idle", idle},
        {"lifetimes", lifetimes},
        {"naps", naps},
        {"undisturbed", undisturbed},
        {"kernel", in_the_kernel},
        {"deep", deep},
        {"serve", serve},
        {"undumpable", undumpable},
    };
    check(argc > 2);
    size = atol(argv[2]);
    steps_per_turn = argc > 3 ? atol(argv[3]) : 0;
    long start = now();
    for (size_t i = 0; i < sizeof loads / sizeof *loads; i++)
        if (strcmp(loads[i].name, argv[1]) == 0)
            loads[i].run();
    printf("main elapsed %ld\n", now() - start);
}
