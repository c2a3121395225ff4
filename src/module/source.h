/* The text of a source file, by line. */
#pragma once

#include <glib.h>

#define HL_MAX_SOURCE_SIZE ((guint64)32 * 1000 * 1000)

typedef struct {
    GBytes *bytes;
    gint64 modified; /* nanoseconds; 0 if it did not come from disk */
    char *text;
    GPtrArray *lines;
} HlSource;

HlSource *hl_source_new(GBytes *bytes);

/* NULL if `path` is not a readable regular file within the limit. */
HlSource *hl_source_read(const char *path);

void hl_source_free(HlSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSource, hl_source_free)

/* Counted from 1, without its line ending. NULL if there is no such line, or `source` is NULL. */
const char *hl_source_line(HlSource *source, guint line);
