// `work::heavy` and `work::light` share the work 90 : 10, through algorithms and lambdas.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace work
{
static uint64_t heavy(uint64_t seed, const std::vector<uint16_t> &items)
{
    return std::accumulate(items.begin(), items.end(), seed, [](uint64_t x, uint16_t item) {
        return (x ^ (x >> 29) ^ item) * 0xbf58476d1ce4e5b9;
    });
}

template <typename Items> static uint64_t light(uint64_t seed, const Items &items)
{
    return std::accumulate(items.begin(), items.end(), seed,
                           [](auto x, auto item) { return (x ^ (x >> 31) ^ item) * 0x94d049bb133111eb; });
}
} // namespace work

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 6000;
    std::vector<uint16_t> many(90000, argc);
    std::vector<uint16_t> few(10000, argc);
    uint64_t x = 1;
    for (long round = 0; round < rounds; round++) {
        x = work::heavy(x, many);
        x = work::light(x, few);
    }
    std::printf("%lu\n", x);
}
