/* Benchmarks for include/hotloupe.h. -DSTEPS and -DBLOCKS make other builds of them. */
#include "hotloupe.h"

#include <time.h>
#include <unistd.h>

#ifndef STEPS
#define STEPS 100
#endif
#ifndef BLOCKS
#define BLOCKS 3
#endif

__attribute__((noinline)) static unsigned long churn(unsigned long state, size_t size)
{
    for (size_t i = 0; i < size * STEPS; i++)
        state = (state ^ state >> 7) * 0x9e3779b97f4a7c15;
    return state;
}

static unsigned mix(unsigned x)
{
    return x * x / (x % 7 + 1);
}

HOTLOUPE_BENCH(churn, 10, 100)
{
    HOTLOUPE_LOOP {
        hotloupe_keep(churn(hotloupe_black_box(1UL), size));
    }
}

HOTLOUPE_BENCH(blocks)
{
    void *set_up = hotloupe_black_box((char *)malloc(5000));
    usleep(3000);
    HOTLOUPE_LOOP {
        for (int i = 0; i < BLOCKS; i++)
            free(hotloupe_black_box((char *)malloc(100)));
    }
    free(set_up);
}

HOTLOUPE_BENCH(careless)
{
    HOTLOUPE_LOOP {
        hotloupe_keep(mix(20));
    }
}

HOTLOUPE_BENCH(careful)
{
    HOTLOUPE_LOOP {
        hotloupe_keep(mix(hotloupe_black_box(20U)));
    }
}

static long nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

/* It goes by the clock, as the core's speed may change between the two sizes. */
HOTLOUPE_BENCH(flat, 10, 1000)
{
    HOTLOUPE_LOOP {
        long end = nanoseconds() + 20000;
        while (nanoseconds() < end)
            continue;
    }
}

HOTLOUPE_MAIN
