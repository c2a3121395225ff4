/* Formats that hotloupe cannot import, but that people may well give it. Some of them look enough like folded
 * stacks or `perf script` text to be misread, so they are recognised first and refused by name. */
#pragma once

#include "bytes/cursor.h"

typedef struct {
    const char *name;   /* completes "FILE is ..." */
    const char *advice; /* what to do instead */
} HlUnsupportedFormat;

/* The format that the contents start like, or NULL. */
const HlUnsupportedFormat *hl_unsupported_format_of(HlCursor bytes);
