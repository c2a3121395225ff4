/* Loads the tables of a recording into a Profile, trusting none of their numbers. */
#include "store/reader.h"

#include "store/heap.h"
#include "store/limits.h"
#include "store/recorded.h"

typedef struct {
    HlDatabase *database;
    HlProfile *profile;
    const HlContext *context;
} Reader;

/* Gives FALSE for a row that makes no sense. */
typedef gboolean (*ReadRow)(Reader *reader, sqlite3_stmt *row);

static gboolean read_run_field(Reader *reader, sqlite3_stmt *row)
{
    HlRun *run = &reader->profile->run;
    for (const HlRunField *field = hl_run_fields; field->key; field++) {
        if (g_strcmp0(field->key, hl_column_text(row, 0)) != 0)
            continue;
        if (field->is_text)
            G_STRUCT_MEMBER(const char *, run, field->offset) =
                hl_intern(reader->profile->strings, hl_column_text(row, 1));
        else
            G_STRUCT_MEMBER(gint64, run, field->offset) = sqlite3_column_int64(row, 1);
    }
    return run->kind != NULL;
}

static gboolean read_metric(Reader *reader, sqlite3_stmt *row)
{
    return hl_column_text(row, 0) && hl_column_text(row, 1) &&
           hl_profile_add_metric(reader->profile, hl_column_text(row, 0), hl_column_text(row, 1)) <
               HL_MAX_METRICS;
}

static gboolean read_module(Reader *reader, sqlite3_stmt *row)
{
    g_autoptr(HlModule) module = hl_recorded_module_new(reader->database, row, reader->context);
    return hl_profile_add_module(reader->profile, module) == sqlite3_column_int64(row, 0);
}

static gboolean read_thread(Reader *reader, sqlite3_stmt *row)
{
    HlThread thread = {(guint32)sqlite3_column_int64(row, 1), (guint32)sqlite3_column_int64(row, 2),
                       hl_column_text(row, 3), hl_column_text(row, 4)};
    return hl_profile_add_thread(reader->profile, thread) == sqlite3_column_int64(row, 0);
}

static gboolean read_warning(Reader *reader, sqlite3_stmt *row)
{
    if (hl_column_text(row, 0) && hl_column_text(row, 1))
        hl_warn(reader->context->sink, hl_column_text(row, 0), "%s", hl_column_text(row, 1));
    return TRUE;
}

static guint32 required_id(HlUnpacker *blob, guint32 limit)
{
    guint32 id = hl_unpack_id(blob, limit);
    if (id == HL_NO_ID)
        hl_cursor_fail(&blob->cursor);
    return id;
}

static void read_locations(HlProfile *profile, HlUnpacker *blob)
{
    g_autoptr(GArray) frames = hl_array_new(HlFrame);
    while (hl_cursor_left(&blob->cursor) > 0) {
        guint32 module = hl_unpack_id(blob, profile->modules->len);
        guint32 location = hl_profile_add_location(profile, module, hl_cursor_uleb(&blob->cursor));
        g_array_set_size(frames, hl_unpack_count(blob));
        for (guint i = 0; i < frames->len; i++) {
            HlFrame *frame = hl_at(frames, HlFrame, i);
            frame->function = hl_unpack_function(blob);
            frame->file = hl_unpack_string(blob);
            frame->line = (guint32)hl_cursor_uleb(&blob->cursor);
        }
        if (frames->len == 0)
            hl_cursor_fail(&blob->cursor);
        hl_profile_set_frames(profile, location, frames);
    }
}

static void read_stacks(HlProfile *profile, HlUnpacker *blob)
{
    while (hl_cursor_left(&blob->cursor) > 0) {
        guint32 distance = hl_unpack_id(blob, profile->stacks->len);
        hl_push(profile->stacks, HlStackNode,
                distance == HL_NO_ID ? HL_NO_ID : profile->stacks->len - 1 - distance,
                required_id(blob, profile->locations->len));
    }
}

static void read_samples(HlProfile *profile, HlUnpacker *blob)
{
    guint first = profile->samples->len;
    guint count = hl_unpack_count(blob);
    if (count == 0)
        return;
    HlSample *samples = hl_at(g_array_set_size(profile->samples, first + count), HlSample, first);
    for (guint i = 0; i < count; i++)
        samples[i].stack = required_id(blob, profile->stacks->len);
    for (guint i = 0; i < count; i++)
        samples[i].thread = hl_unpack_id(blob, profile->threads->len);
    for (guint i = 0; i < count; i++)
        samples[i].time = (i ? samples[i - 1].time : 0) + (guint64)hl_unpack_signed(blob);
    for (guint metric = 0; metric < profile->metrics->len && !blob->cursor.failed; metric++) {
        double *values =
            hl_at(g_array_set_size(hl_at(profile->metrics, HlMetric, metric)->values, first + count), double,
                  first);
        for (guint i = 0; i < count; i++)
            values[i] = hl_unpack_value(blob);
    }
}

static gboolean read_block(Reader *reader, sqlite3_stmt *row)
{
    static const struct {
        const char *kind;
        void (*read)(HlProfile *profile, HlUnpacker *blob);
    } kinds[] = {{"locations", read_locations},
                 {"stacks", read_stacks},
                 {"samples", read_samples},
                 {"heap", hl_unpack_heap}};
    g_autoptr(HlUnpacker) blob =
        hl_unpacker_new(hl_database_inflate(reader->database, row, 1, HL_MAX_BLOB_SIZE));
    for (guint i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_strcmp0(kinds[i].kind, hl_column_text(row, 0)) == 0)
            kinds[i].read(reader->profile, blob);
    return !blob->cursor.failed;
}

static const struct {
    const char *name;
    const char *sql;
    ReadRow read;
} tables[] = {
    {"run", "SELECT key, value FROM run", read_run_field},
    {"metrics", "SELECT name, unit FROM metrics ORDER BY id", read_metric},
    {"modules",
     "SELECT id, path, build_id, arch, is_executable, has_fixed_addresses, advice FROM modules ORDER BY id",
     read_module},
    {"threads", "SELECT id, pid, tid, name, process FROM threads ORDER BY id", read_thread},
    {"blocks", "SELECT kind, data FROM blocks ORDER BY id", read_block},
    {"warnings", "SELECT kind, text FROM warnings ORDER BY id", read_warning},
};

/* In one transaction, as the recorder may still be writing. Takes `opened`, which may be NULL. */
static HlProfile *read_tables(HlDatabase *opened, guint count, const HlContext *context, GError **error)
{
    g_autoptr(HlDatabase) database = opened;
    if (!database || !hl_database_run(database, "BEGIN", NULL, error))
        return NULL;
    g_autoptr(HlProfile) profile = hl_profile_new("cpu");
    Reader reader = {database, profile, context};
    for (guint i = 0; i < count; i++) {
        g_autoptr(sqlite3_stmt) row = hl_database_query(database, tables[i].sql, NULL, error);
        if (!row)
            return NULL;
        int status = sqlite3_step(row);
        while (status == SQLITE_ROW && tables[i].read(&reader, row))
            status = sqlite3_step(row);
        if (database->is_too_large)
            break;
        if (status != SQLITE_DONE || (tables[i].read == read_metric && profile->metrics->len == 0)) {
            g_autofree char *what = g_strdup_printf("in its table of %s", tables[i].name);
            hl_database_damaged(database, what, error);
            return NULL;
        }
    }
    if (database->is_too_large ? !hl_fail_expansion(database->size, error)
                               : !hl_check_profile(profile, error)) {
        g_prefix_error(error, "cannot read %s: ", database->path);
        return NULL;
    }
    if (profile->heap)
        hl_heap_set_apart(profile);
    return hl_database_run(database, "COMMIT", NULL, error) ? g_steal_pointer(&profile) : NULL;
}

HlProfile *hl_recording_read(const char *path, const HlContext *context, GError **error)
{
    return read_tables(hl_database_open(path, error), G_N_ELEMENTS(tables), context, error);
}

HlProfile *hl_recording_peek(const char *path, GError **error)
{
    return read_tables(hl_database_open(path, error), 1, NULL, error);
}

HlProfile *hl_recording_read_bytes(GBytes *bytes, const char *name, const HlContext *context, GError **error)
{
    return read_tables(hl_database_open_bytes(bytes, name, error), G_N_ELEMENTS(tables), context, error);
}
