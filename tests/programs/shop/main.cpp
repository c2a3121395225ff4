#include "geometry/geometry.h"

#include <cstdio>

int main()
{
#ifdef GREETING
    puts("hello");
#endif
    std::vector<float> lengths(10000, 1);
    float total = 0;
    for (int i = 0; i < 20000; i++)
        total += total_length(lengths);
    printf("%g\n", total);
}
