/* Other tools' profile formats. A reader fills a Profile and is chosen by a file's contents; a writer turns a
 * Reading into a file. Each is a row of a table. */
#pragma once

#include "profile/reading.h"

/* A recording or any format that we import, told by its contents; "-" is standard input. It is resolved. */
HlProfile *hl_profile_open(const char *path, const HlContext *context, GError **error);

/* The same for a file's contents. `modified` is its time in nanoseconds, or 0. */
HlProfile *hl_profile_open_bytes(GBytes *stored, const char *name, gint64 modified, const HlContext *context,
                                 GError **error);

/* The merger of `files`, which end with NULL. Without any it is the folder's newest recording, or its
 * perf.data. */
HlProfile *hl_profile_open_all(char *const *files, const HlContext *context, GError **error);

typedef struct {
    const char *name;
    const char *suffix; /* of its usual file name */
    gboolean is_binary;
    /* Appends the file's contents. */
    gboolean (*write)(const HlReading *reading, GString *out, HlSink *sink, GError **error);
} HlExport;

/* Ends with NULL. */
extern const HlExport *const hl_exports[];

extern const HlExport hl_callgrind_export;
extern const HlExport hl_csv_export;
extern const HlExport hl_firefox_export;
extern const HlExport hl_folded_export;
extern const HlExport hl_pprof_export;
extern const HlExport hl_speedscope_export, hl_chrome_export;
