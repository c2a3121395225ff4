/* The records of perf.data. perf writes one CPU's ring after another, and marks each round: no record after
 * the next mark is older than those before the last. So only two rounds wait to be sorted at any time. */
#include "formats/perf/data.h"

#include <zstd.h>

#define INFLATED_CHUNK ((gsize)1 << 18)
#define UPDATE_OF_NAME 2

enum {
    FIRST_OF_PERFS_OWN = 64,
    ATTRIBUTES = 64,
    TRACING_DATA = 66,
    BUILD_ID = 67,
    FINISHED_ROUND = 68,
    AUX_TRACE = 71,
    EVENT_UPDATE = 78,
    FEATURE = 80,
    COMPRESSED = 81,
    COMPRESSED_WITH_SIZE = 83,
};

typedef struct {
    guint64 time;
    HlPerfRecord record;
    guint32 event;
    GBytes *holder; /* of a record that was inflated */
} Waiting;

typedef struct {
    HlPerfData *data;
    GArray *waiting;
    guint64 latest;
    guint64 latest_at_last_mark;
    ZSTD_DCtx *stream; /* all compressed records are one stream */
    GString *leftover; /* the start of a record that the next one completes */
    guint64 inflated;  /* since records last stopped waiting */
    GError *error;
} Reader;

/* Where events differ in layout, perf puts the id first in a sample and last in other records. */
static guint32 event_of(const HlPerfData *data, const HlPerfRecord *record)
{
    const HlPerfLayout *layout = &hl_at(data->events, HlPerfEvent, 0)->layout;
    HlPerfSample sample = {0};
    if (data->events->len == 1)
        return 0;
    if (layout->sample_type & PERF_SAMPLE_IDENTIFIER) {
        HlCursor id =
            hl_cursor_at(record->body, record->type == PERF_RECORD_SAMPLE ? 0 : record->body.size - 8);
        sample.id = hl_cursor_u64(&id);
    } else if (record->type == PERF_RECORD_SAMPLE) {
        hl_perf_sample_read(layout, record, &sample);
    }
    guint32 event = hl_id_map_get(&data->event_of_id, sample.id);
    return event == HL_NO_ID ? 0 : event;
}

static void take_sample(Reader *reader, HlPerfEvent *event, const HlPerfRecord *record)
{
    HlPerfData *data = reader->data;
    HlPerfSample sample;
    if (!hl_perf_sample_read(&event->layout, record, &sample)) {
        data->import->profile->run.lost++;
        return;
    }
    if (event->metric == HL_NO_ID &&
        (event->metric = hl_import_event(data->import, hl_perf_event_name(event))) == HL_NO_ID) {
        if (!reader->error)
            hl_fail(&reader->error, HL_ERROR_FAILED, "it has samples of more than the limit of %d events",
                    HL_MAX_METRICS);
        return;
    }
    if (sample.in_kernel && data->kernel_symbol)
        hl_perf_open_kernel(data);
    guint32 thread = event->layout.sample_type & PERF_SAMPLE_TID
                         ? hl_machine_thread(data->machine, sample.pid, sample.tid)
                         : HL_NO_ID;
    HlUnwound unwound = hl_perf_sample_stack(&event->layout, &sample, data->arch, data->machine, NULL);
    if (unwound.is_truncated)
        hl_machine_profile(data->machine)->run.truncated++;
    hl_import_sample(
        data->import, (HlSample){sample.time, unwound.stack, thread}, event->metric,
        (double)(event->layout.sample_type & PERF_SAMPLE_PERIOD ? sample.period : event->period));
}

static void take_record(Reader *reader, const Waiting *waiting)
{
    const HlPerfRecord *record = &waiting->record;
    if (record->type == PERF_RECORD_SAMPLE)
        take_sample(reader, hl_at(reader->data->events, HlPerfEvent, waiting->event), record);
    else
        hl_perf_record_apply(record, reader->data->machine);
    reader->data->import->profile->run.lost += hl_perf_record_lost(record);
}

static void clear_waiting(gpointer waiting)
{
    g_clear_pointer(&((Waiting *)waiting)->holder, g_bytes_unref);
}

/* The sort is stable, so records without a time keep their order. */
static void flush(Reader *reader, guint64 until)
{
    hl_array_sort(reader->waiting, NULL);
    guint count = hl_array_rank(reader->waiting, until);
    for (guint i = 0; i < count; i++)
        take_record(reader, hl_at(reader->waiting, Waiting, i));
    g_array_remove_range(reader->waiting, 0, count);
    reader->inflated = count ? 0 : reader->inflated;
}

static void read_own_record(Reader *reader, const HlPerfRecord *record, HlCursor *records)
{
    HlPerfData *data = reader->data;
    HlCursor body = record->body;
    if (record->type == ATTRIBUTES) {
        HlCursor size = hl_cursor_at(body, offsetof(struct perf_event_attr, size));
        HlCursor attributes = hl_cursor_slice(&body, hl_cursor_u32(&size));
        hl_perf_add_event(data, attributes, body);
    } else if (record->type == TRACING_DATA || record->type == AUX_TRACE) {
        hl_cursor_skip(records, hl_cursor_uint(&body, record->type == AUX_TRACE ? 8 : 4));
    } else if (record->type == BUILD_ID) {
        hl_perf_read_build_id(data, record);
    } else if (record->type == FEATURE) {
        guint64 feature = hl_cursor_u64(&body);
        hl_perf_read_feature(data, feature, body);
    } else if (record->type == EVENT_UPDATE && hl_cursor_u64(&body) == UPDATE_OF_NAME) {
        guint32 index = hl_id_map_get(&data->event_of_id, hl_cursor_u64(&body));
        if (index != HL_NO_ID && !hl_at(data->events, HlPerfEvent, index)->name)
            hl_at(data->events, HlPerfEvent, index)->name = g_strdup(hl_cursor_string(&body));
    } else if (record->type == FINISHED_ROUND) {
        flush(reader, reader->latest_at_last_mark);
        reader->latest_at_last_mark = reader->latest;
    }
}

static void read_record(Reader *reader, const HlPerfRecord *record, HlCursor *records, GBytes *holder)
{
    HlPerfData *data = reader->data;
    if (record->type >= FIRST_OF_PERFS_OWN) {
        read_own_record(reader, record, records);
    } else if (data->events->len > 0) {
        guint32 event = event_of(data, record);
        guint64 time = hl_perf_record_time(&hl_at(data->events, HlPerfEvent, event)->layout, record);
        time = time == G_MAXUINT64 ? 0 : time;
        reader->latest = MAX(reader->latest, time);
        hl_push(reader->waiting, Waiting, time, *record, event, holder ? g_bytes_ref(holder) : NULL);
    }
}

static gboolean read_inflated(Reader *reader, gboolean is_big_endian)
{
    GString *text = reader->leftover;
    g_autoptr(GBytes) holder = g_bytes_new(text->str, text->len);
    HlCursor records = hl_cursor(g_bytes_get_data(holder, NULL), text->len);
    records.big_endian = is_big_endian;
    gsize used = 0;
    for (HlPerfRecord record; hl_perf_record_read(&records, &record); used = records.at)
        read_record(reader, &record, &records, holder);
    g_string_erase(text, 0, (gssize)used);
    return text->len <= G_MAXUINT16;
}

static gboolean read_compressed(Reader *reader, HlCursor body)
{
    GString *text = reader->leftover;
    gsize file_size = reader->data->import->bytes.size;
    ZSTD_inBuffer input = {.size = hl_cursor_left(&body)};
    input.src = hl_cursor_take(&body, input.size);
    for (ZSTD_outBuffer output = {0};
         !reader->error && (input.pos < input.size || output.pos == output.size);) {
        gsize start = text->len;
        output =
            (ZSTD_outBuffer){g_string_set_size(text, start + INFLATED_CHUNK)->str + start, INFLATED_CHUNK, 0};
        if (ZSTD_isError(ZSTD_decompressStream(reader->stream, &output, &input)))
            return FALSE;
        g_string_truncate(text, start + output.pos);
        if ((reader->inflated += output.pos) > hl_expansion_limit(file_size))
            return hl_fail_expansion(file_size, &reader->error);
        if (!read_inflated(reader, body.big_endian))
            return FALSE;
    }
    return TRUE;
}

gboolean hl_perf_read_records(HlPerfData *data, HlCursor records, GError **error)
{
    g_autoptr(GArray) waiting = hl_array_new(Waiting);
    g_autoptr(GString) leftover = g_string_new(NULL);
    g_array_set_clear_func(waiting, clear_waiting);
    Reader reader = {data, waiting, .stream = ZSTD_createDCtx(), .leftover = leftover};
    HlPerfRecord record;
    while (hl_cursor_left(&records) > 0 && !reader.error && hl_perf_record_read(&records, &record)) {
        hl_import_release(data->import, records);
        if (record.type == COMPRESSED_WITH_SIZE)
            record.body = hl_cursor_slice(&record.body, hl_cursor_u64(&record.body));
        if (record.type != COMPRESSED && record.type != COMPRESSED_WITH_SIZE)
            read_record(&reader, &record, &records, NULL);
        else if (!read_compressed(&reader, record.body))
            hl_cursor_fail(&records);
    }
    flush(&reader, G_MAXUINT64);
    ZSTD_freeDCtx(reader.stream);
    if (records.failed || leftover->len > 0)
        hl_import_cut_off(data->import);
    if (!reader.error && data->events->len == 0)
        hl_fail(&reader.error, HL_ERROR_FAILED,
                "it is truncated or damaged before its list of events\n"
                "copy it again");
    if (reader.error)
        g_propagate_error(error, reader.error);
    return !reader.error;
}
