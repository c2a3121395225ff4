#include "../geometry/geometry.h"

#include <benchmark/benchmark.h>

static void lengths(benchmark::State &state)
{
    std::vector<float> all(1000, 1);
    for ([[maybe_unused]] auto round : state)
        benchmark::DoNotOptimize(total_length(all));
}
BENCHMARK(lengths);
