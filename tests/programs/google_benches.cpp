// A Google Benchmark program with a name that needs escaping, a unit of its own, and a failure.
#include <benchmark/benchmark.h>

#include <numeric>
#include <vector>

template <typename T> static void sum(benchmark::State &state)
{
    for ([[maybe_unused]] auto turn : state) {
        std::vector<T> numbers(state.range(0), 1);
        benchmark::DoNotOptimize(numbers.data());
        benchmark::DoNotOptimize(std::accumulate(numbers.begin(), numbers.end(), T{}));
    }
}

static void broken(benchmark::State &state)
{
    state.SkipWithError("no input file");
}

BENCHMARK(sum<double>)->Name("sum (a+b)")->Arg(1000)->Arg(100000)->Unit(benchmark::kMicrosecond);
BENCHMARK(broken);
BENCHMARK_MAIN();
