/* The second file of inlined.c. */
#include "inlined.h"

volatile unsigned long noted;

static inline size_t run_length(const unsigned char *bytes, size_t size)
{
    size_t length = 1;
    while (length < size && bytes[length] == bytes[0])
        length++;
    noted = length;
    return length;
}

size_t put_varint(unsigned long value, unsigned char *out)
{
    size_t size = 0;
    noted = value;
    for (; value >= 128; value >>= 7)
        out[size++] = value | 128;
    out[size++] = value;
    return size;
}

size_t encode_runs(const unsigned char *bytes, size_t size, unsigned char *out)
{
    size_t written = 0;
    noted = size;
    for (size_t at = 0; at < size;) {
        size_t length = run_length(bytes + at, size - at);
        out[written++] = bytes[at];
        written += put_varint(length * 50, out + written);
        at += length;
    }
    return written;
}

unsigned adler(const unsigned char *bytes, size_t size)
{
    unsigned low = 1, high = 0;
    for (size_t i = 0; i < size; i++) {
        low = (low + bytes[i]) % 65521;
        high = (high + low) % 65521;
    }
    noted = high;
    return high << 16 | low;
}
