/* Threads and processes whose time is easy to miss or to miscount. Each trial prints the truth, by the
 * kernel's own account. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define ROUNDS 2400
#define PAGE 4096L

static volatile unsigned long sink;

/* Shared with child processes. */
static struct {
    double brief;
    double lasting;
} * truth;

static double cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Gives the CPU time that it really took. Reading the clock takes time in the kernel, where nothing is
 * sampled, so a long computation reads it rarely. */
NOINLINE static double compute_for(double seconds)
{
    unsigned long x = sink + 1;
    int steps = seconds < 0.1 ? 20000 : 2000000;
    double began = cpu_time();
    double took = 0;
    while (took < seconds) {
        for (int i = 0; i < steps; i++)
            x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9;
        took = cpu_time() - began;
    }
    sink = x;
    return took;
}

NOINLINE static void *brief(void *unused)
{
    truth->brief += compute_for(0.0008);
    return unused;
}

NOINLINE static void lasting(double seconds)
{
    truth->lasting += compute_for(seconds);
}

static void run_brief_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, brief, NULL);
    pthread_join(thread, NULL);
}

static void run_brief_process(void)
{
    if (fork() == 0) {
        sink = (unsigned long)brief(NULL);
        _exit(0);
    }
    wait(NULL);
}

static void alternate_with(void (*run_brief)(void), int rounds)
{
    for (int i = 0; i < rounds; i++) {
        run_brief();
        lasting(0.001);
    }
}

/* Gives the number of page faults that it caused. */
NOINLINE static double touch_pages(int rounds, int pages, int sleeps)
{
    struct rusage before;
    struct rusage after;
    char *memory = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    getrusage(RUSAGE_THREAD, &before);
    for (int round = 0; round < rounds; round++) {
        for (int page = 0; page < pages; page++)
            ((volatile char *)memory)[page * PAGE] = 1;
        madvise(memory, pages * PAGE, MADV_DONTNEED);
        if (sleeps)
            usleep(1000);
    }
    getrusage(RUSAGE_THREAD, &after);
    return (double)(after.ru_minflt - before.ru_minflt);
}

static void *fault_briefly(void *unused)
{
    truth->brief = touch_pages(1500, 100, 1);
    return unused;
}

static void fault_in_two_ways(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, fault_briefly, NULL);
    pthread_join(thread, NULL);
    truth->lasting = touch_pages(4500, 100, 0);
}

/* Forks twice, as daemons do, and then `more_forks` times at intervals. Writes the id of the last process to
 * a file. */
static void become_daemon(int more_forks)
{
    if (fork() != 0 || daemon(1, 0) != 0)
        exit(0);
    for (int i = 0; i < more_forks; i++) {
        usleep(2000);
        if (fork() != 0)
            _exit(0);
    }
    FILE *file = fopen("daemon.pid", "w");
    fprintf(file, "%d\n", getpid());
    fclose(file);
    alarm(60);
    for (;;)
        lasting(1);
}

/* The child does nothing until the program's parent, which is hotloupe, has ended. But `forks` times it goes
 * on as a new process. */
static void leave_idle_child(int forks)
{
    pid_t recorder = getppid();
    if (fork() != 0)
        return;
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    for (int i = 0; i < forks && kill(recorder, 0) == 0; i++)
        if (fork() > 0)
            _exit(0);
    alarm(60);
    while (kill(recorder, 0) == 0)
        usleep(10000);
    _exit(0);
}

static void allocate(void)
{
    void *volatile block = malloc(5000000);
    free(block);
}

/* The child allocates just as the recording ends: itself, or as `program` if there is one. */
static void leave_brief_child(int delay_us, char *program)
{
    if (fork() != 0)
        return;
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    usleep(delay_us);
    if (program)
        execl(program, program, "allocate", NULL);
    allocate();
    _exit(0);
}

int main(int argc, char **argv)
{
    const char *trial = argc > 1 ? argv[1] : "";
    truth = mmap(NULL, sizeof *truth, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (strcmp(trial, "threads") == 0) {
        alternate_with(run_brief_thread, ROUNDS);
    } else if (strcmp(trial, "processes") == 0) {
        alternate_with(run_brief_process, ROUNDS);
    } else if (strcmp(trial, "burst") == 0) {
        alternate_with(run_brief_thread, ROUNDS / 16);
        lasting(4);
    } else if (strcmp(trial, "faults") == 0) {
        fault_in_two_ways();
    } else if (strcmp(trial, "daemon") == 0) {
        int more_forks = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
        memset(argv[1], 0, strlen(argv[1])); /* as a server does that sets a shorter title */
        become_daemon(more_forks);
    } else if (strcmp(trial, "allocate") == 0) {
        allocate();
    } else if (strcmp(trial, "brief-child") == 0) {
        leave_brief_child((int)strtol(argv[2], NULL, 10), argv[3]);
    } else if (strcmp(trial, "late-child") == 0) {
        leave_idle_child(argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0);
    }
    printf("%f %f\n", truth->brief, truth->lasting);
    return 0;
}
