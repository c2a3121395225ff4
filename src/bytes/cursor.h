/* The bounds-checked cursor through which all foreign bytes are read.
 *
 * Failure is sticky: a read past the end gives zero and sets `failed`, so a parser reads a whole
 * record and checks once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *bytes;
    size_t size;
    size_t at;
    bool big_endian;
    bool failed;
} HlCursor;

static inline HlCursor hl_cursor(const void *bytes, size_t size)
{
    return (HlCursor){.bytes = (const uint8_t *)bytes, .size = size};
}

static inline size_t hl_cursor_left(const HlCursor *cursor)
{
    return cursor->size - cursor->at;
}

static inline void hl_cursor_fail(HlCursor *cursor)
{
    cursor->failed = true;
    cursor->at = cursor->size;
}

static inline void hl_cursor_seek(HlCursor *cursor, uint64_t offset)
{
    if (offset > cursor->size || cursor->failed)
        hl_cursor_fail(cursor);
    else
        cursor->at = offset;
}

/* Moves past `count` bytes; false if there are fewer. */
static inline bool hl_cursor_skip(HlCursor *cursor, uint64_t count)
{
    if (count > hl_cursor_left(cursor))
        hl_cursor_fail(cursor);
    else
        cursor->at += count;
    return !cursor->failed;
}

/* The next `count` bytes, in place; NULL if there are fewer. */
static inline const uint8_t *hl_cursor_take(HlCursor *cursor, uint64_t count)
{
    size_t at = cursor->at;
    return hl_cursor_skip(cursor, count) && cursor->bytes ? cursor->bytes + at : NULL;
}

/* A cursor over the next `count` bytes, which this one moves past. */
static inline HlCursor hl_cursor_slice(HlCursor *cursor, uint64_t count)
{
    const uint8_t *bytes = hl_cursor_take(cursor, count);
    return (HlCursor){.bytes = bytes,
                      .size = bytes ? count : 0,
                      .big_endian = cursor->big_endian,
                      .failed = cursor->failed};
}

/* A cursor over the same bytes, placed at `offset`. */
static inline HlCursor hl_cursor_at(HlCursor cursor, uint64_t offset)
{
    hl_cursor_seek(&cursor, offset);
    return cursor;
}

/* An unsigned integer of 1 to 8 bytes. */
static inline uint64_t hl_cursor_uint(HlCursor *cursor, size_t size)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only little-endian hosts are supported");
    if (size == 0 || size > sizeof(uint64_t))
        hl_cursor_fail(cursor);
    const uint8_t *bytes = hl_cursor_take(cursor, size);
    if (!bytes)
        return 0;
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return cursor->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static inline uint8_t hl_cursor_u8(HlCursor *cursor)
{
    return (uint8_t)hl_cursor_uint(cursor, 1);
}

static inline uint16_t hl_cursor_u16(HlCursor *cursor)
{
    return (uint16_t)hl_cursor_uint(cursor, 2);
}

static inline uint32_t hl_cursor_u32(HlCursor *cursor)
{
    return (uint32_t)hl_cursor_uint(cursor, 4);
}

static inline uint64_t hl_cursor_u64(HlCursor *cursor)
{
    return hl_cursor_uint(cursor, 8);
}

/* A signed integer of 1 to 8 bytes. */
static inline int64_t hl_cursor_int(HlCursor *cursor, size_t size)
{
    uint64_t value = hl_cursor_uint(cursor, size);
    uint64_t sign = 1ULL << ((8 * size - 1) & 63);
    return (int64_t)((value ^ sign) - sign);
}

static inline float hl_cursor_float(HlCursor *cursor)
{
    uint32_t bits = hl_cursor_u32(cursor);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double hl_cursor_double(HlCursor *cursor)
{
    uint64_t bits = hl_cursor_u64(cursor);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t hl_cursor_leb(HlCursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = hl_cursor_u8(cursor);
        if (shift < 64) {
            value |= (uint64_t)(byte & 0x7f) << shift;
            shift += 7;
        }
    } while (byte & 0x80);
    if (is_signed && shift < 64 && (byte & 0x40))
        value |= ~0ULL << shift;
    return cursor->failed ? 0 : value;
}

static inline uint64_t hl_cursor_uleb(HlCursor *cursor)
{
    /* Most numbers are small, and recordings hold millions. */
    if (hl_cursor_left(cursor) >= 4) {
        const uint8_t *bytes = cursor->bytes + cursor->at;
        uint64_t value = 0;
#pragma GCC unroll 4
        for (unsigned i = 0; i < 4; i++) {
            value |= (uint64_t)(bytes[i] & 0x7f) << 7 * i;
            if (bytes[i] < 0x80) {
                cursor->at += i + 1;
                return value;
            }
        }
    }
    return hl_cursor_leb(cursor, false);
}

static inline int64_t hl_cursor_sleb(HlCursor *cursor)
{
    return (int64_t)hl_cursor_leb(cursor, true);
}

/* A NUL-terminated string, in place; "" if the NUL is missing. */
static inline const char *hl_cursor_string(HlCursor *cursor)
{
    size_t left = hl_cursor_left(cursor);
    size_t length = left ? strnlen((const char *)cursor->bytes + cursor->at, left) : 0;
    const uint8_t *text = hl_cursor_take(cursor, length + 1);
    return text ? (const char *)text : "";
}

/* The contents of a DWARF record that starts with its length, in the 32-bit or the 64-bit form. */
static inline HlCursor hl_cursor_dwarf_record(HlCursor *cursor, uint8_t *offset_size)
{
    uint64_t length = hl_cursor_u32(cursor);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return hl_cursor_slice(cursor, length == UINT32_MAX ? hl_cursor_u64(cursor) : length);
}
