/* gzip, xz and zstd, told by their first bytes. */
#pragma once

#include <glib.h>

typedef enum { HL_WHOLE, HL_CUT_OFF } HlWholeness;

/* The contents, or a new reference to `bytes` if they are not compressed. Contents over `limit` bytes, or
 * over hl_expansion_limit, are refused. A stream that ends early is an error unless `wholeness` is given, to
 * be told so. */
GBytes *hl_decompress(GBytes *bytes, guint64 limit, HlWholeness *wholeness, GError **error);

void hl_append_gzip(GString *out, const void *bytes, gsize size);
