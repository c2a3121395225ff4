/* Callgrind's format, for KCachegrind: each line's own cost, and the cost of each call from it. */
#include "formats/calls.h"
#include "formats/formats.h"

#include <math.h>

typedef struct {
    guint32 caller; /* a frame */
    guint32 callee; /* a function; HL_NO_ID for the frame's own cost */
    double value;
    guint last_node; /* plus one */
} Cost;

typedef struct {
    GString *out;
    const HlReading *reading;
    GHashTable *files; /* their numbers, by name */
    HlIdMap functions;
} Writer;

/* Recursion counts once: a stack adds to a call only the first time. */
static void add_cost(GArray *costs, HlIdMap *ids, Cost cost)
{
    guint32 id = hl_id_map_intern(ids, hl_id_pair(cost.caller, cost.callee), costs->len);
    Cost *sum = id < costs->len ? hl_at(costs, Cost, id) : NULL;
    if (!sum)
        g_array_append_val(costs, cost);
    else if (sum->last_node != cost.last_node)
        *sum = (Cost){cost.caller, cost.callee, sum->value + cost.value, cost.last_node};
}

/* Every name has a number, so none is taken for one; only its first mention spells it. */
static void put_name(GString *out, const char *key, guint number, const char *new_name)
{
    g_string_append_printf(out, "%s=(%u)%s", key, number, new_name ? " " : "");
    for (const char *at = new_name; at && *at; at++)
        g_string_append_c(out, g_ascii_iscntrl(*at) ? ' ' : *at);
    g_string_append_c(out, '\n');
}

static void put_file(Writer *writer, const char *key, const char *file)
{
    file = file ? file : "???";
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(writer->files, file));
    if (!known)
        g_hash_table_insert(writer->files, (gpointer)file,
                            GUINT_TO_POINTER(g_hash_table_size(writer->files) + 1));
    put_name(writer->out, key, known ? known : g_hash_table_size(writer->files), known ? NULL : file);
}

static void put_function(Writer *writer, gboolean is_callee, guint32 function)
{
    guint32 fresh = (guint32)writer->functions.count + 1;
    guint32 number = hl_id_map_intern(&writer->functions, function, fresh);
    put_file(writer, is_callee ? "cfl" : "fl", hl_profile_function(writer->reading->profile, function)->file);
    put_name(writer->out, is_callee ? "cfn" : "fn", number,
             number == fresh ? hl_reading_name(writer->reading, function) : NULL);
}

static GArray *sum_costs(HlCalls *calls, const HlReading *reading, HlSink *sink)
{
    g_autoptr(GArray) values = hl_calls_sum(calls, reading);
    g_autoptr(GArray) frames = hl_array_new(guint32);
    g_auto(HlIdMap) ids = {0};
    GArray *costs = hl_array_new(Cost);
    for (guint32 node = 0; node < values->len; node++) {
        double value = round(*hl_at(values, double, node));
        if (value != *hl_at(values, double, node))
            hl_warn(sink, "rounded",
                    "Callgrind's format has only whole numbers, so each stack's value is rounded");
        if (value <= 0)
            continue;
        hl_calls_frames(calls, node, frames);
        for (guint32 i = 0, callee = HL_NO_ID; i < frames->len; i++) {
            add_cost(costs, &ids, (Cost){*hl_at(frames, guint32, i), callee, value, node + 1});
            callee = hl_at(calls->frames, HlPathNode, *hl_at(frames, guint32, i))->function;
        }
    }
    return costs;
}

static gboolean write_callgrind(const HlReading *reading, GString *out, HlSink *sink, GError **error)
{
    g_auto(HlCalls) calls = hl_calls_new(HL_CALLS_BY_LINE);
    g_autoptr(GArray) costs = sum_costs(&calls, reading, sink);
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *event =
        g_strcanon(g_strdup(reading->metric->name), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    Writer writer = {out, reading, files};
    g_string_append_printf(out,
                           "# callgrind format\nversion: 1\ncreator: hotloupe " HL_VERSION
                           "\npositions: line\nevents: %s\n\n",
                           event);
    double total = 0;
    for (guint i = 0; i < costs->len; i++) {
        const Cost *cost = hl_at(costs, Cost, i);
        const HlPathNode *frame = hl_at(calls.frames, HlPathNode, cost->caller);
        const HlFunction *function = hl_profile_function(reading->profile, frame->function);
        put_function(&writer, FALSE, frame->function);
        if (cost->callee != HL_NO_ID) {
            put_function(&writer, TRUE, cost->callee);
            g_string_append_printf(out, "calls=1 %u\n",
                                   hl_profile_function(reading->profile, cost->callee)->line);
        }
        g_string_append_printf(out, "%u %.0f\n",
                               g_strcmp0(frame->file, function->file) == 0 ? frame->line : 0, cost->value);
        total += cost->callee == HL_NO_ID ? cost->value : 0;
    }
    g_string_append_printf(out, "\ntotals: %.0f\n", total);
    hl_id_map_clear(&writer.functions);
    return TRUE;
}

const HlExport hl_callgrind_export = {"callgrind", ".callgrind", FALSE, write_callgrind};
