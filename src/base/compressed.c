/* Each format inflates into one growing buffer. */
#include "base/compressed.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/units.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#define CHUNK ((gsize)1 << 20)
#define XZ_MEMORY_LIMIT ((guint64)1 << 30)
#define GZIP_LEVEL 6
#define GZIP_WINDOW (16 + MAX_WBITS)

typedef enum { DONE, ENDS_EARLY, DAMAGED } Outcome;

typedef struct {
    guint8 *bytes;
    gsize size;
    gsize capacity;
    guint64 limit;
    gboolean is_too_large;
} Output;

/* Room for CHUNK more bytes, or NULL. */
static guint8 *make_room(Output *out)
{
    if (out->size <= out->limit && out->size + CHUNK > out->capacity) {
        gsize capacity = MIN(2 * out->capacity, out->limit) + CHUNK;
        guint8 *bytes = g_try_realloc(out->bytes, capacity);
        out->capacity = bytes ? capacity : out->capacity;
        out->bytes = bytes ? bytes : out->bytes;
    }
    out->is_too_large = out->size > out->limit || out->size + CHUNK > out->capacity;
    return out->is_too_large ? NULL : out->bytes + out->size;
}

static Outcome inflate_gzip(const guint8 *bytes, gsize size, Output *out)
{
    z_stream stream = {.next_in = (Bytef *)bytes};
    int status = inflateInit2(&stream, GZIP_WINDOW);
    while (status == Z_OK && (stream.next_out = make_room(out))) {
        stream.avail_in = (uInt)MIN((gsize)(bytes + size - stream.next_in), CHUNK);
        stream.avail_out = CHUNK;
        status = inflate(&stream, Z_NO_FLUSH);
        out->size += CHUNK - stream.avail_out;
        /* Files that were joined with cat are one file. */
        if (status == Z_STREAM_END && stream.next_in < bytes + size && *stream.next_in)
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END ? DONE : status == Z_BUF_ERROR ? ENDS_EARLY : DAMAGED;
}

static Outcome inflate_xz(const guint8 *bytes, gsize size, Output *out)
{
    lzma_stream stream = {.next_in = bytes, .avail_in = size};
    lzma_ret status = lzma_stream_decoder(&stream, XZ_MEMORY_LIMIT, LZMA_CONCATENATED);
    while (status == LZMA_OK && (stream.next_out = make_room(out))) {
        stream.avail_out = CHUNK;
        status = lzma_code(&stream, LZMA_FINISH);
        out->size += CHUNK - stream.avail_out;
    }
    lzma_end(&stream);
    return status == LZMA_STREAM_END ? DONE : status == LZMA_BUF_ERROR ? ENDS_EARLY : DAMAGED;
}

static Outcome inflate_zstd(const guint8 *bytes, gsize size, Output *out)
{
    ZSTD_DCtx *stream = ZSTD_createDCtx();
    ZSTD_inBuffer input = {bytes, size, 0};
    ZSTD_outBuffer output = {.size = CHUNK};
    size_t wanted = 1;
    while (!ZSTD_isError(wanted) && (input.pos < size || (wanted && output.pos == CHUNK)) &&
           (output.dst = make_room(out))) {
        output.pos = 0;
        wanted = ZSTD_decompressStream(stream, &output, &input);
        out->size += output.pos;
    }
    ZSTD_freeDCtx(stream);
    return ZSTD_isError(wanted) ? DAMAGED : wanted ? ENDS_EARLY : DONE;
}

GBytes *hl_decompress(GBytes *bytes, guint64 limit, HlWholeness *wholeness, GError **error)
{
    static const struct {
        const char *name;
        const char *magic;
        Outcome (*inflate)(const guint8 *bytes, gsize size, Output *out);
    } formats[] = {{"gzip", "\x1f\x8b", inflate_gzip},
                   {"xz", "\xfd\x37zXZ", inflate_xz},
                   {"zstd", "\x28\xb5\x2f\xfd", inflate_zstd}};
    gsize size;
    const guint8 *data = g_bytes_get_data(bytes, &size);
    for (guint i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (size < strlen(formats[i].magic) || memcmp(data, formats[i].magic, strlen(formats[i].magic)) != 0)
            continue;
        Output out = {.limit = MIN(limit, hl_expansion_limit(size))};
        Outcome outcome = formats[i].inflate(data, size, &out);
        g_autoptr(GBytes) contents = g_bytes_new_take(out.bytes, out.size);
        if (wholeness && outcome == ENDS_EARLY)
            *wholeness = HL_CUT_OFF;
        if (out.is_too_large || out.size > out.limit)
            hl_fail(error, HL_ERROR_FAILED,
                    "its %s contents are larger than the limit of %s, or than the free memory\n"
                    "if you trust it, unpack it first",
                    formats[i].name, hl_format_bytes((double)out.limit).text);
        else if (outcome == DAMAGED || (outcome == ENDS_EARLY && !wholeness))
            hl_fail(error, HL_ERROR_FAILED,
                    "its %s stream is truncated or damaged\n"
                    "copy it again",
                    formats[i].name);
        else
            return g_steal_pointer(&contents);
        return NULL;
    }
    return g_bytes_ref(bytes);
}

void hl_append_gzip(GString *out, const void *bytes, gsize size)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
    gsize start = out->len;
    g_string_set_size(out, start + libdeflate_gzip_compress_bound(compressor, size));
    g_string_truncate(
        out, start + libdeflate_gzip_compress(compressor, bytes, size, out->str + start, out->len - start));
    libdeflate_free_compressor(compressor);
}
