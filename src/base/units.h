/* Quantities as people write and read them, the same in every locale. */
#pragma once

#include "bytes/cursor.h"

#include <glib.h>
#include <sys/time.h>

#define HL_NS_PER_MS G_GUINT64_CONSTANT(1000000)
#define HL_NS_PER_SECOND G_GUINT64_CONSTANT(1000000000)

/* Returned by value, so that `hl_format_time(ns).text` can be an argument of printf. */
typedef struct {
    char text[40];
} HlFigure;

HlFigure hl_format_time(double ns);     /* 1.25 s */
HlFigure hl_format_bytes(double bytes); /* 12.4 MB, in powers of 1000 */
HlFigure hl_format_count(double count); /* 208,012 */
HlFigure hl_format_share(double part, double whole);

typedef enum { HL_UNIT_COUNT, HL_UNIT_NS, HL_UNIT_BYTES, HL_UNITS } HlValueUnit;

HlFigure hl_format_value(double value, HlValueUnit unit);

/* "count", "ns" or "bytes", as JSON and recordings spell a unit. Any other name is taken for a count. */
const char *hl_value_unit_name(HlValueUnit unit);
HlValueUnit hl_value_unit_by_name(const char *name);

/* "s" unless `count` is 1. */
const char *hl_plural(guint64 count);

/* "1.5", "1.5s", "200ms", "2m". A bare number is seconds. */
gboolean hl_parse_time(const char *text, guint64 *ns, GError **error);

/* "4096", "10MB", "64 KiB". */
gboolean hl_parse_bytes(const char *text, guint64 *bytes, GError **error);

/* CLOCK_MONOTONIC, the clock of every sample. */
guint64 hl_now(void);

/* Of the calling thread. */
guint64 hl_own_cpu_time(void);

guint64 hl_time_of_timeval(struct timeval time);

/* The bytes as lower-case hex digits. */
char *hl_hex(HlCursor bytes);
