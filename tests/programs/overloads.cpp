// Two overloads, which are two functions, and two instances of a template, which are one.
#include <cstdio>

static volatile long sink;

namespace shape
{
static void area(int steps)
{
    for (int i = 0; i < steps; i++)
        sink = sink + i;
}

static void area(long steps, char mark)
{
    for (long i = 0; i < steps; i++)
        sink = sink ^ mark;
}

template <typename Count> __attribute__((noinline)) void fill(Count steps)
{
    for (Count i = 0; i < steps; i++)
        sink = sink - i;
}
} // namespace shape

int main(int argc, char **argv)
{
    shape::area(argc * 100000000);
    shape::area(argc * 100000000L, *argv[0]);
    shape::fill(argc * 100000000);
    shape::fill(argc * 100000000L);
    std::printf("%ld\n", sink);
}
