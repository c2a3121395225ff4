/* Plain calls to trace: `many COUNT`, `outlier` or `sort`. Prints what it measured, as "name value". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define REAL __attribute__((noinline))

static volatile unsigned long sink;

REAL void step(unsigned long x)
{
    x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
    sink = x ^ x >> 32;
}

REAL void many(unsigned long count)
{
    for (unsigned long i = 0; i < count; i++)
        step(i);
}

REAL void look_up(int key)
{
    if (key == 7777)
        usleep(300000);
    for (int i = 0; i < 50; i++)
        sink += key;
}

REAL void from_cache(int key)
{
    look_up(key);
    sink += 1;
}

REAL void from_disk(int key)
{
    look_up(key);
    sink += 2;
}

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* One call in 10,000 is slow. It comes late in the run, and by the rarer of two ways. */
REAL void outlier(void)
{
    long start = now();
    usleep(100000);
    for (int key = 0; key < 10000; key++) {
        long before = now();
        if (key % 1000 == 777)
            from_disk(key);
        else
            from_cache(key);
        if (key == 7777)
            printf("duration %ld\nstart %ld\n", now() - before, before - start);
    }
    printf("thread %ld\n", syscall(SYS_gettid));
}

static long comparisons;

static int compare(const void *left, const void *right)
{
    comparisons++;
    return *(const int *)left - *(const int *)right;
}

REAL void sort(void)
{
    int values[200];
    for (int round = 0; round < 50; round++) {
        for (int i = 0; i < 200; i++)
            values[i] = (i * 7919 + round) % 211;
        qsort(values, 200, sizeof *values, compare);
    }
    printf("comparisons %ld\n", comparisons);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "many") == 0)
        many(strtoul(argv[2], NULL, 10));
    else if (argc == 2 && strcmp(argv[1], "outlier") == 0)
        outlier();
    else if (argc == 2 && strcmp(argv[1], "sort") == 0)
        sort();
    else
        return 7;
    puts("finished 1");
    return 0;
}
