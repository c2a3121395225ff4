/* Square roots. C's sqrtf must set errno for a negative number, which no vector instruction does. The fix is
 * a flag. */
#include <math.h>
#include <stdio.h>

enum { COUNT = 2048 };

__attribute__((noinline)) void roots(float *out, const float *in, int count)
{
    for (int i = 0; i < count; i++)
        out[i] = sqrtf(in[i]);
}

int main(int argc, char **argv)
{
    static float in[COUNT];
    static float out[COUNT];
    for (int i = 0; i < COUNT; i++)
        in[i] = (float)i;
    for (int round = 0; round < 100000; round++)
        roots(out, in, COUNT - argc);
    printf("%.3f\n", out[100]);
}
