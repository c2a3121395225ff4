/* Functions that an optimiser folds into one instruction of their caller. */
#include <stdio.h>

#ifdef ALWAYS_INLINE
#define INLINE inline __attribute__((always_inline))
#else
#define INLINE
#endif

static volatile long rounds = 1000;

static INLINE long twice(long value)
{
    return 2 * value;
}

static long next(long value)
{
    return value + 1;
}

int main(int argc, char **argv)
{
    (void)fprintf(stderr, "running %s\n", argv[0]);
    long sum = 0;
    for (long i = 0; i < rounds; i++)
        sum += next(twice(twice(i)));
    printf("sum %ld\n", sum);
    return 0;
}
