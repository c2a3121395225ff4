/* Writes pprof, with every metric as a sample type. A location is a physical call with what is inlined in it.
 */
#include "base/compressed.h"
#include "base/units.h"
#include "formats/calls.h"
#include "formats/formats.h"
#include "formats/pprof.h"
#include "formats/pprof_parts.h"
#include "formats/protobuf.h"

#include <math.h>

typedef struct {
    const HlReading *reading;
    const HlCalls *calls;
    GString *out;
    GHashTable *strings; /* their numbers */
    GString *string_table;
    HlIdMap mappings;
    HlIdMap functions;
    HlIdMap chains; /* by (the chain so far, a frame) */
    HlIdMap locations;
    gboolean is_for_server;
} Writer;

static guint string_id(Writer *writer, const char *text)
{
    text = text ? text : "";
    gpointer id;
    if (!g_hash_table_lookup_extended(writer->strings, text, NULL, &id)) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        id = GUINT_TO_POINTER(g_hash_table_size(writer->strings));
        g_hash_table_insert(writer->strings, (gpointer)text, id);
        hl_put_bytes(writer->string_table, HL_PPROF_STRING, valid, strlen(valid));
    }
    return GPOINTER_TO_UINT(id);
}

/* Ids count from 1. TRUE if the key is new; `message` then has its id. */
static gboolean take_id(HlIdMap *ids, guint64 key, guint32 *id, GString *message)
{
    guint32 fresh = (guint32)ids->count + 1;
    *id = hl_id_map_intern(ids, key, fresh);
    if (*id == fresh)
        hl_put_number(message, HL_PPROF_ID, fresh);
    return *id == fresh;
}

static guint32 mapping_id(Writer *writer, const HlModule *module)
{
    g_autoptr(GString) message = g_string_new(NULL);
    guint32 id = 0;
    if (module && take_id(&writer->mappings, GPOINTER_TO_SIZE(module), &id, message)) {
        hl_put_number(message, HL_PPROF_MAPPING_FILE, string_id(writer, module->path));
        hl_put_number(message, HL_PPROF_MAPPING_BUILD_ID, string_id(writer, module->build_id));
        hl_put_number(message, HL_PPROF_MAPPING_HAS_FUNCTIONS, 1);
        hl_put_message(writer->out, HL_PPROF_MAPPING, message);
    }
    return id;
}

static guint32 function_id(Writer *writer, guint32 function)
{
    const HlFunction *source = hl_profile_function(writer->reading->profile, function);
    g_autoptr(GString) message = g_string_new(NULL);
    guint32 id;
    if (take_id(&writer->functions, function, &id, message)) {
        hl_put_number(message, HL_PPROF_FUNCTION_NAME,
                      string_id(writer, hl_reading_name(writer->reading, function)));
        hl_put_number(message, HL_PPROF_FUNCTION_FILE, string_id(writer, source->file));
        hl_put_number(message, HL_PPROF_FUNCTION_LINE, source->line);
        hl_put_message(writer->out, HL_PPROF_FUNCTION, message);
    }
    return id;
}

static guint32 location_id(Writer *writer, const guint32 *frames, guint count)
{
    guint32 chain = HL_NO_ID;
    for (guint i = 0; i < count; i++)
        chain =
            hl_id_map_intern(&writer->chains, hl_id_pair(chain, frames[i]), (guint32)writer->chains.count);
    guint32 id = hl_id_map_get(&writer->locations, chain);
    if (id != HL_NO_ID)
        return id;
    g_autoptr(GString) message = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    take_id(&writer->locations, chain, &id, message);
    for (guint i = 0; i < count; i++) {
        const HlPathNode *frame = hl_at(writer->calls->frames, HlPathNode, frames[i]);
        const char *file = hl_profile_function(writer->reading->profile, frame->function)->file;
        hl_put_number(line, HL_PPROF_LINE_FUNCTION, function_id(writer, frame->function));
        hl_put_number(line, HL_PPROF_LINE_NUMBER, g_strcmp0(file, frame->file) == 0 ? frame->line : 0);
        hl_put_message(message, HL_PPROF_LOCATION_LINE, line);
        if (i + 1 == count)
            hl_put_number(
                message, HL_PPROF_LOCATION_MAPPING,
                mapping_id(writer, hl_profile_function_module(writer->reading->profile, frame->function)));
    }
    hl_put_message(writer->out, HL_PPROF_LOCATION, message);
    return id;
}

/* Pyroscope refuses a dash in a type's name, and puts colons between the parts of its ids. */
static guint type_name_id(Writer *writer, const HlMetric *metric)
{
    g_autofree char *plain = g_strcanon(g_strdup(metric->name), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    return string_id(writer, writer->is_for_server ? g_intern_string(plain) : metric->name);
}

static void put_type(Writer *writer, guint field, const HlMetric *metric)
{
    static const char *const units[HL_UNITS] = {
        [HL_UNIT_COUNT] = "count", [HL_UNIT_NS] = "nanoseconds", [HL_UNIT_BYTES] = "bytes"};
    g_autoptr(GString) message = g_string_new(NULL);
    hl_put_number(message, HL_PPROF_TYPE_NAME, type_name_id(writer, metric));
    hl_put_number(message, HL_PPROF_TYPE_UNIT, string_id(writer, units[metric->unit]));
    hl_put_message(writer->out, field, message);
}

static gboolean is_full(const Writer *writer, guint samples)
{
    return writer->is_for_server &&
           (samples == HL_PART_SAMPLES ||
            (samples > 0 && writer->out->len + writer->string_table->len > HL_PART_BYTES));
}

/* Starts at the node `node`, and gives the first that was left for another part. */
static guint32 put_samples(Writer *writer, GPtrArray *columns, guint32 node, HlSink *sink)
{
    guint samples = 0;
    g_autoptr(GArray) frames = hl_array_new(guint32);
    g_autoptr(GString) sample = g_string_new(NULL);
    g_autoptr(GString) packed = g_string_new(NULL);
    for (; node < writer->calls->nodes->len; node++) {
        gboolean has_value = FALSE;
        g_string_truncate(packed, 0);
        for (guint i = 0; i < columns->len; i++) {
            double value =
                *hl_at(g_array_set_size(columns->pdata[i], writer->calls->nodes->len), double, node);
            if (value != round(value))
                hl_warn(sink, "rounded", "pprof has only whole numbers, so each stack's value is rounded");
            has_value |= value != 0;
            hl_put_varint(packed, (guint64)llround(CLAMP(value, -9e18, 9e18)));
        }
        if (!has_value)
            continue;
        if (is_full(writer, samples++))
            break;
        hl_put_message(sample, HL_PPROF_SAMPLE_VALUES, packed);
        hl_calls_frames(writer->calls, node, frames);
        for (guint first = 0, last = 0; last < frames->len; last++) {
            if (last + 1 < frames->len &&
                hl_at(writer->calls->frames, HlPathNode, *hl_at(frames, guint32, last))->is_inlined)
                continue;
            hl_put_varint(packed, location_id(writer, hl_at(frames, guint32, first), last + 1 - first));
            first = last + 1;
        }
        hl_put_message(sample, HL_PPROF_SAMPLE_LOCATIONS, packed);
        hl_put_message(writer->out, HL_PPROF_SAMPLE, sample);
    }
    return node;
}

static guint64 period_of(const HlReading *reading)
{
    guint64 frequency = reading->profile->run.frequency;
    if (frequency && reading->metric->resource == HL_RESOURCE_CPU_TIME)
        return HL_NS_PER_SECOND / frequency;
    return reading->metric->is_exact ? 1 : (guint64)CLAMP(reading->metric->sample_weight, 1, 9e18);
}

/* The values of each node of the calls, for each metric whose figures are known. */
typedef struct {
    const HlReading *reading;
    HlCalls calls;
    GPtrArray *metrics;
    GPtrArray *columns;
} Table;

static void clear_table(Table *table)
{
    hl_calls_clear(&table->calls);
    g_ptr_array_unref(table->metrics);
    g_ptr_array_unref(table->columns);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, clear_table)

static void fill_table(Table *table, const HlReading *reading)
{
    HlProfile *profile = reading->profile;
    *table = (Table){reading, hl_calls_new(HL_CALLS_BY_LINE), g_ptr_array_new(),
                     g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    for (guint i = 0; i < profile->metrics->len; i++) {
        HlMetric *metric = hl_at(profile->metrics, HlMetric, i);
        HlQuery query = reading->query;
        query.metric = metric->name;
        g_autoptr(HlReading) other = metric == reading->metric ? NULL : hl_reading_new(profile, &query, NULL);
        if (!other && metric != reading->metric)
            continue;
        g_ptr_array_add(table->metrics, metric);
        g_ptr_array_add(table->columns, hl_calls_sum(&table->calls, other ? other : reading));
    }
}

/* Moves `*node` past the nodes that it took. */
static GString *make_profile(const Table *table, guint32 *node, guint64 time, gboolean is_for_server,
                             HlSink *sink)
{
    const HlReading *reading = table->reading;
    const HlProfile *profile = reading->profile;
    GString *contents = g_string_new(NULL);
    g_autoptr(GString) string_table = g_string_new(NULL);
    g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
    Writer writer = {reading, &table->calls, contents, strings, string_table, .is_for_server = is_for_server};
    string_id(&writer, "");
    for (guint i = 0; i < table->metrics->len; i++)
        put_type(&writer, HL_PPROF_SAMPLE_TYPE, table->metrics->pdata[i]);
    /* The first mapping must be the program's. */
    for (guint32 i = 0; i < profile->functions->len; i++)
        if (hl_profile_is_own(profile, i) && mapping_id(&writer, hl_profile_function_module(profile, i)))
            break;
    *node = put_samples(&writer, table->columns, *node, sink);
    put_type(&writer, HL_PPROF_PERIOD_TYPE, reading->metric);
    hl_put_number(contents, HL_PPROF_PERIOD, period_of(reading));
    hl_put_number(contents, HL_PPROF_DEFAULT_TYPE, type_name_id(&writer, reading->metric));
    hl_put_number(contents, HL_PPROF_TIME, time);
    hl_put_number(contents, HL_PPROF_DURATION, profile->run.duration);
    g_string_append_len(contents, string_table->str, (gssize)string_table->len);
    HlIdMap *const maps[] = {&writer.mappings, &writer.functions, &writer.chains, &writer.locations};
    for (guint i = 0; i < G_N_ELEMENTS(maps); i++)
        hl_id_map_clear(maps[i]);
    return contents;
}

static gboolean write_pprof(const HlReading *reading, GString *out, HlSink *sink, GError **error)
{
    g_auto(Table) table;
    fill_table(&table, reading);
    g_autoptr(GString) contents =
        make_profile(&table, &(guint32){0}, reading->profile->run.started, FALSE, sink);
    hl_append_gzip(out, contents->str, contents->len);
    return TRUE;
}

/* Each part has a time of its own, as the server takes profiles of one time for copies of one another. */
GPtrArray *hl_pprof_parts(const HlReading *reading, HlSink *sink)
{
    g_auto(Table) table;
    fill_table(&table, reading);
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    guint32 node = 0;
    do {
        guint64 time = reading->profile->run.started + parts->len * HL_NS_PER_MS;
        g_ptr_array_add(parts, g_string_free_to_bytes(make_profile(&table, &node, time, TRUE, sink)));
    } while (node < table.calls.nodes->len);
    return parts;
}

const HlExport hl_pprof_export = {"pprof", ".pb.gz", TRUE, write_pprof};
