/* Does the one thing that its first argument names, each a trial for a sampler. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STEPS 100000000L

/* The store after the call keeps the caller on the stack. */
#define WORKER(name)                          \
    __attribute__((noinline)) void name(void) \
    {                                         \
        sink = spin(STEPS + __LINE__);        \
    }

volatile unsigned long sink;

__attribute__((noinline)) unsigned long spin(long steps)
{
    unsigned long x = sink + 1;
    for (long i = 0; i < steps; i++)
        x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9;
    return x;
}

WORKER(in_parent)
WORKER(in_child)
WORKER(after_exec)
WORKER(in_thread)

__attribute__((noinline)) void recurse(int depth)
{
    if (depth > 0)
        recurse(depth - 1);
    sink = spin(STEPS / 20);
}

__attribute__((noinline)) void realigned_frame(int size)
{
    _Alignas(64) volatile char aligned[64];
    volatile char *dynamic = __builtin_alloca(size);
    aligned[0] = dynamic[0] = 1;
    sink = spin(STEPS) + aligned[0];
}

static void on_signal(int number)
{
    sink = spin(STEPS) + number; // NOLINT(bugprone-signal-handler): it only computes
}

static void *work_for_ever(void *unused)
{
    for (;;)
        in_thread();
    return unused;
}

static void family(char *self, const char *plugin)
{
    if (fork() == 0) {
        in_child();
        execl(self, self, "exec", NULL);
    }
    in_parent();
    wait(NULL);
    unsigned long (*work)(unsigned long, long) = dlsym(dlopen(plugin, RTLD_NOW), "plugin_work");
    sink = work(sink, STEPS);
}

static void serve(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work_for_ever, NULL);
    in_parent();
    puts("ready");
    fflush(stdout);
    alarm(60);
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    const char *trial = argc > 1 ? argv[1] : "";
    struct timespec now;
    if (strcmp(trial, "family") == 0) {
        family(argv[0], argv[2]);
    } else if (strcmp(trial, "exec") == 0) {
        after_exec();
    } else if (strcmp(trial, "recurse") == 0) {
        recurse(20);
    } else if (strcmp(trial, "odd-frames") == 0) {
        signal(SIGUSR1, on_signal);
        raise(SIGUSR1);
        realigned_frame(argc * 100);
        for (long i = 0; i < STEPS / 20; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
    } else if (strcmp(trial, "library") == 0) {
        for (long i = 0; i < STEPS / 100; i++)
            sink = (unsigned long)strtod("3.14159265358979323846e100", NULL); /* parses */
    } else if (strcmp(trial, "serve") == 0) {
        serve();
    } else if (strcmp(trial, "crash") == 0 || strcmp(trial, "fail") == 0) {
        in_parent();
        return trial[0] == 'c' ? raise(SIGSEGV) : 7;
    }
    return 0;
}
