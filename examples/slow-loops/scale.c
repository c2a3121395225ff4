/* Divides every element by the same number. */
#include <stdio.h>

enum { COUNT = 2048 };

__attribute__((noinline)) void scale(double *restrict out, const double *restrict in, double divisor)
{
#ifndef FIXED
    for (int i = 0; i < COUNT; i++)
        out[i] = in[i] / divisor;
#else
    double inverse = 1 / divisor;
    for (int i = 0; i < COUNT; i++)
        out[i] = in[i] * inverse;
#endif
}

int main(void)
{
    static double in[COUNT];
    static double out[COUNT];
    for (int i = 0; i < COUNT; i++)
        in[i] = i;
    for (int round = 1; round <= 200000; round++)
        scale(out, in, round);
    printf("%.6f\n", out[COUNT - 1]);
}
