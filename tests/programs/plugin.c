/* A library for `antics` to load. */
unsigned long plugin_work(unsigned long x, long steps)
{
    for (long i = 0; i < steps; i++)
        x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x;
}
