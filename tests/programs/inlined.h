/* What inlined_codec.c gives to inlined.c. Only link-time optimisation can inline it there. */
#pragma once

#include <stddef.h>

/* An effect that the compiler must keep, so that it cannot hoist, merge or delete the call that has it. */
extern volatile unsigned long noted;

size_t encode_runs(const unsigned char *bytes, size_t size, unsigned char *out);
unsigned adler(const unsigned char *bytes, size_t size);
size_t put_varint(unsigned long value, unsigned char *out);
