/* The Firefox Profiler's processed format, in version 49, which that tool upgrades when it opens one. Each
 * table is an object of equally long columns. */
#include "formats/calls.h"
#include "formats/formats.h"
#include "formats/tracks.h"

#define MAX_COLUMNS 10
#define NONE (-1)

enum { OWN_CODE, LIBRARY };

typedef struct {
    const char *name;
    const char *const *keys; /* those whose values vary */
    const char *nulls;       /* the keys that are always null, separated by spaces */
    const char *falses;
    GString *columns[MAX_COLUMNS];
    guint length;
} Table;

typedef struct {
    json_object *list;
    GHashTable *ids;
} Strings;

/* NONE stands for null. */
static void add_row(Table *table, const double *values)
{
    for (guint i = 0; table->keys[i]; i++) {
        GString *column = table->columns[i] =
            table->columns[i] ? g_string_append_c(table->columns[i], ',') : g_string_new(NULL);
        g_string_append_printf(column, values[i] == NONE ? "null" : "%.15g", values[i]);
    }
    table->length++;
}

static void put_constant_columns(GString *out, const char *keys, const char *value, guint length)
{
    g_auto(GStrv) names = g_strsplit(keys ? keys : "", " ", -1);
    for (char **name = names; *name; name++) {
        g_string_append_printf(out, ",\"%s\":[", *name);
        for (guint i = 0; i < length; i++)
            g_string_append(i ? g_string_append_c(out, ',') : out, value);
        g_string_append_c(out, ']');
    }
}

/* Leaves the table's object open, and frees its columns. */
static void put_table(GString *out, Table *table)
{
    g_string_append_printf(out, "\"%s\":{\"length\":%u", table->name, table->length);
    for (guint i = 0; table->keys && table->keys[i]; i++) {
        g_autoptr(GString) column = table->columns[i];
        g_string_append_printf(out, ",\"%s\":[%s]", table->keys[i], column ? column->str : "");
    }
    put_constant_columns(out, table->nulls, "null", table->length);
    put_constant_columns(out, table->falses, "false", table->length);
}

static double string_id(Strings *strings, const char *text)
{
    if (text && !g_hash_table_contains(strings->ids, text)) {
        g_hash_table_insert(strings->ids, (gpointer)text, GUINT_TO_POINTER(g_hash_table_size(strings->ids)));
        json_object_array_add(strings->list, hl_json_string(text));
    }
    return text ? (double)GPOINTER_TO_UINT(g_hash_table_lookup(strings->ids, text)) : NONE;
}

static double category_of(const HlReading *reading, const HlPathNode *frame)
{
    return hl_profile_is_own(reading->profile, frame->function) ? OWN_CODE : LIBRARY;
}

/* `address` and `resource` want -1 itself where there is none. */
static void put_code_tables(GString *out, const HlCalls *calls, const HlReading *reading)
{
    Table stacks = {"stackTable", (const char *[]){"prefix", "frame", "category", "subcategory", NULL}};
    Table frames = {
        "frameTable",
        (const char *[]){"func", "line", "category", "subcategory", "inlineDepth", "innerWindowID", NULL},
        "nativeSymbol implementation column"};
    Table functions = {"funcTable", (const char *[]){"name", "fileName", "lineNumber", NULL}, "columnNumber",
                       "isJS relevantForJS"};
    g_autoptr(GHashTable) string_ids = g_hash_table_new(g_str_hash, g_str_equal);
    Strings strings = {json_object_new_array(), string_ids};
    g_auto(HlIdMap) function_ids = {0};
    for (guint i = 0; i < calls->frames->len; i++) {
        const HlPathNode *frame = hl_at(calls->frames, HlPathNode, i);
        const HlFunction *function = hl_profile_function(reading->profile, frame->function);
        guint32 id = hl_id_map_intern(&function_ids, frame->function, functions.length);
        if (id == functions.length)
            add_row(&functions, (double[]){string_id(&strings, hl_reading_name(reading, frame->function)),
                                           string_id(&strings, function->file),
                                           function->line ? (double)function->line : NONE});
        gboolean has_line = frame->line && g_strcmp0(frame->file, function->file) == 0;
        add_row(&frames, (double[]){id, has_line ? (double)frame->line : NONE, category_of(reading, frame), 0,
                                    frame->is_inlined, 0});
    }
    for (guint i = 0; i < calls->nodes->len; i++) {
        const HlCallNode *node = hl_at(calls->nodes, HlCallNode, i);
        add_row(&stacks, (double[]){node->parent == HL_NO_ID ? NONE : (double)node->parent, node->frame,
                                    category_of(reading, hl_at(calls->frames, HlPathNode, node->frame)), 0});
    }
    put_table(out, &stacks);
    put_table(g_string_append(out, "},"), &frames);
    put_constant_columns(out, "address", "-1", frames.length);
    put_table(g_string_append(out, "},"), &functions);
    put_constant_columns(out, "resource", "-1", functions.length);
    put_table(g_string_append(out, "},"), &(Table){"resourceTable", .nulls = "lib name host type"});
    put_table(g_string_append(out, "},"),
              &(Table){"nativeSymbols", .nulls = "libIndex address name functionSize"});
    put_table(g_string_append(out, "},"),
              &(Table){"markers", .nulls = "data name startTime endTime phase category"});
    hl_json_append(g_string_append(out, "},\"stringArray\":"), strings.list);
}

static void put_thread(GString *out, const HlReading *reading, const HlTrack *track, guint number)
{
    const HlProfile *profile = reading->profile;
    const HlThread *thread = track->thread;
    static const struct {
        const char *type;
        double divisor;
    } weights[HL_UNITS] = {
        [HL_UNIT_COUNT] = {"samples", 1}, [HL_UNIT_NS] = {"tracing-ms", 1e6}, [HL_UNIT_BYTES] = {"bytes", 1}};
    HlValueUnit unit = reading->metric->unit;
    g_auto(HlCalls) calls = hl_calls_new(HL_CALLS_BY_LINE);
    Table samples = {"samples", (const char *[]){"stack", "time", "weight", NULL}};
    for (guint i = 0; i < track->samples->len; i++) {
        guint index = *hl_at(track->samples, guint, i);
        const HlSample *sample = hl_at(profile->samples, HlSample, index);
        add_row(&samples, (double[]){hl_calls_node(&calls, reading, sample->stack),
                                     profile->run.has_times ? (double)sample->time / 1e6 : i,
                                     hl_reading_sample_value(reading, index) / weights[unit].divisor});
    }
    hl_json_append(g_string_append(out, "{\"name\":"), hl_json_string(hl_track_name(reading, track)));
    hl_json_append(g_string_append(out, ",\"processName\":"),
                   hl_json_string(thread && thread->process ? thread->process : "program"));
    /* A thread that has run two programs is two tracks, which need two ids. */
    g_string_append_printf(
        out,
        ",\"pid\":\"%u\",\"tid\":\"%u.%u\",\"isMainThread\":%s,\"processType\":\"default\","
        "\"processStartupTime\":0,"
        "\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],",
        thread ? thread->pid : 0, thread ? thread->tid : 0, number,
        !thread || thread->pid == thread->tid ? "true" : "false");
    put_table(out, &samples);
    g_string_append_printf(out, ",\"weightType\":\"%s\"},", weights[unit].type);
    put_code_tables(out, &calls, reading);
    g_string_append_c(out, '}');
}

static gboolean write_firefox(const HlReading *reading, GString *out, HlSink *sink, GError **error)
{
    const HlRun *run = &reading->profile->run;
    g_autoptr(GArray) tracks = hl_tracks(reading);
    hl_json_append(g_string_append(out, "{\"meta\":{\"product\":"),
                   hl_json_string(run->command ? run->command : "hotloupe"));
    g_string_append_printf(out,
                           ",\"interval\":%.15g,\"startTime\":%.15g,\"version\":24,"
                           "\"preprocessedProfileVersion\":49,\"processType\":0,"
                           "\"symbolicated\":true,\"markerSchema\":[],\"categories\":["
                           "{\"name\":\"Own code\",\"color\":\"orange\",\"subcategories\":[\"Other\"]},"
                           "{\"name\":\"Libraries\",\"color\":\"grey\",\"subcategories\":[\"Other\"]}]},"
                           "\"libs\":[],\"pages\":[],\"counters\":[],\"threads\":[",
                           run->frequency ? 1000.0 / (double)run->frequency : 1, (double)run->started / 1e6);
    for (guint i = 0; i < tracks->len; i++)
        put_thread(g_string_append(out, i ? "," : ""), reading, hl_at(tracks, HlTrack, i), i);
    g_string_append(out, "]}\n");
    return TRUE;
}

const HlExport hl_firefox_export = {"firefox", ".firefox.json", FALSE, write_firefox};
