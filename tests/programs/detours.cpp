// Calls that an exception ends. `nap` and `rest` are as in detours.c.
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <unistd.h>

#define REAL __attribute__((noinline))

static volatile long sink;

REAL void nap()
{
    usleep(20000);
    sink = 1;
}

REAL void rest(std::chrono::steady_clock::time_point started)
{
    std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - started;
    std::printf("before_rest %ld\n", static_cast<long>(elapsed.count()));
    usleep(100000);
    sink = 2;
}

REAL void clean_up()
{
    sink = 3;
}

struct Guard {
    ~Guard()
    {
        clean_up();
    }
};

REAL void fail(int round)
{
    if (round == 999)
        nap();
    if (round % 2)
        throw std::runtime_error("odd");
    sink = 4;
}

__attribute__((always_inline)) inline void inlined_between(int round)
{
    sink = 5;
    fail(round);
    sink = 6;
}

REAL void guarded(int round)
{
    Guard guard;
    inlined_between(round);
}

REAL void pass_on(int round)
{
    try {
        guarded(round);
    } catch (...) {
        sink = 7;
        throw;
    }
}

REAL void unaware(int round)
{
    pass_on(round);
    sink = 8;
}

int main()
{
    auto started = std::chrono::steady_clock::now();
    int caught = 0;
    for (int round = 0; round < 1000; round++) {
        try {
            unaware(round);
        } catch (const std::exception &) {
            caught++;
        }
    }
    rest(started);
    std::printf("caught %d\n", caught);
}
