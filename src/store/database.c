/* Creates and opens the file, and runs statements in it. */
#include "store/database.h"

#include "base/files.h"

#define APPLICATION_ID 0x4c4f5550 /* "LOUP" */
#define APPLICATION_ID_OFFSET 68
#define VERSION_OFFSET 60
#define BUSY_TIMEOUT_MS 5000

#define NUMBER(field)                                \
    {                                                \
#field, G_STRUCT_OFFSET(HlRun, field), FALSE \
    }
#define TEXT(field)                                 \
    {                                               \
#field, G_STRUCT_OFFSET(HlRun, field), TRUE \
    }

const HlRunField hl_run_fields[] = {
    TEXT(kind),        TEXT(command),       TEXT(event),     NUMBER(frequency), NUMBER(started),
    NUMBER(duration),  NUMBER(kernel_time), NUMBER(samples), NUMBER(lost),      NUMBER(truncated),
    NUMBER(has_times), NUMBER(complete),    {NULL}};

static const char schema[] =
    "PRAGMA page_size = 1024; PRAGMA synchronous = OFF; BEGIN;"
    "PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID) "; PRAGMA user_version = " G_STRINGIFY(
        HL_FORMAT_VERSION) ";"
                           "CREATE TABLE run (key TEXT PRIMARY KEY, value) WITHOUT ROWID;"
                           "CREATE TABLE metrics (id INTEGER PRIMARY KEY, name TEXT, unit TEXT);"
                           "CREATE TABLE modules (id INTEGER PRIMARY KEY, path TEXT, build_id TEXT, arch "
                           "TEXT, is_executable, has_fixed_addresses, advice TEXT);"
                           "CREATE TABLE threads (id INTEGER PRIMARY KEY, pid, tid, name TEXT, process TEXT);"
                           "CREATE TABLE blocks (id INTEGER PRIMARY KEY, kind TEXT, data BLOB);"
                           "CREATE TABLE bodies (id INTEGER PRIMARY KEY, data BLOB);"
                           "CREATE TABLE parts (module, start, end, body, PRIMARY KEY (module, start)) "
                           "WITHOUT ROWID;"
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
    return strcmp(hl_cursor_string(&head), "SQLite format 3") == 0 &&
           header_field(head, APPLICATION_ID_OFFSET) == APPLICATION_ID;
}

static gboolean fail(const HlDatabase *database, GError **error)
{
    int code = sqlite3_errcode(database->handle);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        return hl_database_damaged(database, sqlite3_errmsg(database->handle), error);
    int cause = sqlite3_system_errno(database->handle);
    return hl_fail(error, HL_ERROR_FAILED, "%s: %s", database->path,
                   cause && code != SQLITE_FULL ? g_strerror(cause) : sqlite3_errmsg(database->handle));
}

gboolean hl_database_damaged(const HlDatabase *database, const char *what, GError **error)
{
    return hl_fail(error, HL_ERROR_FAILED, "%s is cut off or damaged (%s)\ncopy it again, or record anew",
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

/* A view or virtual table in a stranger's file could compute for ever. */
static gboolean has_only_tables(HlDatabase *database, GError **error)
{
    g_autoptr(sqlite3_stmt) other = hl_database_query(
        database, "SELECT 1 FROM sqlite_master WHERE type NOT IN ('table', 'index') OR rootpage = 0", NULL,
        error);
    return other && (sqlite3_step(other) == SQLITE_DONE ||
                     hl_database_damaged(database, "it holds more than tables", error));
}

static gboolean distrust(HlDatabase *database, GError **error)
{
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    return hl_database_run(database, "PRAGMA cell_size_check = ON", NULL, error) &&
           has_only_tables(database, error);
}

HlDatabase *hl_database_open(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = hl_map_file(path, G_MAXUINT64, NULL, error);
    if (!bytes || !check_header(bytes, path, error))
        return NULL;
    /* Only a recorder killed in the middle of a commit leaves a journal, which SQLite must roll back. */
    g_autofree char *journal = g_strconcat(path, "-journal", NULL);
    g_autoptr(HlDatabase) database = open_database(
        path, g_file_test(journal, G_FILE_TEST_EXISTS) ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY, error);
    return database && distrust(database, error) ? g_steal_pointer(&database) : NULL;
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
    return (is_open || fail(database, error)) && distrust(database, error) ? g_steal_pointer(&database)
                                                                           : NULL;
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
