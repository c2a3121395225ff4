/* A socket filter that only computes. */
static __attribute__((noinline)) unsigned stir(unsigned x)
{
    for (int i = 0; i < 500; i++)
        x = (x ^ (x >> 7)) * 2654435761U;
    return x;
}

__attribute__((section("socket"), used)) int busy_filter(const unsigned *packet_length)
{
    return (int)(stir(*packet_length) & 1);
}

__attribute__((section("license"), used)) const char licence[] = "Dual MIT/GPL";
