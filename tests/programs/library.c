/* A library for library_user.c. -DNAME names the function that tells its builds apart. */
#ifndef NAME
#define NAME linked
#endif

static volatile unsigned long sink;

__attribute__((always_inline)) static inline void stir(int steps)
{
    sink = 1;
    for (int i = 0; i < steps; i++)
        sink = sink * 3 + i;
}

__attribute__((noinline)) static void NAME(int steps)
{
    sink = 2;
    stir(steps);
    sink = 3;
}

void enter_library(int calls)
{
    for (int i = 0; i < calls; i++)
        NAME(i % 7);
}
