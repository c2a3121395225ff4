// The time goes to OpenMP regions, which the compiler moves out of the functions that they are written in.
#include <cstdio>

static unsigned long mix(unsigned long x)
{
    for (unsigned long i = 0; i < 1000; i++)
        x = (x ^ i) * 0x9e3779b97f4a7c15 >> 1;
    return x;
}

template <class Word> __attribute__((noinline)) Word solve(Word steps)
{
    Word sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(1)
    for (Word i = 0; i < steps; i++)
        sum += mix(i);
    return sum;
}

extern "C" __attribute__((noinline)) unsigned long relax(unsigned long steps)
{
    unsigned long sum = 0;
#pragma omp parallel num_threads(1)
#pragma omp task shared(sum)
    for (unsigned long i = 0; i < steps; i++)
        sum += mix(i + 1);
    return sum;
}

int main(int argc, char **)
{
    printf("%lu\n", solve(40000UL * argc) + relax(40000UL * argc));
}
