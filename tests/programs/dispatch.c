/* An interpreter whose loop holds a jump table, and a division in the last of its 32 cases. */
#include <stdio.h>

#define CASE(n)                                               \
    case n:                                                   \
        value = value * (2 * (n) + 3) + (value >> ((n) + 1)); \
        break;
#define FOUR_CASES(n) CASE(n) CASE((n) + 1) CASE((n) + 2) CASE((n) + 3)

__attribute__((noinline)) unsigned long interpret(const unsigned char *code, int length,
                                                  unsigned long divisor)
{
    unsigned long value = 1;
    for (int at = 0; at < length; at++) {
        switch (code[at]) {
            FOUR_CASES(0)
            FOUR_CASES(4)
            FOUR_CASES(8)
            FOUR_CASES(12)
            FOUR_CASES(16)
            FOUR_CASES(20)
            FOUR_CASES(24)
        case 31:
            value = ~(value / divisor);
            break;
        default:
            value++;
        }
    }
    return value;
}

int main(int argc, char **argv)
{
    unsigned char code[256];
    for (int i = 0; i < 256; i++)
        code[i] = (unsigned char)(i % 2 ? 31 : i % 8);
    unsigned long sum = 0;
    for (int round = 0; round < 400000; round++)
        sum += interpret(code, 256 - argc, (unsigned long)round + 3);
    printf("%lu\n", sum);
}
