// Two threads, whose lambdas are both written in `main`, share the work 90 : 10.
#include <cstdint>
#include <cstdio>
#include <thread>

int main(int argc, char **)
{
    const uint64_t unit = 60000000ULL * argc;
    uint64_t result = 1;
    std::thread big([&] {
        uint64_t x = result;
        for (uint64_t i = 0; i < 9 * unit; i++)
            x = (x ^ (x >> 29) ^ i) * 0xbf58476d1ce4e5b9;
        result = x;
    });
    big.join();
    std::thread small([&] {
        uint64_t x = result;
        for (uint64_t i = 0; i < unit; i++)
            x = (x ^ (x >> 31) ^ i) * 0x94d049bb133111eb;
        result = x;
    });
    small.join();
    std::printf("%lu\n", result);
}
