// Two threads, whose lambdas are both written in `main`, share the work 90 : 10. They take turns, so that a
// change in the machine's speed touches both alike.
#include <cstdint>
#include <cstdio>
#include <semaphore.h>
#include <thread>

int main(int argc, char **)
{
    const uint64_t unit = 3000000ULL * argc;
    const int rounds = 30;
    uint64_t result = 1;
    sem_t turns[2];
    sem_init(&turns[0], 0, 1);
    sem_init(&turns[1], 0, 0);
    std::thread big([&] {
        for (int round = 0; round < rounds; round++, sem_post(&turns[1])) {
            sem_wait(&turns[0]);
            uint64_t x = result;
            for (uint64_t i = 0; i < 9 * unit; i++)
                x = (x ^ (x >> 29) ^ i) * 0xbf58476d1ce4e5b9;
            result = x;
        }
    });
    std::thread small([&] {
        for (int round = 0; round < rounds; round++, sem_post(&turns[0])) {
            sem_wait(&turns[1]);
            uint64_t x = result;
            for (uint64_t i = 0; i < unit; i++)
                x = (x ^ (x >> 31) ^ i) * 0x94d049bb133111eb;
            result = x;
        }
    });
    big.join();
    small.join();
    std::printf("%lu\n", result);
}
