// Keeps 40 checksums of one input. They do not fit into the 16 general registers, but 10 at a time do.
#include <cstdint>
#include <cstdio>
#include <utility>
#include <vector>

constexpr size_t SUMS = 40;

static uint64_t rotate(uint64_t value, size_t bits)
{
    return value << bits | value >> (64 - bits);
}

// One pass over the input, which updates the checksums from FIRST on.
template <size_t FIRST, size_t... K>
static void update(uint64_t *sums, const std::vector<uint64_t> &words, std::index_sequence<K...>)
{
    uint64_t state[] = {sums[FIRST + K]...};
    for (uint64_t word : words)
        ((state[K] = rotate(state[K], FIRST + K + 2) + word), ...);
    ((sums[FIRST + K] = state[K]), ...);
}

__attribute__((noinline)) void sketch(uint64_t *sums, const std::vector<uint64_t> &words)
{
#ifndef FIXED
    update<0>(sums, words, std::make_index_sequence<SUMS>());
#else
    update<0>(sums, words, std::make_index_sequence<10>());
    update<10>(sums, words, std::make_index_sequence<10>());
    update<20>(sums, words, std::make_index_sequence<10>());
    update<30>(sums, words, std::make_index_sequence<10>());
#endif
}

int main()
{
    std::vector<uint64_t> words(1024, 0x9e3779b97f4a7c15);
    uint64_t sums[SUMS] = {};
    for (int round = 0; round < 40000; round++)
        sketch(sums, words);
    std::printf("%llx\n", static_cast<unsigned long long>(sums[0] ^ sums[SUMS - 1]));
}
