/* Hashes four texts. Each step of a hash waits for the one before, but the steps of four hashes can overlap.
 */
#include <stdint.h>
#include <stdio.h>

enum { TEXTS = 4, LENGTH = 4096 };

static uint64_t step(uint64_t state, unsigned char byte)
{
    return (state ^ byte) * 0x100000001b3;
}

__attribute__((noinline)) void hash(uint64_t *states, unsigned char texts[TEXTS][LENGTH])
{
#ifndef FIXED
    for (int text = 0; text < TEXTS; text++) {
        uint64_t state = states[text];
        for (int i = 0; i < LENGTH; i++)
            state = step(state, texts[text][i]);
        states[text] = state;
    }
#else
    uint64_t a = states[0], b = states[1], c = states[2], d = states[3];
    for (int i = 0; i < LENGTH; i++) {
        a = step(a, texts[0][i]);
        b = step(b, texts[1][i]);
        c = step(c, texts[2][i]);
        d = step(d, texts[3][i]);
    }
    states[0] = a, states[1] = b, states[2] = c, states[3] = d;
#endif
}

int main(void)
{
    static unsigned char texts[TEXTS][LENGTH];
    uint64_t states[TEXTS] = {1, 2, 3, 4};
    for (int i = 0; i < TEXTS * LENGTH; i++)
        texts[i / LENGTH][i % LENGTH] = (unsigned char)(i % 251);
    for (int round = 0; round < 15000; round++)
        hash(states, texts);
    printf("%llx\n", (unsigned long long)(states[0] ^ states[1] ^ states[2] ^ states[3]));
}
