// The work of planted.c as benchmarks: for Google Benchmark with -DGOOGLE, and otherwise for hotloupe.h.
// The first use of anything costs extra, and so does the set-up; neither is part of an iteration.
#include <cstdlib>
#include <ctime>
#include <unistd.h>

#define WORK
#include "planted.c" // NOLINT(bugprone-suspicious-include)

static void iterate()
{
    static const bool is_ready = (work(500), true);
    work(is_ready ? 10 : 0);
    for (int i = 0; i < PERCENT / 100; i++) {
        void *volatile block = malloc(1);
        free(block);
    }
}

static void iterate_by_the_clock()
{
    timespec now;
    iterate();
    clock_gettime(CLOCK_MONOTONIC, &now);
    iterate();
}

#ifdef GOOGLE
#include <benchmark/benchmark.h>

static void plain(benchmark::State &state)
{
    work(500);
    for (auto _ : state)
        iterate();
}
BENCHMARK(plain);

static void with_input(benchmark::State &state)
{
    for (auto _ : state) {
        state.PauseTiming();
        work(500);
        state.ResumeTiming();
        iterate();
    }
}
BENCHMARK(with_input)->Iterations(3);

static void twice(benchmark::State &state)
{
    for (auto _ : state)
        iterate_by_the_clock();
}
BENCHMARK(twice);

// Since 1.9.3, Google Benchmark's own main starts like this, to turn address randomisation off.
int main(int argc, char **argv)
{
    if (!getenv("STARTED_AGAIN") && setenv("STARTED_AGAIN", "1", 1) == 0)
        execv(argv[0], argv);
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}
#else
#include "hotloupe.h"

HOTLOUPE_BENCH(plain)
{
    work(500);
    HOTLOUPE_LOOP {
        iterate();
    }
}

#ifndef WITHOUT_TWICE
HOTLOUPE_BENCH(twice)
{
    HOTLOUPE_LOOP {
        iterate_by_the_clock();
    }
}
#endif

HOTLOUPE_MAIN
#endif
