/* Holds 1,000,000 bytes at its peak, from two lines, and leaks 1,000. */
#include <stdlib.h>

void *volatile kept;

static __attribute__((noinline)) void *reserve(size_t size)
{
    kept = malloc(size);
    return kept;
}

int main(void)
{
    void *large = reserve(900000);
    void *small = reserve(100000);
    free(large);
    free(small);
    return reserve(1000) == NULL;
}
