/* Loops in which `explain` has nothing to find, once they are built with -O3 for this processor. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))

enum { COUNT = 4096 };

typedef struct Node {
    struct Node *next;
    long value;
} Node;

KEPT void add_arrays(float *restrict sums, const float *restrict more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += more[i];
}

KEPT unsigned sum_integers(const unsigned *numbers, size_t count)
{
    unsigned sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += numbers[i];
    return sum;
}

KEPT void divide_by_constant(unsigned *restrict out, const unsigned *restrict in, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = in[i] / 7;
}

KEPT size_t find_number(const unsigned *numbers, size_t count, unsigned wanted)
{
    size_t i = 0;
    while (i < count && numbers[i] != wanted)
        i++;
    return i;
}

KEPT size_t search_sorted(const unsigned *numbers, size_t count, unsigned wanted)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (numbers[middle] < wanted)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

KEPT long walk_list(const Node *node)
{
    long sum = 0;
    for (; node; node = node->next)
        sum += node->value;
    return sum;
}

KEPT void prefix_sums(unsigned *out, const unsigned *in, size_t count)
{
    unsigned sum = 0;
    for (size_t i = 0; i < count; i++)
        out[i] = sum += in[i];
}

KEPT unsigned histogram_on_stack(const unsigned *numbers, size_t count)
{
    unsigned counts[256] = {0};
    for (size_t i = 0; i < count; i++)
        counts[numbers[i] & 255]++;
    return counts[numbers[7] & 255];
}

KEPT uint64_t four_hashes(const unsigned *numbers, size_t count)
{
    uint64_t states[4] = {1, 2, 3, 4};
    for (size_t i = 0; i + 4 <= count; i += 4)
        for (size_t k = 0; k < 4; k++)
            states[k] = (states[k] ^ (states[k] >> (k + 9)) ^ numbers[i + k]) + (states[k] << 3);
    return states[0] ^ states[1] ^ states[2] ^ states[3];
}

KEPT unsigned call_large_function(const unsigned *numbers, size_t count)
{
    unsigned sum = 0;
    for (size_t i = 0; i + 256 <= count; i += 256)
        sum ^= sum_integers(numbers + i, 256 - (sum & 1));
    return sum;
}

int main(int argc, char **argv)
{
    static unsigned numbers[COUNT];
    static unsigned results[COUNT];
    static float floats[2][COUNT];
    static Node nodes[COUNT];
    size_t count = COUNT - (size_t)argc;
    for (unsigned i = 0; i < COUNT; i++) {
        numbers[i] = 3 * i;
        nodes[i] = (Node){i + 1 < COUNT ? &nodes[i + 1] : NULL, i};
    }
    uint64_t sum = 0;
    for (unsigned round = 0; round < 30000; round++) {
        numbers[0] = round & 1;
        for (int again = 0; again < 8; again++) {
            add_arrays(floats[0], floats[1], count);
            divide_by_constant(results, numbers, count);
            sum += call_large_function(results, count);
        }
        for (unsigned i = 0; i < 100; i++)
            sum += search_sorted(numbers, count, round + 97 * i);
        prefix_sums(results, numbers, count);
        sum += find_number(numbers, count, 2) + (uint64_t)walk_list(nodes + round % 2);
        sum += histogram_on_stack(numbers, count) + four_hashes(numbers, count);
    }
    printf("%llu\n", (unsigned long long)sum);
    return EXIT_SUCCESS;
}
