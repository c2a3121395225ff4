/* The SQLite file that holds a recording; docs/recording-format.md is its reference. */
#pragma once

#include "profile/profile.h"

#include <sqlite3.h>

#define HL_FORMAT_VERSION 2

typedef struct {
    sqlite3 *handle;
    char *path;
    GBytes *bytes; /* of one that is in memory */

    guint32 version; /* of the format, if it is read */

    /* Of one that is read: what it costs must be in proportion to its size. */
    guint64 size;
    guint64 inflated;
    guint64 steps;
    gboolean is_too_large;
} HlDatabase;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* A field of HlRun, as a row of the table `run`. */
typedef struct {
    const char *key;
    gsize offset;
    gboolean is_text;
} HlRunField;

/* Ends with a NULL key. */
extern const HlRunField hl_run_fields[];

/* Whether a file that starts with these bytes is a recording, of whatever version. */
gboolean hl_is_recording(HlCursor head);

/* `path` must be absent or empty. */
HlDatabase *hl_database_create(const char *path, GError **error);
HlDatabase *hl_database_open(const char *path, GError **error);
HlDatabase *hl_database_open_bytes(GBytes *bytes, const char *name, GError **error);
HlDatabase *hl_database_ref(HlDatabase *database);
void hl_database_unref(HlDatabase *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlDatabase, hl_database_unref)

/* The parameters are a GVariant tuple, sunk if it is floating, of integers (x), doubles (d) and of what
 * hl_database_text and hl_database_blob give (*). NULL for none. */
sqlite3_stmt *hl_database_query(HlDatabase *database, const char *sql, GVariant *parameters, GError **error);
gboolean hl_database_run(HlDatabase *database, const char *sql, GVariant *parameters, GError **error);

/* Parameters that may be NULL. Text need not be UTF-8. */
GVariant *hl_database_text(const char *text);
GVariant *hl_database_blob(GBytes *bytes);

static inline const char *hl_column_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

#define HL_MAX_BLOB_SIZE ((gsize)512 * 1000 * 1000)

/* The contents of a blob; NULL if it is damaged, or larger than `limit` or than the file may yet expand to.
 */
GBytes *hl_database_inflate(HlDatabase *database, sqlite3_stmt *row, int column, gsize limit);

/* The same, but the result lies in `room`, and holds until that is next used. Fresh memory for each of many
 * large blobs would cost more than inflating them. */
GBytes *hl_database_inflate_into(HlDatabase *database, sqlite3_stmt *row, int column, gsize limit,
                                 GString *room);

/* Sets the error for a file that cannot be read, and returns FALSE. */
gboolean hl_database_damaged(const HlDatabase *database, const char *what, GError **error);
