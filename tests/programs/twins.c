/* Two functions with the same code, which a compiler or linker may merge. Only price_orders does real work.
 */
#include <stdio.h>

#ifndef LINKAGE
#define LINKAGE
#endif

#define STEP(x, i) ((x) = ((x) ^ (i)) * 0x9e3779b97f4a7c15 >> 1)
#define STEPS(x, i) \
    STEP(x, i), STEP(x, (i) + 1), STEP(x, (i) + 2), STEP(x, (i) + 3), STEP(x, (i) + 4), STEP(x, (i) + 5)

__attribute__((noinline)) LINKAGE unsigned long audit_ledger(unsigned long n)
{
    unsigned long x = n;
    for (unsigned long i = 0; i < n; i++)
        STEPS(x, i);
    return x;
}

__attribute__((noinline)) LINKAGE unsigned long price_orders(unsigned long n)
{
    unsigned long x = n;
    for (unsigned long i = 0; i < n; i++)
        STEPS(x, i);
    return x;
}

int main(int argc, char **argv)
{
    printf("%lu\n", price_orders(20000000UL * argc) ^ audit_ledger(1000UL * argc));
}
