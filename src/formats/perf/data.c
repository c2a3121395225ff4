/* The header of perf.data, in its file form and its pipe form: events, their names, and build ids. */
#include "formats/perf/data.h"

#include "base/files.h"
#include "base/units.h"

#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define FEATURE_BITS 256
#define BUILD_ID_ROOM 20
#define BUILD_ID_HAS_SIZE 0x8000

enum {
    FEATURE_BUILD_ID = 2,
    FEATURE_ARCH = 6,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_FOLDER = 24
};

static gboolean has_magic(HlCursor bytes, const char *magic)
{
    const guint8 *start = hl_cursor_take(&bytes, 8);
    return start && memcmp(start, magic, 8) == 0;
}

static gboolean recognises(HlCursor bytes)
{
    return has_magic(bytes, "PERFILE2") || has_magic(bytes, "2ELIFREP");
}

/* 0 where an older perf's attributes end before the field. */
static guint64 field_of(HlCursor attributes, gsize offset, gsize size)
{
    hl_cursor_seek(&attributes, offset);
    return hl_cursor_uint(&attributes, size);
}

#define FIELD(name) \
    field_of(attributes, offsetof(struct perf_event_attr, name), sizeof((struct perf_event_attr){0}).name)

/* For samples that do not tell their period, as with `perf record --no-period`. Under a frequency only a
 * clock's period is known, and the samples of other events are merely counted. */
static guint64 fixed_period(HlCursor attributes, gboolean by_frequency)
{
    if (!by_frequency)
        return MAX(1, FIELD(sample_period));
    gboolean is_clock = FIELD(type) == PERF_TYPE_SOFTWARE && (FIELD(config) == PERF_COUNT_SW_CPU_CLOCK ||
                                                              FIELD(config) == PERF_COUNT_SW_TASK_CLOCK);
    return is_clock ? HL_NS_PER_SECOND / MAX(1, FIELD(sample_freq)) : 1;
}

void hl_perf_add_event(HlPerfData *data, HlCursor attributes, HlCursor ids)
{
    /* The flags are bit fields, which a big-endian compiler lays out from the other end of each byte. */
    gsize flags = offsetof(struct perf_event_attr, read_format) + 8;
    gboolean by_frequency = (field_of(attributes, flags + 1, 1) & (attributes.big_endian ? 0x20 : 0x04)) != 0;
    gboolean sample_id_all =
        (field_of(attributes, flags + 2, 1) & (attributes.big_endian ? 0x20 : 0x04)) != 0;
    while (hl_cursor_left(&ids) >= 8)
        hl_id_map_intern(&data->event_of_id, hl_cursor_u64(&ids), data->events->len);
    hl_push(data->events, HlPerfEvent,
            {FIELD(sample_type), FIELD(read_format), FIELD(branch_sample_type), FIELD(sample_regs_user),
             sample_id_all},
            (guint32)FIELD(type), FIELD(config), fixed_period(attributes, by_frequency), NULL, HL_NO_ID);
    if (by_frequency && !data->import->profile->run.frequency)
        data->import->profile->run.frequency = FIELD(sample_freq);
}

const char *hl_perf_event_name(HlPerfEvent *event)
{
    static const char *const names[][7] = {
        [PERF_TYPE_HARDWARE] = {"cycles", "instructions", "cache-references", "cache-misses", "branches",
                                "branch-misses", "bus-cycles"},
        [PERF_TYPE_SOFTWARE] = {"cpu-clock", "task-clock", "page-faults", "context-switches",
                                "cpu-migrations", "minor-faults", "major-faults"}};
    if (!event->name && event->type < G_N_ELEMENTS(names) && event->config < G_N_ELEMENTS(names[0]))
        event->name = g_strdup(names[event->type][event->config]);
    if (!event->name)
        event->name = g_strdup_printf("event-%u-%" G_GINT64_MODIFIER "x", event->type, event->config);
    return event->name;
}

static const char *read_string(HlCursor *contents)
{
    HlCursor padded = hl_cursor_slice(contents, hl_cursor_u32(contents));
    return hl_cursor_string(&padded);
}

void hl_perf_read_build_id(HlPerfData *data, const HlPerfRecord *record)
{
    HlCursor body = hl_cursor_at(record->body, 4);
    HlCursor id = hl_cursor_slice(&body, BUILD_ID_ROOM);
    gsize size = hl_cursor_u8(&body);
    hl_cursor_skip(&body, 3);
    const char *path = hl_cursor_string(&body);
    if (!body.failed)
        g_hash_table_insert(
            data->build_ids, g_strdup(path),
            hl_hex(hl_cursor_slice(&id, record->misc & BUILD_ID_HAS_SIZE ? size : BUILD_ID_ROOM)));
}

static void read_event_names(HlPerfData *data, HlCursor contents)
{
    guint32 count = hl_cursor_u32(&contents);
    guint32 attribute_size = hl_cursor_u32(&contents);
    for (guint32 i = 0; i < count && hl_cursor_skip(&contents, attribute_size); i++) {
        guint64 id_count = hl_cursor_u32(&contents);
        const char *name = read_string(&contents);
        HlCursor ids = hl_cursor_slice(&contents, 8 * id_count);
        guint32 index = id_count ? hl_id_map_get(&data->event_of_id, hl_cursor_u64(&ids)) : i;
        if (index < data->events->len && *name) {
            g_free(hl_at(data->events, HlPerfEvent, index)->name);
            hl_at(data->events, HlPerfEvent, index)->name = g_strdup(name);
        }
    }
}

static void read_command(HlProfile *profile, HlCursor contents)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (guint32 count = hl_cursor_u32(&contents); count > 0 && !contents.failed; count--)
        g_ptr_array_add(
            words, (gpointer)(words->len ? read_string(&contents) : hl_path_base(read_string(&contents))));
    g_ptr_array_add(words, NULL);
    g_autofree char *command = hl_shell_command((char **)words->pdata);
    profile->run.command = hl_intern(profile->strings, command);
}

void hl_perf_read_feature(HlPerfData *data, guint64 feature, HlCursor contents)
{
    HlPerfRecord record;
    if (feature == FEATURE_BUILD_ID)
        while (hl_cursor_left(&contents) > 0 && hl_perf_record_read(&contents, &record))
            hl_perf_read_build_id(data, &record);
    else if (feature == FEATURE_ARCH)
        data->arch = hl_arch_by_name(read_string(&contents));
    else if (feature == FEATURE_COMMAND)
        read_command(data->import->profile, contents);
    else if (feature == FEATURE_EVENT_NAMES)
        read_event_names(data, contents);
}

/* Reads an offset and a size. `*is_cut` is set if the file ends before the section does. */
static HlCursor read_section(HlCursor *header, HlCursor file, gboolean *is_cut)
{
    hl_cursor_seek(&file, hl_cursor_u64(header));
    guint64 size = hl_cursor_u64(header);
    *is_cut |= header->failed || file.failed || size > hl_cursor_left(&file);
    return hl_cursor_slice(&file, MIN(size, hl_cursor_left(&file)));
}

static gboolean read_file_form(HlPerfData *data, HlCursor header, GError **error)
{
    HlCursor file = data->import->bytes;
    gboolean is_cut = FALSE;
    guint64 entry_size = hl_cursor_u64(&header);
    HlCursor entries = read_section(&header, file, &is_cut);
    if (is_cut || entry_size <= SECTION_SIZE)
        return hl_fail(error, HL_ERROR_FAILED,
                       "it is truncated or damaged before its list of events\n"
                       "copy it again");
    while (hl_cursor_left(&entries) >= entry_size) {
        HlCursor attributes = hl_cursor_slice(&entries, entry_size - SECTION_SIZE);
        hl_perf_add_event(data, attributes, read_section(&entries, file, &is_cut));
    }
    HlCursor position = header;
    HlCursor after = hl_cursor_at(file, hl_cursor_u64(&position));
    HlCursor records = read_section(&header, file, &is_cut);
    /* perf fills in the size when it ends well. */
    if (records.size == 0) {
        records = hl_cursor_slice(&after, hl_cursor_left(&after));
        is_cut = TRUE;
    }
    hl_cursor_skip(&after, records.size);
    hl_cursor_skip(&header, SECTION_SIZE);
    guint64 bits = 0;
    for (guint feature = 0; feature < FEATURE_BITS && !is_cut; feature++) {
        bits = feature % 64 ? bits >> 1 : hl_cursor_u64(&header);
        if ((bits & 1) && feature == FEATURE_FOLDER)
            return hl_fail(error, HL_ERROR_FAILED,
                           "its samples are in other files, as it was recorded with --threads\nrecord "
                           "without that, or read `perf script`'s text");
        if (bits & 1)
            hl_perf_read_feature(data, feature, read_section(&after, file, &is_cut));
    }
    if (is_cut)
        hl_import_cut_off(data->import);
    return hl_perf_read_records(data, records, error);
}

static void finish(HlPerfData *data)
{
    HlProfile *profile = data->import->profile;
    for (guint i = 0; i < data->events->len; i++) {
        HlPerfEvent *event = hl_at(data->events, HlPerfEvent, i);
        if (event->metric != HL_NO_ID) {
            hl_profile_prefer_metric(data->import->profile, event->metric);
            profile->run.event = hl_intern(profile->strings, hl_perf_event_name(event));
            break;
        }
    }
    hl_import_settle_times(data->import);
    for (guint i = 0; i < profile->modules->len; i++) {
        const char *text = g_hash_table_lookup(data->changed, profile->modules->pdata[i]);
        if (text)
            hl_warn(data->import->context->sink, "binary-changed", "%s", text);
    }
}

static void clear_event(gpointer event)
{
    g_free(((HlPerfEvent *)event)->name);
}

static gboolean read_perf_data(HlImport *import, GError **error)
{
    g_autoptr(GArray) events = hl_array_new(HlPerfEvent);
    g_autoptr(GHashTable) build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) changed = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_array_set_clear_func(events, clear_event);
    HlPerfData data = {import, events, .arch = hl_arch_host(), .build_ids = build_ids, .changed = changed};
    g_autoptr(HlMachine) machine = hl_machine_new(import->profile, hl_perf_open_module, &data);
    data.machine = machine;
    import->bytes.big_endian = has_magic(import->bytes, "2ELIFREP");
    HlCursor header = hl_cursor_at(import->bytes, 8);
    gboolean is_read = hl_cursor_u64(&header) == PIPE_HEADER_SIZE ? hl_perf_read_records(&data, header, error)
                                                                  : read_file_form(&data, header, error);
    if (is_read)
        finish(&data);
    hl_id_map_clear(&data.event_of_id);
    g_free(data.kernel_symbol);
    return is_read;
}

const HlImporter hl_perf_data_importer = {"perf.data", recognises, read_perf_data, .is_distinctive = TRUE};
