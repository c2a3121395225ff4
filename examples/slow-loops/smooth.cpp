// Runs 24 moving averages over one signal. Their states do not fit into the 16 vector registers; 12 of them
// do.
#include <array>
#include <cstdio>
#include <utility>
#include <vector>

constexpr size_t FILTERS = 24;

template <size_t... K>
static inline void run_filters(double *averages, const std::vector<double> &signal, std::index_sequence<K...>)
{
    double state[] = {averages[K]...};
    for (double sample : signal)
        ((state[K] = state[K] * 0.5 + sample), ...);
    ((averages[K] = state[K]), ...);
}

__attribute__((noinline)) void smooth(double *averages, const std::vector<double> &signal)
{
#ifndef FIXED
    run_filters(averages, signal, std::make_index_sequence<FILTERS>());
#else
    run_filters(averages, signal, std::make_index_sequence<FILTERS / 2>());
    run_filters(averages + FILTERS / 2, signal, std::make_index_sequence<FILTERS / 2>());
#endif
}

int main()
{
    std::vector<double> signal(2048, 1.5);
    std::array<double, FILTERS> averages{};
    for (int round = 0; round < 30000; round++)
        smooth(averages.data(), signal);
    std::printf("%.3f\n", averages[FILTERS - 1]);
}
