/* The encoding inside a recording's blobs; docs/recording-format.md is its reference.
 *
 * A blob stands alone: each string and function is spelled out where it first occurs in it, and named by
 * number afterwards. */
#pragma once

#include "base/limits.h"
#include "module/module.h"

#include <math.h>

typedef struct HlPacker HlPacker;

HlPacker *hl_packer_new(void);
void hl_packer_free(HlPacker *packer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlPacker, hl_packer_free)

void hl_pack_number(HlPacker *packer, guint64 value);
void hl_pack_signed(HlPacker *packer, gint64 value);
void hl_pack_id(HlPacker *packer, guint32 id); /* may be HL_NO_ID */
void hl_pack_value(HlPacker *packer, double value);
void hl_pack_bytes(HlPacker *packer, HlCursor bytes);

/* These are told apart by address, and must live until the blob is finished. A string may be NULL. */
void hl_pack_string(HlPacker *packer, const char *text);
void hl_pack_function(HlPacker *packer, const HlFunction *function);

/* Gives the compressed blob, and starts the next. */
GBytes *hl_packer_finish(HlPacker *packer);
GBytes *hl_packer_compress(HlPacker *packer, const void *bytes, gsize size);

/* Reads numbers through `cursor`. What it gives points into the inflated blob or the unpacker. */
typedef struct {
    HlCursor cursor;
    GBytes *bytes;
    GPtrArray *strings;
    GPtrArray *functions;
} HlUnpacker;

/* Takes the inflated blob. NULL gives a failed cursor. */
HlUnpacker *hl_unpacker_new(GBytes *bytes);
void hl_unpacker_free(HlUnpacker *unpacker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlUnpacker, hl_unpacker_free)

/* A number of items still to come, each of at least a byte. */
guint hl_unpack_count(HlUnpacker *unpacker);

/* Fails the cursor unless the id is below `limit`, or is HL_NO_ID. */
static inline guint32 hl_unpack_id(HlUnpacker *unpacker, guint32 limit)
{
    guint64 number = hl_cursor_uleb(&unpacker->cursor);
    if (number <= limit)
        return (guint32)number - 1;
    hl_cursor_fail(&unpacker->cursor);
    return HL_NO_ID;
}

static inline gint64 hl_unpack_signed(HlUnpacker *unpacker)
{
    guint64 number = hl_cursor_uleb(&unpacker->cursor);
    return (gint64)(number & 1 ? ~(number >> 1) : number >> 1);
}

static inline double hl_unpack_value(HlUnpacker *unpacker)
{
    guint64 number = hl_cursor_uleb(&unpacker->cursor);
    double value = number ? (double)(number - 1) : hl_cursor_double(&unpacker->cursor);
    if (isnan(value) || fabs(value) > HL_MAX_VALUE)
        hl_cursor_fail(&unpacker->cursor);
    return value;
}

HlCursor hl_unpack_bytes(HlUnpacker *unpacker);
const char *hl_unpack_string(HlUnpacker *unpacker);

/* Never NULL. */
const HlFunction *hl_unpack_function(HlUnpacker *unpacker);
