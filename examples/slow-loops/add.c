/* Adds two arrays. GCC vectorises this at -O3, but not at -O2. The fix is a flag. */
#include <stdio.h>

enum { COUNT = 2048 };

__attribute__((noinline)) void add(short *sums, const short *more, int count)
{
    for (int i = 0; i < count; i++)
        sums[i] = (short)(sums[i] + more[i]);
}

int main(int argc, char **argv)
{
    static short sums[COUNT];
    static short more[COUNT];
    for (int i = 0; i < COUNT; i++)
        more[i] = (short)i;
    for (int round = 0; round < 400000; round++)
        add(sums, more, COUNT - argc);
    printf("%d\n", sums[7]);
}
