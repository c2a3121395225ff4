/* An import is one foreign file that is being read into a Profile. This is what the readers share: lines,
 * names, stacks and metrics, and the count of lines that made no sense. */
#pragma once

#include "store/limits.h"

/* One file being read into a profile. */
typedef struct {
    const char *name; /* for messages */
    HlCursor bytes;
    gint64 modified;        /* nanoseconds; 0 if unknown */
    const guint8 *resident; /* in a mapped file, the first page that was not given back; else NULL */
    const HlContext *context;
    HlProfile *profile;

    GHashTable *locations; /* of named frames, by a key; plus one */
    GHashTable *modules;   /* by path; plus one */
    const char *clock;     /* the event that is the metric "cpu" */
    const char *program;   /* the path of the main executable, if the file tells it */
    GStringChunk *keys;    /* together, so that they stay in the cache */
    GString *key;
    GString *line;
    guint line_number;
    guint bad_lines;
    guint first_bad_line;
    guint64 expanded; /* the bytes of all the names that frames have brought */
    GError *refusal;  /* once a limit is passed; there are then no more lines, and frames have no names */
} HlImport;

typedef struct {
    const char *name;
    /* From the start of the contents, which are inflated and, if they were UTF-16, UTF-8. */
    gboolean (*recognises)(HlCursor bytes);
    gboolean (*read)(HlImport *import, GError **error);
    gboolean is_distinctive; /* no other format looks like it, so `recognises` alone decides */
} HlImporter;

extern const HlImporter hl_callgrind_importer;
extern const HlImporter hl_dhat_importer;
extern const HlImporter hl_folded_importer;
extern const HlImporter hl_massif_importer;
extern const HlImporter hl_perf_data_importer;
extern const HlImporter hl_perf_script_importer;
extern const HlImporter hl_pprof_importer;

/* A frame known only by name. All but `name` may be NULL or 0. */
typedef struct {
    const char *name;
    const char *module;
    const char *file;
    guint32 line;
    guint32 first_line; /* of its function */
    /* The name is as a C++ or Rust demangler prints it. Otherwise it is kept as it is, unless it is mangled.
     */
    gboolean is_demangled;
} HlNamedFrame;

/* `frames` are the inline chain, innermost first. */
guint32 hl_import_location(HlImport *import, const HlNamedFrame *frames, guint count);

/* The stack of `locations` (guint32), innermost first. */
guint32 hl_import_stack(HlImport *import, GArray *locations);

/* The metric of a perf event, added if it is new; HL_NO_ID past the limit. The first clock is the metric
 * "cpu". */
guint32 hl_import_event(HlImport *import, const char *event);

/* Adds a sample that has a value for one metric only. */
void hl_import_sample(HlImport *import, HlSample sample, guint32 metric, double value);

/* Counts times from the first sample. */
void hl_import_settle_times(HlImport *import);

/* The next line of `text`, without its ending or trailing spaces, in `line`; NULL after the last. One that
 * passes the limit is cut, just past that. */
char *hl_take_line(HlCursor *text, GString *line);

void hl_fail_long_line(GError **error);

/* The same from the import's own bytes, counting. It may be changed, and lasts until the next call. */
char *hl_import_line(HlImport *import);

/* Lets go of the pages of the file that lie well before `position`. They come back if they are read again. */
void hl_import_release(HlImport *import, HlCursor position);

/* Counts the current line as one that cannot be read. */
void hl_import_reject_line(HlImport *import);

/* Marks the profile as incomplete. */
void hl_import_cut_off(HlImport *import);
