/* Where the core says what is not a result. The command line decides how it is shown. */
#pragma once

#include <glib.h>

typedef enum {
    HL_SAY_WARNING,
    HL_SAY_STATUS, /* what is being done, where that takes a while */
    HL_SAY_DETAIL, /* what was tried and used, for -v */
} HlSayLevel;

typedef struct {
    char *kind;
    char *text;
} HlWarning;

typedef void (*HlShowFunc)(HlSayLevel level, const char *text, gpointer data);

/* May be used from several threads. */
typedef struct HlSink HlSink;

/* `show` may be NULL, to collect warnings only. */
HlSink *hl_sink_new(HlShowFunc show, gpointer data);

/* A sink that keeps its warnings to itself, and passes all else on to `parent`. */
HlSink *hl_sink_new_holding(HlSink *parent);

void hl_sink_free(HlSink *sink);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSink, hl_sink_free)

/* The same text is said only once. `kind` is a stable word for scripts. */
void hl_warn(HlSink *sink, const char *kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
void hl_say(HlSink *sink, HlSayLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The warnings so far, in order; NULL past the last. The sink owns them. */
const HlWarning *hl_sink_warning(HlSink *sink, guint index);
