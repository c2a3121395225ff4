/* Creates and opens the file, and runs statements in it. */
#include "store/database.h"

#include "base/files.h"
#include "store/journal.h"
#include "store/limits.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <zstd.h>

#define APPLICATION_ID 0x4c4f5550 /* "LOUP" */
#define APPLICATION_ID_OFFSET 68
#define VERSION_OFFSET 60
#define JOURNAL_MODE_OFFSET 19
#define WRITE_AHEAD_MODE 2
#define BUSY_TIMEOUT_MS 5000

/* Of SQLite's virtual machine. A sound file takes about one for each byte at the most. */
#define STEPS_PER_BYTE 20
#define STEPS_PER_CHECK 1000

#define NUMBER(field)                                \
    {                                                \
#field, G_STRUCT_OFFSET(HlRun, field), FALSE \
    }
#define TEXT(field)                                 \
    {                                               \
#field, G_STRUCT_OFFSET(HlRun, field), TRUE \
    }

const HlRunField hl_run_fields[] = {TEXT(kind),
                                    TEXT(command),
                                    TEXT(event),
                                    NUMBER(frequency),
                                    NUMBER(started),
                                    NUMBER(duration),
                                    NUMBER(kernel_time),
                                    NUMBER(samples),
                                    NUMBER(lost),
                                    NUMBER(truncated),
                                    NUMBER(has_times),
                                    NUMBER(complete),
                                    NUMBER(gaps),
                                    NUMBER(cpu_time),
                                    NUMBER(unseen_time),
                                    NUMBER(exit_code),
                                    NUMBER(cores),
                                    NUMBER(read_calls),
                                    NUMBER(read_bytes),
                                    NUMBER(write_calls),
                                    NUMBER(write_bytes),
                                    NUMBER(resident_memory),
                                    NUMBER(unseen_memory),
                                    NUMBER(runnable_time),
                                    {NULL}};

static const char schema[] =
    "PRAGMA page_size = 1024; PRAGMA synchronous = OFF; BEGIN;"
    "PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID) "; PRAGMA user_version = " G_STRINGIFY(
        HL_FORMAT_VERSION) ";"
                           "CREATE TABLE run (key TEXT PRIMARY KEY, value) WITHOUT ROWID;"
                           "CREATE TABLE metrics (id INTEGER PRIMARY KEY, name TEXT, unit TEXT, wording "
                           "TEXT, "
                           "resource, is_exact, sample_weight, accrues);"
                           "CREATE TABLE modules (id INTEGER PRIMARY KEY, path TEXT, build_id TEXT, arch "
                           "TEXT, is_executable, has_fixed_addresses, advice TEXT);"
                           "CREATE TABLE threads (id INTEGER PRIMARY KEY, pid, tid, name TEXT, process TEXT);"
                           "CREATE TABLE blocks (id INTEGER PRIMARY KEY, kind TEXT, data BLOB);"
                           "CREATE TABLE bodies (id INTEGER PRIMARY KEY, data BLOB);"
                           "CREATE TABLE parts (module, start, end, body, is_merged, "
                           "PRIMARY KEY (module, start)) WITHOUT ROWID;"
                           "CREATE TABLE sources (path TEXT PRIMARY KEY, sha256 TEXT, data BLOB);"
                           "CREATE TABLE warnings (id INTEGER PRIMARY KEY, kind TEXT, text TEXT);"
                           "COMMIT;";

static guint32 header_field(HlCursor head, guint64 offset)
{
    head.big_endian = true;
    hl_cursor_seek(&head, offset);
    return hl_cursor_u32(&head);
}

gboolean hl_is_recording(HlCursor head)
{
    static const char magic[] = "SQLite format 3";
    return head.size >= sizeof magic && memcmp(head.bytes, magic, sizeof magic) == 0 &&
           header_field(head, APPLICATION_ID_OFFSET) == APPLICATION_ID;
}

static gboolean fail(const HlDatabase *database, GError **error)
{
    int code = sqlite3_errcode(database->handle);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR || code == SQLITE_INTERRUPT)
        return hl_database_damaged(database, sqlite3_errmsg(database->handle), error);
    int cause = sqlite3_system_errno(database->handle);
    return hl_fail(error, HL_ERROR_FAILED, "%s: %s", database->path,
                   cause && code != SQLITE_FULL ? g_strerror(cause) : sqlite3_errmsg(database->handle));
}

gboolean hl_database_damaged(const HlDatabase *database, const char *what, GError **error)
{
    return hl_fail(error, HL_ERROR_FAILED, "%s is truncated or damaged (%s)\ncopy it again, or record again",
                   database->path, what);
}

static HlDatabase *open_database(const char *path, int flags, GError **error)
{
    g_autoptr(HlDatabase) database = g_atomic_rc_box_new0(HlDatabase);
    database->path = g_strdup(path);
    /* An absolute path cannot be taken for a URI or for ":memory:". */
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *absolute =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
    if (sqlite3_open_v2(absolute, &database->handle, flags, NULL) != SQLITE_OK) {
        fail(database, error);
        return NULL;
    }
    sqlite3_busy_timeout(database->handle, BUSY_TIMEOUT_MS);
    return g_steal_pointer(&database);
}

HlDatabase *hl_database_create(const char *path, GError **error)
{
    g_autoptr(HlDatabase) database = open_database(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
    if (database && sqlite3_exec(database->handle, schema, NULL, NULL, NULL) != SQLITE_OK) {
        fail(database, error);
        return NULL;
    }
    return g_steal_pointer(&database);
}

static gboolean check_header(GBytes *bytes, const char *path, GError **error)
{
    HlCursor head = hl_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    if (!hl_is_recording(head))
        return hl_fail(error, HL_ERROR_FAILED, "%s is %s\n`hotloupe cpu PROGRAM` makes one", path,
                       head.size ? "not a recording" : "empty, not a recording");
    guint32 version = header_field(head, VERSION_OFFSET);
    return version <= HL_FORMAT_VERSION || hl_fail(error, HL_ERROR_FAILED,
                                                   "%s has format version %u, and this hotloupe reads up to "
                                                   "version %d\nopen it with a newer hotloupe",
                                                   path, version, HL_FORMAT_VERSION);
}

/* A view, a virtual table or a computed column in a stranger's file could compute for ever. */
static gboolean has_only_tables(HlDatabase *database, GError **error)
{
    static const char *const others[] = {
        "SELECT 1 FROM sqlite_master WHERE type NOT IN ('table', 'index') OR rootpage = 0",
        "SELECT 1 FROM sqlite_master AS t, pragma_table_xinfo(t.name) WHERE hidden"};
    for (guint i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autoptr(sqlite3_stmt) other = hl_database_query(database, others[i], NULL, error);
        if (!other)
            return FALSE;
        if (sqlite3_step(other) != SQLITE_DONE)
            return hl_database_damaged(database, "it holds more than tables", error);
    }
    return TRUE;
}

/* Pages that refer to one another many times can hold more rows than the file has bytes. */
static int has_worked_too_long(gpointer data)
{
    HlDatabase *database = data;
    return (database->steps += STEPS_PER_CHECK) > STEPS_PER_BYTE * MAX(database->size, 1000000);
}

static gboolean distrust(HlDatabase *database, GBytes *bytes, GError **error)
{
    database->size = g_bytes_get_size(bytes);
    database->version =
        header_field(hl_cursor(g_bytes_get_data(bytes, NULL), database->size), VERSION_OFFSET);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_drop_modules(database->handle, NULL);
    sqlite3_progress_handler(database->handle, STEPS_PER_CHECK, has_worked_too_long, database);
    return hl_database_run(database, "PRAGMA cell_size_check = ON", NULL, error) &&
           hl_database_run(database, "PRAGMA temp_store = MEMORY", NULL, error) &&
           has_only_tables(database, error);
}

/* Even to read, SQLite makes files beside a database that has a write-ahead log, and opens any journal. */
static gboolean check_neighbours(GBytes *bytes, const char *path, const char *log, const char *journal,
                                 GError **error)
{
    HlCursor mode =
        hl_cursor_at(hl_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)), JOURNAL_MODE_OFFSET);
    if (hl_cursor_u8(&mode) == WRITE_AHEAD_MODE || g_file_test(log, G_FILE_TEST_EXISTS))
        return hl_fail(
            error, HL_ERROR_FAILED,
            "%s has a write-ahead log, which hotloupe never makes\nif you trust it, open it in sqlite3 "
            "and say PRAGMA journal_mode=DELETE;",
            path);
    struct stat status;
    return stat(journal, &status) != 0 || S_ISREG(status.st_mode) ||
           hl_fail(error, HL_ERROR_FAILED, "%s is not a regular file\nremove it", journal);
}

HlDatabase *hl_database_open(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = hl_map_file(path, HL_MAX_INPUT_SIZE, NULL, error);
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *log = g_strconcat(real ? real : path, "-wal", NULL);
    g_autofree char *journal = g_strconcat(real ? real : path, HL_JOURNAL_SUFFIX, NULL);
    if (!bytes || !check_header(bytes, path, error) || !check_neighbours(bytes, path, log, journal, error))
        return NULL;
    g_autoptr(HlDatabase) database = open_database(path, SQLITE_OPEN_READONLY, error);
    if (!database)
        return NULL;
    if (sqlite3_exec(database->handle, "PRAGMA user_version", NULL, NULL, NULL) == SQLITE_OK ||
        sqlite3_extended_errcode(database->handle) != SQLITE_READONLY_ROLLBACK)
        return distrust(database, bytes, error) ? g_steal_pointer(&database) : NULL;
    g_autoptr(GBytes) undo = hl_map_file(journal, HL_MAX_INPUT_SIZE, NULL, error);
    g_autoptr(GBytes) before = undo ? hl_journal_undo(bytes, undo) : NULL;
    return before ? hl_database_open_bytes(before, path, error) : NULL;
}

HlDatabase *hl_database_open_bytes(GBytes *bytes, const char *name, GError **error)
{
    if (!check_header(bytes, name, error))
        return NULL;
    g_autoptr(HlDatabase) database = g_atomic_rc_box_new0(HlDatabase);
    database->path = g_strdup(name);
    database->bytes = g_bytes_ref(bytes);
    gint64 size = (gint64)g_bytes_get_size(bytes);
    gboolean is_open = sqlite3_open(":memory:", &database->handle) == SQLITE_OK &&
                       sqlite3_deserialize(database->handle, "main", (guint8 *)g_bytes_get_data(bytes, NULL),
                                           size, size, SQLITE_DESERIALIZE_READONLY) == SQLITE_OK;
    return (is_open || fail(database, error)) && distrust(database, bytes, error) ? g_steal_pointer(&database)
                                                                                  : NULL;
}

/* Counts the column's inflated `size` as read. FALSE if that is over a limit. */
static gboolean admit_column(HlDatabase *database, sqlite3_stmt *row, int column, gsize limit, gsize *size)
{
    const void *blob = sqlite3_column_blob(row, column);
    unsigned long long inflated = ZSTD_getFrameContentSize(blob, (gsize)sqlite3_column_bytes(row, column));
    if (inflated > limit)
        return FALSE;
    *size = (gsize)inflated;
    database->inflated += inflated;
    database->is_too_large |= database->inflated > hl_expansion_limit(database->size);
    return !database->is_too_large;
}

static gboolean inflate_column(sqlite3_stmt *row, int column, void *bytes, gsize size)
{
    const void *blob = sqlite3_column_blob(row, column);
    return ZSTD_decompress(bytes, size, blob, (gsize)sqlite3_column_bytes(row, column)) == size;
}

GBytes *hl_database_inflate(HlDatabase *database, sqlite3_stmt *row, int column, gsize limit)
{
    gsize size;
    if (!admit_column(database, row, column, limit, &size))
        return NULL;
    g_autofree void *bytes = g_malloc(size + 1);
    return inflate_column(row, column, bytes, size) ? g_bytes_new_take(g_steal_pointer(&bytes), size) : NULL;
}

GBytes *hl_database_inflate_into(HlDatabase *database, sqlite3_stmt *row, int column, gsize limit,
                                 GString *room)
{
    gsize size;
    if (!admit_column(database, row, column, limit, &size))
        return NULL;
    g_string_set_size(room, size);
    return inflate_column(row, column, room->str, size) ? g_bytes_new_static(room->str, size) : NULL;
}

HlDatabase *hl_database_ref(HlDatabase *database)
{
    return g_atomic_rc_box_acquire(database);
}

static void clear_database(gpointer data)
{
    HlDatabase *database = data;
    sqlite3_close_v2(database->handle);
    g_clear_pointer(&database->bytes, g_bytes_unref);
    g_free(database->path);
}

void hl_database_unref(HlDatabase *database)
{
    g_atomic_rc_box_release_full(database, clear_database);
}

GVariant *hl_database_text(const char *text)
{
    return g_variant_new_maybe(G_VARIANT_TYPE_BYTESTRING, text ? g_variant_new_bytestring(text) : NULL);
}

GVariant *hl_database_blob(GBytes *bytes)
{
    return bytes ? g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE) : hl_database_text(NULL);
}

static void bind(sqlite3_stmt *statement, int index, GVariant *value)
{
    if (g_variant_is_of_type(value, G_VARIANT_TYPE_INT64)) {
        sqlite3_bind_int64(statement, index, g_variant_get_int64(value));
    } else if (g_variant_is_of_type(value, G_VARIANT_TYPE_DOUBLE)) {
        sqlite3_bind_double(statement, index, g_variant_get_double(value));
    } else if (g_variant_is_of_type(value, G_VARIANT_TYPE_BYTESTRING)) {
        sqlite3_bind_blob64(statement, index, g_variant_get_data(value), g_variant_get_size(value),
                            SQLITE_TRANSIENT);
    } else {
        g_autoptr(GVariant) text = g_variant_get_maybe(value);
        sqlite3_bind_text(statement, index, text ? g_variant_get_bytestring(text) : NULL, -1,
                          SQLITE_TRANSIENT);
    }
}

sqlite3_stmt *hl_database_query(HlDatabase *database, const char *sql, GVariant *parameters, GError **error)
{
    g_autoptr(GVariant) owned = parameters ? g_variant_ref_sink(parameters) : NULL;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL) != SQLITE_OK) {
        fail(database, error);
        return NULL;
    }
    for (gsize i = 0; owned && i < g_variant_n_children(owned); i++) {
        g_autoptr(GVariant) value = g_variant_get_child_value(owned, i);
        bind(statement, (int)i + 1, value);
    }
    return statement;
}

gboolean hl_database_run(HlDatabase *database, const char *sql, GVariant *parameters, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = hl_database_query(database, sql, parameters, error);
    return statement && (sqlite3_step(statement) == SQLITE_DONE || fail(database, error));
}
