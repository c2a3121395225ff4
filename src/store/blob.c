/* Packs and unpacks blobs. */
#include "store/blob.h"

#include <math.h>
#include <zstd.h>

#define COMPRESSION_LEVEL 3
#define LARGEST_EXACT 9007199254740992.0

struct HlPacker {
    GString *bytes;
    HlIdMap strings;
    HlIdMap functions;
    ZSTD_CCtx *compressor;
};

HlPacker *hl_packer_new(void)
{
    HlPacker *packer = g_new(HlPacker, 1);
    *packer = (HlPacker){.bytes = g_string_new(NULL), .compressor = ZSTD_createCCtx()};
    ZSTD_CCtx_setParameter(packer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(packer->compressor, ZSTD_c_checksumFlag, 1);
    return packer;
}

void hl_packer_free(HlPacker *packer)
{
    ZSTD_freeCCtx(packer->compressor);
    hl_id_map_clear(&packer->functions);
    hl_id_map_clear(&packer->strings);
    g_string_free(packer->bytes, TRUE);
    g_free(packer);
}

void hl_pack_number(HlPacker *packer, guint64 value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(packer->bytes, (char)(value | 0x80));
    g_string_append_c(packer->bytes, (char)value);
}

void hl_pack_signed(HlPacker *packer, gint64 value)
{
    hl_pack_number(packer, value < 0 ? ~((guint64)value << 1) : (guint64)value << 1);
}

void hl_pack_id(HlPacker *packer, guint32 id)
{
    hl_pack_number(packer, (guint32)(id + 1));
}

void hl_pack_value(HlPacker *packer, double value)
{
    gboolean is_whole = value >= 0 && value < LARGEST_EXACT && value == floor(value);
    hl_pack_number(packer, is_whole ? (guint64)value + 1 : 0);
    if (!is_whole)
        g_string_append_len(packer->bytes, (const char *)&value, sizeof value);
}

void hl_pack_bytes(HlPacker *packer, HlCursor bytes)
{
    hl_pack_number(packer, bytes.size);
    if (bytes.size)
        g_string_append_len(packer->bytes, (const char *)bytes.bytes, (gssize)bytes.size);
}

/* Writes the item's number, and says whether it is new. */
static gboolean pack_reference(HlPacker *packer, HlIdMap *known, gconstpointer item)
{
    guint32 fresh = (guint32)known->count;
    guint32 id = item ? hl_id_map_intern(known, GPOINTER_TO_SIZE(item), fresh) : HL_NO_ID;
    hl_pack_id(packer, id);
    return id == fresh;
}

void hl_pack_string(HlPacker *packer, const char *text)
{
    if (pack_reference(packer, &packer->strings, text))
        g_string_append_len(packer->bytes, text, (gssize)strlen(text) + 1);
}

void hl_pack_function(HlPacker *packer, const HlFunction *function)
{
    if (!pack_reference(packer, &packer->functions, function))
        return;
    hl_pack_string(packer, function->name);
    hl_pack_string(packer, function->instance);
    hl_pack_string(packer, function->signature);
    hl_pack_string(packer, function->file);
    hl_pack_number(packer, function->line);
    hl_pack_number(packer, function->language);
    hl_pack_number(packer, function->origin);
    hl_pack_number(packer, function->closure_depth);
}

GBytes *hl_packer_compress(HlPacker *packer, const void *bytes, gsize size)
{
    gsize room = ZSTD_compressBound(size);
    void *blob = g_malloc(room);
    gsize used = ZSTD_compress2(packer->compressor, blob, room, bytes, size);
    if (ZSTD_isError(used))
        g_error("cannot compress: %s", ZSTD_getErrorName(used));
    return g_bytes_new_take(g_realloc(blob, used), used);
}

GBytes *hl_packer_finish(HlPacker *packer)
{
    GBytes *blob = hl_packer_compress(packer, packer->bytes->str, packer->bytes->len);
    g_string_truncate(packer->bytes, 0);
    hl_id_map_clear(&packer->strings);
    hl_id_map_clear(&packer->functions);
    return blob;
}

HlUnpacker *hl_unpacker_new(GBytes *bytes)
{
    HlUnpacker *unpacker = g_new(HlUnpacker, 1);
    *unpacker =
        (HlUnpacker){{.failed = true}, bytes, g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free)};
    if (unpacker->bytes)
        unpacker->cursor =
            hl_cursor(g_bytes_get_data(unpacker->bytes, NULL), g_bytes_get_size(unpacker->bytes));
    return unpacker;
}

void hl_unpacker_free(HlUnpacker *unpacker)
{
    g_ptr_array_unref(unpacker->functions);
    g_ptr_array_unref(unpacker->strings);
    g_clear_pointer(&unpacker->bytes, g_bytes_unref);
    g_free(unpacker);
}

guint hl_unpack_count(HlUnpacker *unpacker)
{
    guint64 count = hl_cursor_uleb(&unpacker->cursor);
    if (count <= hl_cursor_left(&unpacker->cursor))
        return (guint)count;
    hl_cursor_fail(&unpacker->cursor);
    return 0;
}

HlCursor hl_unpack_bytes(HlUnpacker *unpacker)
{
    return hl_cursor_slice(&unpacker->cursor, hl_cursor_uleb(&unpacker->cursor));
}

const char *hl_unpack_string(HlUnpacker *unpacker)
{
    guint32 id = hl_unpack_id(unpacker, unpacker->strings->len + 1);
    if (id == unpacker->strings->len)
        g_ptr_array_add(unpacker->strings, (gpointer)hl_cursor_string(&unpacker->cursor));
    return id == HL_NO_ID ? NULL : unpacker->strings->pdata[id];
}

const HlFunction *hl_unpack_function(HlUnpacker *unpacker)
{
    static const HlFunction damaged = {.name = "", .instance = ""};
    guint32 id = hl_unpack_id(unpacker, unpacker->functions->len + 1);
    if (id == unpacker->functions->len) {
        HlFunction *function = g_new0(HlFunction, 1);
        g_ptr_array_add(unpacker->functions, function);
        function->name = hl_unpack_string(unpacker);
        function->instance = hl_unpack_string(unpacker);
        function->signature = hl_unpack_string(unpacker);
        function->file = hl_unpack_string(unpacker);
        function->line = (guint32)hl_cursor_uleb(&unpacker->cursor);
        function->language = (guint8)hl_cursor_uleb(&unpacker->cursor);
        function->origin = (guint8)hl_cursor_uleb(&unpacker->cursor);
        function->closure_depth = (guint8)hl_cursor_uleb(&unpacker->cursor);
    }
    const HlFunction *function = id == HL_NO_ID ? NULL : unpacker->functions->pdata[id];
    if (function && function->name && function->instance)
        return function;
    hl_cursor_fail(&unpacker->cursor);
    return &damaged;
}
