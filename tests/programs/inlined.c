/* Parses, filters and packs made-up records, with small functions that an optimiser inlines and reshapes.
 * Link it with inlined_codec.c. */
#include <stdio.h>

#include "inlined.h"

#define REAL __attribute__((noinline))
#define CAPACITY 64

static volatile int rounds = 400;
static unsigned long state = 88172645463325252;

/* No loop and no call, and inlined in many places. */
static inline unsigned draw(unsigned limit)
{
    state = state * 6364136223846793005 + 1442695040888963407;
    noted = state;
    return (state >> 33) % limit;
}

/* Often makes no trip. */
static inline const char *skip_spaces(const char *text)
{
    noted = 1;
    while (*text == ' ')
        text++;
    return text;
}

/* Returns before its loop, from it and after it. */
static inline const char *parse_number(const char *text, int *number)
{
    noted = 2;
    *number = 0;
    if (*text < '0' || *text > '9')
        return text + 1;
    for (; *text >= '0' && *text <= '9'; text++) {
        if (*number > 999)
            return text;
        *number = *number * 10 + *text - '0';
    }
    return text;
}

/* Its first act is to call another inlined function. */
static inline const char *parse_field(const char *text, int *number)
{
    text = skip_spaces(text);
    *number = -1;
    if (*text)
        text = parse_number(text, number);
    noted = 3;
    return text;
}

REAL int parse_record(const char *text, int *fields)
{
    int count = 0;
    while (*text && count < CAPACITY)
        text = parse_field(text, &fields[count++]);
    return count;
}

REAL void make_record(char *text)
{
    unsigned length = draw(8) ? draw(150) : 0;
    for (unsigned i = 0; i < length; i++)
        text[i] = "  0123456789,"[draw(13)];
    text[length] = 0;
}

/* Vectorised, with a scalar remainder. */
static inline int sum(const int *values, int count)
{
    int total = 0;
    for (int i = 0; i < count; i++)
        total += values[i];
    noted = total;
    return total;
}

/* Vectorised behind a check for overlap. */
static inline void blend(int *to, const int *from, int count)
{
    noted = 4;
    for (int i = 0; i < count; i++)
        to[i] = (to[i] + 3 * from[i]) >> 2;
}

/* Unswitched. */
static inline void rescale(int *values, int count, int is_signed)
{
    noted = 5;
    for (int i = 0; i < count; i++) {
        if (is_signed)
            values[i] = values[i] / 2 - 100;
        else
            noted = values[i] ^= 0x55;
    }
}

/* Unrolled until no loop is left. */
static inline unsigned fold_bytes(unsigned word)
{
    unsigned folded = 0;
    for (int i = 0; i < 4; i++)
        folded = folded * 31 + (word >> 8 * i & 255);
    noted = folded;
    return folded;
}

/* The caller branches on the result, so the two ways out may be threaded into it. */
static inline int find(const int *values, int count, int wanted)
{
    noted = 6;
    for (int i = 0; i < count; i++)
        if (values[i] == wanted)
            return i;
    return -1;
}

static inline void insert(int *values, int count, int value)
{
    for (; count > 0 && values[count - 1] > value; count--)
        values[count] = values[count - 1];
    values[count] = value;
    noted = count;
}

static inline void sort(int *values, int count)
{
    noted = 7;
    for (int i = 1; i < count; i++)
        insert(values, i, values[i]);
}

REAL unsigned long filter(int *fields, int count, int *history)
{
    unsigned long result = sum(fields, count);
    rescale(fields, count, (int)(result & 1));
    blend(history, fields, count);
    if (find(fields, count, -100) >= 0)
        result += sum(history, count / 2);
    else
        result ^= fold_bytes(result);
    sort(fields, count);
    return result;
}

REAL void overflow(unsigned long value)
{
    noted = value;
}

/* A jump table, with a case that falls through and one that calls. */
static inline unsigned long apply(unsigned long value, int operation)
{
    noted = 8;
    switch (operation & 7) {
    case 0:
        return value + operation;
    case 1:
        value ^= value >> 3;
        __attribute__((fallthrough));
    case 2:
        return value * 5;
    case 3:
        return value - fold_bytes(operation);
    case 4:
        overflow(value);
        return value >> 1;
    case 5:
        return ~value;
    case 6:
        return value << 2;
    default:
        return value;
    }
}

static inline unsigned long interpret(const int *operations, int count)
{
    unsigned long value = 1;
    noted = 9;
    for (int i = 0; i < count; i++)
        value = apply(value, operations[i]);
    return value;
}

/* Its loop starts at its first instruction. */
static inline int count_digits(unsigned long value)
{
    int digits = 0;
    do {
        noted = value;
        digits++;
    } while (value /= 10);
    return digits;
}

REAL unsigned long pack(const int *fields, int count)
{
    unsigned char bytes[CAPACITY], packed[4 * CAPACITY];
    for (int i = 0; i < CAPACITY; i++)
        bytes[i] = i < count ? fields[i] / 16 : 0;
    size_t size = encode_runs(bytes, count, packed);
    size += put_varint(interpret(fields, count), packed + size);
    return adler(packed, size);
}

int main(void)
{
    static char text[160];
    static int fields[CAPACITY], history[CAPACITY];
    unsigned long result = 0;
    for (int round = rounds; round > 0; round--) {
        make_record(text);
        int count = parse_record(text, fields);
        result += filter(fields, count, history);
        if (draw(4))
            result = result * 3 + pack(fields, count);
        result += count_digits(result);
    }
    printf("%lu\n", result + sum(history, (int)draw(CAPACITY)));
    return 0;
}
