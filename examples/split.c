/* Two functions share the work 90 : 10, and the compiler inlines both into main.
 *
 *     cc -O2 -g split.c -o split && hotloupe cpu ./split
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t scramble(uint64_t x, long steps)
{
    for (long i = 0; i < steps; i++) {
        x ^= x >> 29;
        x *= 0xbf58476d1ce4e5b9;
    }
    return x;
}

static uint64_t checksum(uint64_t x, long steps)
{
    for (long i = 0; i < steps; i++) {
        x ^= x >> 31;
        x *= 0x94d049bb133111eb;
    }
    return x;
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 8000;
    uint64_t x = 1;
    for (long round = 0; round < rounds; round++) {
        x = scramble(x, 90000);
        x = checksum(x, 10000);
    }
    printf("%016lx\n", x);
    return 0;
}
