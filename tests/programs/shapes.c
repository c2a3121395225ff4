/* Functions whose listings have something to name. */
#include <stdio.h>
#include <stdlib.h>

long counter;
volatile long sink;

__attribute__((noinline)) int answer(void)
{
    return 42;
}

__attribute__((noinline)) double scale(double x)
{
    counter++;
    return x * 2.75;
}

__attribute__((noinline)) void greet(const char *name)
{
    printf("hello, \"%s\"\n", name);
    counter = 0;
}

__attribute__((noinline, cold)) void complain(long index)
{
    fprintf(stderr, "negative item %ld\n", index);
}

__attribute__((noinline)) long checked_sum(const long *items, long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++) {
        if (items[i] < 0) {
            complain(i);
            abort();
        }
        sum += items[i];
    }
    return sum;
}

static inline __attribute__((always_inline)) void churn(long steps)
{
    for (long i = 0; i < steps; i++)
        sink = sink * 3 + i;
}

int main(int argc, char **argv)
{
    long items[] = {argc, 2, 3};
    churn(argc);
    greet(argv[0]);
    churn(argc + 100000000L);
    printf("%f\n", scale(argc));
    churn(argc + 300000000L);
    printf("%ld\n", checked_sum(items, argc > 1 ? 3 : 2));
    churn(argc + 3);
    return answer() - 42;
}
