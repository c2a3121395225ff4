/* Benchmarks in C and C++, for `hotloupe bench`. MIT licence: copy this file into your project.
 *
 *     HOTLOUPE_BENCH(sum, 100, 10000)
 *     {
 *         int *numbers = make_numbers(size);
 *         HOTLOUPE_LOOP {
 *             hotloupe_keep(sum(hotloupe_black_box(numbers), size));
 *         }
 *         free(numbers);
 *     }
 *
 *     HOTLOUPE_MAIN
 *
 * The program only runs iterations when it is asked to; docs/bench.md has the protocol. */
#ifndef HOTLOUPE_H
#define HOTLOUPE_H

#if defined(__STRICT_ANSI__) && !defined(_POSIX_C_SOURCE) && !defined(_GNU_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The compiler must compute the value, and assume that any memory was read and written. */
#define hotloupe_keep(value) __asm__ volatile("" : : "g"(value) : "memory")

/* Gives a number or pointer back, as one about which the compiler knows nothing. */
#define hotloupe_black_box(value)                                  \
    __extension__({                                                \
        __typeof__((value) + 0) hotloupe_hidden = (value);         \
        __asm__ volatile("" : "+r"(hotloupe_hidden) : : "memory"); \
        hotloupe_hidden;                                           \
    })

/* Defines the function bench_NAME, which is run with `size` set to each of the sizes, if any are given. */
#define HOTLOUPE_BENCH(name, ...)                                                                           \
    static void bench_##name(struct hotloupe_run *hotloupe_run, size_t size);                               \
    __attribute__((constructor)) static void hotloupe_add_##name(void)                                      \
    {                                                                                                       \
        static const size_t sizes[] = {0, __VA_ARGS__};                                                     \
        static struct hotloupe_bench bench = {#name, bench_##name, sizes, sizeof sizes / sizeof *sizes - 1, \
                                              NULL};                                                        \
        hotloupe_add(&bench);                                                                               \
    }                                                                                                       \
    static void bench_##name(struct hotloupe_run *hotloupe_run, __attribute__((unused)) size_t size)

/* Only the statement after this is timed. */
#define HOTLOUPE_LOOP                                                           \
    for (unsigned long long hotloupe_left = hotloupe_start(hotloupe_run);       \
         __builtin_expect(hotloupe_left > 0, 1) || hotloupe_stop(hotloupe_run); \
         hotloupe_left--, __extension__({ __asm__ volatile(""                   \
                                                           : "+r"(hotloupe_left)); }))

/* In one file of the program. */
#define HOTLOUPE_MAIN                      \
    struct hotloupe_bench *hotloupe_first; \
    int main(int argc, char **argv)        \
    {                                      \
        return hotloupe_main(argc, argv);  \
    }

/* The rest is how those work. */

struct hotloupe_run {
    unsigned long long iterations;
    long long wall;
    long long cpu;
    int loops_ended;
};

struct hotloupe_bench {
    const char *name;
    void (*function)(struct hotloupe_run *run, size_t size);
    const size_t *sizes; /* from index 1 */
    size_t size_count;
    struct hotloupe_bench *next;
};

#ifdef __cplusplus
extern "C" {
#endif
extern struct hotloupe_bench *hotloupe_first;
#ifdef __cplusplus
}
#endif

static inline void hotloupe_add(struct hotloupe_bench *bench)
{
    struct hotloupe_bench **end = &hotloupe_first;
    while (*end)
        end = &(*end)->next;
    *end = bench;
}

static inline long long hotloupe_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline unsigned long long hotloupe_start(struct hotloupe_run *run)
{
    run->cpu = -hotloupe_clock(CLOCK_PROCESS_CPUTIME_ID);
    run->wall = -hotloupe_clock(CLOCK_MONOTONIC);
    return run->iterations;
}

static inline int hotloupe_stop(struct hotloupe_run *run)
{
    run->wall += hotloupe_clock(CLOCK_MONOTONIC);
    run->cpu += hotloupe_clock(CLOCK_PROCESS_CPUTIME_ID);
    run->loops_ended++;
    return 0;
}

/* Runs the benchmark called `wanted`, or with NULL lists all. Gives whether it was found. */
static inline int hotloupe_visit(const char *wanted, struct hotloupe_run *run, FILE *replies)
{
    char name[512];
    for (struct hotloupe_bench *bench = hotloupe_first; bench; bench = bench->next) {
        for (size_t i = bench->size_count > 0; i <= bench->size_count; i++) {
            snprintf(name, sizeof name, i ? "%s/%zu" : "%s", bench->name, bench->sizes[i]);
            if (!wanted) {
                fprintf(replies, "benchmark %s\n", name);
            } else if (strcmp(wanted, name) == 0) {
                bench->function(run, bench->sizes[i]);
                return 1;
            }
        }
    }
    return 0;
}

/* Gives whether all went well. */
static inline int hotloupe_answer(const char *request, FILE *replies)
{
    struct hotloupe_run run = {0, 0, 0, 0};
    const char *problem = NULL;
    int name_at = 0;
    if (strcmp(request, "list") == 0) {
        hotloupe_visit(NULL, NULL, replies);
        fputs("end\n", replies);
    } else if (strncmp(request, "warm ", strlen("warm ")) == 0) {
        fputs("ready\n", replies);
    } else if (sscanf(request, "run %llu %n", &run.iterations, &name_at) != 1) {
        problem = "unknown request";
    } else if (!hotloupe_visit(request + name_at, &run, replies)) {
        problem = "there is no such benchmark";
    } else if (run.loops_ended != 1) {
        problem = "a benchmark must have one HOTLOUPE_LOOP, and must not leave it early";
    } else {
        fprintf(replies, "took %lld %lld\n", run.wall, run.cpu);
    }
    if (problem)
        fprintf(replies, "error %s\n", problem);
    return fflush(replies) == 0 && !problem;
}

static inline int hotloupe_main(int argc, char **argv)
{
    char request[1024];
    const char *from = getenv("HOTLOUPE_REQUESTS");
    const char *to = getenv("HOTLOUPE_REPLIES");
    if (argc > 2 && strcmp(argv[argc - 2], "--request") == 0)
        return !hotloupe_answer(argv[argc - 1], stdout);
    FILE *requests = from ? fopen(from, "r") : NULL;
    FILE *replies = to ? fopen(to, "w") : NULL;
    if (!requests || !replies) {
        fprintf(stderr, "This program holds benchmarks. Run them with: hotloupe bench %s\n", argv[0]);
        return 2;
    }
    while (fgets(request, sizeof request, requests)) {
        request[strcspn(request, "\n")] = '\0';
        hotloupe_answer(request, replies);
    }
    return 0;
}

#endif
