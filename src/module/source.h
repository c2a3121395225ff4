/* The text of a source file, by line. */
#pragma once

#include "base/context.h"

#define HL_MAX_SOURCE_SIZE ((guint64)32 * 1000 * 1000)

typedef struct {
    GBytes *bytes;
    gboolean is_local; /* it is a file here, not a recording's copy */
    gint64 modified;   /* of that file, in nanoseconds */
    char *text;
    GPtrArray *lines;
} HlSource;

HlSource *hl_source_new(GBytes *bytes);

/* NULL if `path` is not a readable regular file within the limit. */
HlSource *hl_source_read(const char *path);

#define HL_SOURCE_WITHHELD "source-withheld"

/* If it is, gives a warning of that kind. `source` may be NULL. */
gboolean hl_source_is_withheld(const HlSource *source, const HlContext *context);

void hl_source_free(HlSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSource, hl_source_free)

/* Counted from 1, without its line ending. NULL if there is no such line, or `source` is NULL. */
const char *hl_source_line(HlSource *source, guint line);
