/* phases MODE SECONDS: computes for so much CPU time in `first`, and then in `second`, which the mode puts in
 * the same thread, another thread, a forked child or a new program. Each prints its name and its time in
 * nanoseconds.
 *
 * The mode "churn" runs `first` under ever other stacks and threads, until a line comes in. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile unsigned long sink;
static double seconds;
static double churned;

static double cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The clock is read rarely: each reading lets the scheduler switch threads between two of its ticks. */
#define PHASE(name, shift)                                     \
    static APART double name(double length)                    \
    {                                                          \
        double start = cpu_time();                             \
        unsigned long x = sink + 1;                            \
        do {                                                   \
            for (int i = 0; i < 20000000; i++)                 \
                x = (x ^ (x >> (shift))) * 0xbf58476d1ce4e5b9; \
        } while (cpu_time() - start < length);                 \
        sink = x;                                              \
        return cpu_time() - start;                             \
    }
PHASE(first, 29)
PHASE(second, 31)

static void tell(const char *name, double time)
{
    printf("%s %.0f\n", name, time * 1e9);
    (void)fflush(stdout);
}

static void *run_second(void *unused)
{
    tell("second", second(seconds));
    return unused;
}

static APART void branch(unsigned long way, int depth)
{
    if (depth == 0) {
        churned += first(0.05);
    } else if (way & 1) {
        branch(way >> 1, depth - 1);
        sink++;
    } else {
        branch(way >> 1, depth - 1);
        sink--;
    }
}

static APART void *churn_once(void *way)
{
    branch((unsigned long)way * 0x9e3779b97f4a7c15, 60);
    sink++;
    return NULL;
}

static void in_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, argument) != 0)
        abort();
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 2 ? argv[1] : "";
    seconds = argc > 2 ? strtod(argv[2], NULL) : 0;
    if (strcmp(mode, "churn") == 0) {
        for (unsigned long way = 1; poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) == 0; way++)
            in_thread(churn_once, (void *)way);
        tell("first", churned);
        return 0;
    }
    if (strcmp(mode, "executed") != 0)
        tell("first", first(seconds));
    if (strcmp(mode, "thread") == 0)
        in_thread(run_second, NULL);
    else if (strcmp(mode, "exec") == 0)
        execl(argv[0], argv[0], "executed", argv[2], NULL);
    else if (strcmp(mode, "fork") == 0 && fork() != 0)
        wait(NULL);
    else
        run_second(NULL);
    return 0;
}
