/* A command that takes as many steps as its argument says, times -DFACTOR, and prints -DANSWER. */
#include <stdio.h>
#include <stdlib.h>

#ifndef FACTOR
#define FACTOR 1
#endif
#ifndef ANSWER
#define ANSWER 42
#endif

__attribute__((noinline)) static void spin(unsigned long steps)
{
    for (unsigned long i = 0, state = 1; i < steps * FACTOR; i++) {
        state = (state ^ state >> 7) * 0x9e3779b97f4a7c15;
        __asm__ volatile("" : "+r"(state));
    }
}

int main(int argc, char **argv)
{
    spin(argc > 1 ? strtoul(argv[1], NULL, 10) : 0);
    printf("%d\n", ANSWER);
    return 0;
}
