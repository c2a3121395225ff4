/* Loads the tables of a recording into a Profile, trusting none of their numbers. */
#include "store/reader.h"

#include "profile/completeness.h"
#include "store/heap.h"
#include "store/limits.h"
#include "store/recorded.h"
#include "store/trace.h"

typedef struct {
    HlDatabase *database;
    HlProfile *profile;
    const HlContext *context;
    GString *block; /* the room into which each is inflated */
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

/* Format 1 has only a metric's name and unit. The rest follows from those, and from the kind of the run. */
static HlMetric describe_format_1_metric(const HlRun *run, const char *name, HlValueUnit unit)
{
    HlMetric metric = {name, unit};
    if (hl_metrics_are_alike(&metric, &hl_cpu_metric))
        return hl_cpu_metric;
    if (strcmp(run->kind, "heap") != 0)
        return metric;
    for (guint i = 0; i < HL_HEAP_METRICS; i++)
        if (hl_metrics_are_alike(&metric, &hl_heap_metrics[i]))
            return hl_heap_metrics[i];
    metric.resource = HL_RESOURCE_MEMORY;
    return metric;
}

static gboolean read_metric(Reader *reader, sqlite3_stmt *row)
{
    enum { NAME = 1, UNIT, WORDING, RESOURCE, IS_EXACT, SAMPLE_WEIGHT, ACCRUES };
    const char *name = hl_column_text(row, NAME);
    if (!name || !hl_column_text(row, UNIT))
        return FALSE;
    HlValueUnit unit = hl_value_unit_by_name(hl_column_text(row, UNIT));
    HlMetric metric = describe_format_1_metric(&reader->profile->run, name, unit);
    if (reader->database->version > 1) {
        gint64 resource = sqlite3_column_int64(row, RESOURCE);
        metric =
            (HlMetric){name,
                       unit,
                       hl_column_text(row, WORDING),
                       resource >= 0 && resource < HL_RESOURCES ? (HlResource)resource : HL_RESOURCE_OTHER,
                       sqlite3_column_int64(row, IS_EXACT) != 0,
                       sqlite3_column_double(row, SAMPLE_WEIGHT),
                       sqlite3_column_int64(row, ACCRUES) != 0};
    }
    return hl_profile_add_metric(reader->profile, metric) < HL_MAX_METRICS;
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
    const char *kind = hl_column_text(row, 0);
    if (!kind || !hl_column_text(row, 1))
        return TRUE;
    hl_warn(reader->context->sink, kind, "%s", hl_column_text(row, 1));
    reader->profile->run.gaps |= hl_gap_of_warning(kind);
    return TRUE;
}

static inline guint32 required_id(HlUnpacker *blob, guint32 limit)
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

/* They are not interned, as their ids must stay what they were. */
static void read_waits(HlProfile *profile, HlUnpacker *blob)
{
    while (hl_cursor_left(&blob->cursor) > 0) {
        guint64 reason = hl_cursor_uleb(&blob->cursor);
        HlWait wait = {reason < HL_WAIT_REASONS ? (HlWaitReason)reason : HL_WAIT_OTHER};
        wait.object = hl_intern(profile->strings, hl_unpack_string(blob));
        wait.holder = (guint32)hl_cursor_uleb(&blob->cursor);
        wait.is_output = hl_cursor_uleb(&blob->cursor) != 0;
        g_array_append_val(profile->waits, wait);
    }
}

static void read_intervals(HlProfile *profile, guint first, guint count, HlUnpacker *blob)
{
    HlInterval *intervals = hl_at(g_array_set_size(profile->intervals, first + count), HlInterval, first);
    for (guint i = 0; i < count; i++)
        intervals[i].duration = hl_cursor_uleb(&blob->cursor);
    for (guint i = 0; i < count; i++) {
        guint64 state = hl_cursor_uleb(&blob->cursor);
        intervals[i].state = state < HL_THREAD_STATES ? (HlThreadState)state : HL_THREAD_UNKNOWN;
    }
    for (guint i = 0; i < count; i++) {
        guint64 wait = hl_cursor_uleb(&blob->cursor);
        if (wait < profile->waits->len)
            intervals[i].wait = (guint32)wait;
        else
            hl_cursor_fail(&blob->cursor);
    }
}

/* The loops read through a copy of `blob`, whose position can then stay in a register. */
static void read_columns(HlProfile *profile, guint first, guint count, HlUnpacker *blob)
{
    HlUnpacker copy = *blob;
    HlSample *samples = hl_at(profile->samples, HlSample, first);
    for (guint i = 0, stacks = profile->stacks->len; i < count; i++)
        samples[i].stack = required_id(&copy, stacks);
    for (guint i = 0, threads = profile->threads->len; i < count; i++)
        samples[i].thread = hl_unpack_id(&copy, threads);
    guint64 time = 0;
    for (guint i = 0; i < count; i++) {
        time += (guint64)hl_unpack_signed(&copy);
        samples[i].time = time;
    }
    for (guint metric = 0; metric < profile->metrics->len && !copy.cursor.failed; metric++) {
        double *values = hl_profile_values(profile, metric);
        for (guint i = 0; i < count; i++)
            hl_fill_in_value(values, first + i, hl_unpack_value(&copy));
    }
    *blob = copy;
}

static void read_samples(HlProfile *profile, HlUnpacker *blob)
{
    guint first = profile->samples->len;
    guint count = hl_unpack_count(blob);
    if (count == 0)
        return;
    hl_profile_add_blank_samples(profile, count);
    read_columns(profile, first, count, blob);
    if (hl_cursor_left(&blob->cursor) > 0)
        read_intervals(profile, first, count, blob);
}

static gboolean read_block(Reader *reader, sqlite3_stmt *row)
{
    static const struct {
        const char *kind;
        void (*read)(HlProfile *profile, HlUnpacker *blob);
    } kinds[] = {{"locations", read_locations}, {"stacks", read_stacks},  {"waits", read_waits},
                 {"samples", read_samples},     {"heap", hl_unpack_heap}, {"trace", hl_unpack_trace}};
    g_autoptr(HlUnpacker) blob =
        hl_unpacker_new(hl_database_inflate_into(reader->database, row, 1, HL_MAX_BLOB_SIZE, reader->block));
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
    {"metrics", "SELECT * FROM metrics ORDER BY id", read_metric},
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
    g_autoptr(GString) block = g_string_new(NULL);
    Reader reader = {database, profile, context, block};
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
