/* Needs no header, so that it compiles for any architecture. */
extern long report(const char *text, long value);
extern long limit;
long calls;

static __attribute__((noinline)) long twist(long x)
{
    return (x ^ (x >> 3)) + limit;
}

static inline __attribute__((always_inline)) long step(long sum, long item)
{
    return item > 1000 ? sum - item : sum + twist(item);
}

long total(const long *items, long count)
{
    long sum = 0;
    calls++;
    for (long i = 0; i < count; i++)
        sum = step(sum, items[i]);
    return report("the total", sum) + 1;
}
