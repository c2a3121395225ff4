// Functions that an optimiser folds into one instruction of their caller. One has two instances.
#include <cstdio>
#include <vector>

static volatile int rounds = 1000;

template <typename Number> inline Number twice(Number value)
{
    return 2 * value;
}

static long next(long value)
{
    return value + 1;
}

int main(int argc, char **argv)
{
    (void)std::fprintf(stderr, "running %s\n", argv[0]);
    std::vector<long> sums(1);
    for (int i = 0; i < rounds; i++)
        sums[0] += next(twice<long>(twice<int>(i)));
    std::printf("sum %ld\n", sums[0]);
}
