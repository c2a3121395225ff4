/* A profile as a page's data: a tree of calls for each way of reading frames, and the samples summed by
 * stack, thread and stretch of time. So the page filters and sums, and never has to know whose time is whose.
 */
#include "base/units.h"
#include "formats/calls.h"
#include "module/names.h"
#include "profile/role.h"
#include "profile/same_code.h"
#include "profile/table.h"
#include "ui/html/page.h"
#include "ui/json/diff.h"
#include "ui/json/report.h"

#define MAX_STACKS 120000
#define MAX_ROWS 400000
#define MAX_NODES 500000
#define TIME_STEPS 100
#define MAX_LISTED 150
#define MAX_DIFF_LISTED 30

/* The sum of the samples that share all three. */
typedef struct {
    guint32 stack; /* an index into `stacks` */
    guint32 thread;
    guint32 step;
} Row;

typedef struct {
    const HlReading *reading;
    GPtrArray *readings; /* one for each metric */
    GArray *stacks;      /* guint32: the profile's ids */
    GArray *rows;
    GArray *values; /* double: for each row, each metric */
    guint steps;
} Samples;

static void clear_samples(Samples *samples)
{
    g_ptr_array_unref(samples->readings);
    g_array_unref(samples->stacks);
    g_array_unref(samples->rows);
    g_array_unref(samples->values);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Samples, clear_samples)

static GPtrArray *read_metrics(const HlReading *reading, HlFrameMode frames, gboolean wants_all)
{
    GPtrArray *readings = g_ptr_array_new_with_free_func((GDestroyNotify)hl_reading_free);
    for (guint i = 0; i < reading->profile->metrics->len; i++) {
        const HlMetric *metric = hl_at(reading->profile->metrics, HlMetric, i);
        HlQuery query = reading->query;
        query.metric = metric->name;
        query.frames = frames;
        if (wants_all || metric == reading->metric)
            g_ptr_array_add(readings, hl_reading_new(reading->profile, &query, NULL));
    }
    return readings;
}

static void sum_samples(Samples *samples)
{
    const HlProfile *profile = samples->reading->profile;
    guint count = samples->readings->len;
    g_auto(HlIdMap) stack_ids = {0};
    g_auto(HlIdMap) row_ids = {0};
    g_array_set_size(samples->stacks, 0);
    g_array_set_size(samples->rows, 0);
    g_array_set_size(samples->values, 0);
    for (guint i = 0; i < profile->samples->len; i++) {
        const HlSample *sample = hl_at(profile->samples, HlSample, i);
        guint32 row = HL_NO_ID;
        for (guint metric = 0; metric < count; metric++) {
            double value = hl_reading_sample_value(samples->readings->pdata[metric], i);
            if (value != 0 && row == HL_NO_ID) {
                Row key = {
                    hl_id_map_intern(&stack_ids, sample->stack, samples->stacks->len), sample->thread + 1,
                    (guint32)MIN((double)sample->time / ((double)profile->run.duration + 1) * samples->steps,
                                 samples->steps - 1)};
                if (key.stack == samples->stacks->len)
                    g_array_append_vals(samples->stacks, &sample->stack, 1);
                row = hl_id_map_intern(&row_ids, hl_id_pair(key.stack, key.thread * TIME_STEPS + key.step),
                                       samples->rows->len);
                if (row == samples->rows->len)
                    g_array_set_size(samples->values, g_array_append_val(samples->rows, key)->len * count);
            }
            if (value != 0)
                *hl_at(samples->values, double, row *count + metric) += value;
        }
    }
}

/* A long list of numbers goes in as text: json-c would make an object of each. */
static void set_column(json_object *object, const char *key, GString *numbers)
{
    json_object *list = json_object_new_array();
    g_string_append_c(g_string_prepend_c(numbers, '['), ']');
    json_object_set_serializer(list, json_object_userdata_to_json_string, strdup(numbers->str),
                               json_object_free_userdata);
    g_string_truncate(numbers, 0);
    if (key)
        hl_json_set(object, key, list);
    else
        json_object_array_add(object, list);
}

static void add_number(GString *numbers, double number)
{
    g_string_append_printf(numbers,
                           number == (double)(gint64)CLAMP(number, -9e18, 9e18) ? "%s%.0f" : "%s%.15g",
                           numbers->len ? "," : "", number);
}

/* The stack's node. One that no longer fits keeps only its innermost frame, under a root that says so. */
static guint32 node_of(HlCalls *calls, GPtrArray *readings, guint32 stack, gboolean has_room, guint32 elided)
{
    const HlReading *reading = readings->pdata[0];
    for (guint i = 1; i < readings->len && reading->path_of_stack[stack] == HL_NO_ID; i++)
        reading = readings->pdata[i];
    if (has_room)
        return hl_calls_node(calls, reading, stack);
    guint32 root = hl_calls_child(calls, HL_NO_ID, &(HlPathNode){.function = elided});
    return hl_calls_child(calls, root, hl_reading_path(reading, reading->path_of_stack[stack]));
}

static int heaviest_first(gconstpointer a, gconstpointer b, gpointer weights)
{
    return HL_COMPARE(((const double *)weights)[*(const guint32 *)b],
                      ((const double *)weights)[*(const guint32 *)a]);
}

static GArray *order_stacks(const Samples *samples)
{
    g_autofree double *weights = g_new0(double, samples->stacks->len);
    for (guint i = 0; i < samples->values->len; i++) {
        const HlReading *reading = samples->readings->pdata[i % samples->readings->len];
        weights[hl_at(samples->rows, Row, i / samples->readings->len)->stack] +=
            reading->total ? *hl_at(samples->values, double, i) / reading->total : 0;
    }
    GArray *order = hl_array_new(guint32);
    for (guint32 i = 0; i < samples->stacks->len; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, heaviest_first, weights);
    return order;
}

/* Gives how many stacks did not fit. */
static guint add_tree(json_object *tree, const Samples *samples, GArray *order, HlFrameMode frames,
                      guint32 elided)
{
    g_autoptr(GPtrArray) readings = read_metrics(samples->reading, frames, samples->readings->len > 1);
    g_auto(HlCalls) calls = hl_calls_new(HL_CALLS_BY_INLINING);
    g_autofree guint32 *nodes = g_new0(guint32, order->len);
    g_autoptr(GString) numbers = g_string_new(NULL);
    guint left_out = 0;
    for (guint i = 0; i < order->len; i++) {
        guint32 stack = *hl_at(order, guint32, i);
        gboolean has_room = i < MAX_STACKS && calls.nodes->len < MAX_NODES;
        nodes[stack] = node_of(&calls, readings, *hl_at(samples->stacks, guint32, stack), has_room, elided);
        left_out += !has_room;
    }
    for (guint i = 0; i < order->len; i++)
        add_number(numbers, (double)nodes[i] - (i ? nodes[i - 1] : 0));
    set_column(tree, "leaves", numbers);
    for (guint32 i = 0; i < calls.nodes->len; i++)
        add_number(numbers, hl_at(calls.nodes, HlCallNode, i)->parent == HL_NO_ID
                                ? 0
                                : i - hl_at(calls.nodes, HlCallNode, i)->parent);
    set_column(tree, "ups", numbers);
    for (guint32 i = 0; i < calls.nodes->len; i++) {
        const HlPathNode *frame = hl_at(calls.frames, HlPathNode, hl_at(calls.nodes, HlCallNode, i)->frame);
        add_number(numbers, 2.0 * frame->function + frame->is_inlined);
    }
    set_column(tree, "frames", numbers);
    return left_out;
}

static gboolean has_inlining_or_libraries(const HlProfile *profile)
{
    for (guint i = 0; i < profile->locations->len; i++) {
        const HlLocation *location = hl_at(profile->locations, HlLocation, i);
        if (location->frame_count > 1 || location->module != HL_NO_ID)
            return TRUE;
    }
    return FALSE;
}

static void add_rows(json_object *object, const Samples *samples)
{
    g_autoptr(GString) numbers = g_string_new(NULL);
    GArray *rows = samples->rows;
    for (guint i = 0; i < rows->len; i++)
        add_number(numbers, (double)hl_at(rows, Row, i)->stack - (i ? hl_at(rows, Row, i - 1)->stack : 0));
    set_column(object, "stacks", numbers);
    for (guint i = 0; i < rows->len; i++)
        add_number(numbers, hl_at(rows, Row, i)->thread * TIME_STEPS + hl_at(rows, Row, i)->step);
    set_column(object, "places", numbers);
    hl_json_number(object, "steps", samples->steps);
    json_object *metrics = hl_json_list(object, "metrics");
    for (guint metric = 0; metric < samples->readings->len; metric++) {
        const HlReading *reading = samples->readings->pdata[metric];
        json_object *item = hl_json_item(metrics);
        hl_json_text(item, "name", reading->metric->name);
        hl_json_text(item, "unit", reading->metric->unit);
        for (guint i = 0; i < rows->len; i++)
            add_number(numbers, *hl_at(samples->values, double, i * samples->readings->len + metric));
        set_column(item, "values", numbers);
    }
}

static void add_names(json_object *object, const HlReading *reading)
{
    const HlProfile *profile = reading->profile;
    json_object *list = hl_json_list(object, "names");
    for (guint32 i = 0; i < reading->names->len; i++) {
        const HlFunction *function = hl_profile_function(profile, i);
        const HlModule *module = hl_profile_function_module(profile, i);
        g_autofree char *label = hl_name_shorten(hl_reading_name(reading, i));
        json_object *item = hl_json_item(list);
        hl_json_text(item, "name", hl_reading_name(reading, i));
        hl_json_text(item, "label", label);
        hl_json_text(item, "role", hl_role_name(hl_profile_role(profile, i)));
        hl_json_text(item, "module", module ? module->name : NULL);
        g_autofree char *same_code = hl_reading_same_code_text(reading, i);
        if (same_code)
            hl_json_text(item, "remark", same_code);
        hl_json_place(item, function->file, function->line);
    }
    list = hl_json_list(object, "threads");
    for (guint i = 0; i < profile->threads->len; i++) {
        const HlThread *thread = hl_at(profile->threads, HlThread, i);
        json_object *item = hl_json_item(list);
        hl_json_text(item, "name", thread->name);
        hl_json_number(item, "id", thread->tid);
    }
}

/* `in_full` is with every metric, every way of reading frames, and time. Notes go to `result`. */
static void add_samples(json_object *object, json_object *result, const HlReading *reading, gboolean in_full)
{
    static const char *const modes[] = {"source", "own", "all", "physical"};
    static const HlFunction elided = {.name = "[callers left out]", .instance = "[callers left out]"};
    HlProfile *profile = reading->profile;
    guint32 elided_id = hl_profile_intern_function(profile, &elided, HL_NO_ID);
    g_auto(Samples) samples = {reading,
                               read_metrics(reading, reading->query.frames, in_full),
                               hl_array_new(guint32),
                               hl_array_new(Row),
                               hl_array_new(double),
                               in_full && profile->run.has_times ? TIME_STEPS : 1};
    sum_samples(&samples);
    while (samples.rows->len > MAX_ROWS && samples.steps > 1) {
        samples.steps /= 10;
        sum_samples(&samples);
        hl_html_note(result,
                     samples.steps > 1 ? "To keep the page small, time is in %u steps only."
                                       : "To keep the page small, it has %u step of time: the whole run.",
                     samples.steps);
    }
    hl_json_report(object, reading);
    json_object_object_del(object, "functions");
    hl_json_text(object, "frames", modes[reading->query.frames]);
    add_rows(object, &samples);
    add_names(object, samples.readings->pdata[0]);
    g_autoptr(GArray) order = order_stacks(&samples);
    json_object *trees = hl_json_list(object, "trees");
    guint left_out = 0;
    for (HlFrameMode mode = 0; mode < G_N_ELEMENTS(modes); mode++) {
        if (mode != reading->query.frames && !(in_full && has_inlining_or_libraries(profile)))
            continue;
        json_object *tree = hl_json_item(trees);
        hl_json_text(tree, "mode", modes[mode]);
        guint count = add_tree(tree, &samples, order, mode, elided_id);
        left_out = MAX(left_out, count);
    }
    if (left_out)
        hl_html_note(result,
                     "To keep the page small, up to %s of the lightest stacks are cut to their innermost "
                     "function, under [callers left out]. Self figures are exact.",
                     hl_format_count(left_out).text);
}

void hl_html_add_profile(json_object *result, const HlReading *reading, HlDisassembler *disassembler)
{
    if (reading->total != reading->unfiltered_total)
        hl_html_note(result, "This page holds only what filters selected: %s of %s.",
                     hl_format_value(reading->total, reading->metric->unit).text,
                     hl_format_value(reading->unfiltered_total, reading->metric->unit).text);
    add_samples(result, result, reading, TRUE);
    /* By turns: the function with the next most self, and that of the user's next costliest line. */
    g_autoptr(GArray) by_self = hl_table_of_functions(reading);
    g_autoptr(GArray) by_line = hl_table_of_own_lines(reading);
    g_autoptr(GArray) functions = hl_array_new(guint32);
    g_auto(HlIdMap) chosen = {0};
    for (guint i = 0; i < 2 * MAX(by_self->len, by_line->len) && functions->len < MAX_LISTED; i++) {
        GArray *rows = i % 2 ? by_line : by_self;
        const HlTableRow *row = i / 2 < rows->len ? hl_at(rows, HlTableRow, i / 2) : NULL;
        if (row && hl_id_map_intern(&chosen, row->function, functions->len) == functions->len)
            g_array_append_vals(functions, &row->function, 1);
    }
    hl_html_add_listings(result, reading, functions, disassembler);
}

void hl_html_add_diff(json_object *result, const HlDiff *diff, HlDisassembler *disassembler)
{
    json_object *sides = hl_json_list(result, "sides");
    g_autoptr(GString) numbers = g_string_new(NULL);
    for (HlSide side = 0; side < HL_SIDES; side++) {
        json_object *object = hl_json_item(sides);
        g_autoptr(GArray) functions = hl_array_new(guint32);
        for (guint i = 0; i < diff->rows->len; i++) {
            guint32 function = hl_at(diff->rows, HlDiffRow, i)->function[side];
            add_number(numbers, function == HL_NO_ID ? -1.0 : function);
            if (function != HL_NO_ID && i < MAX_DIFF_LISTED)
                g_array_append_val(functions, function);
        }
        set_column(object, "ids", numbers);
        hl_html_add_listings(object, diff->readings[side], functions, disassembler);
        add_samples(object, result, diff->readings[side], FALSE);
    }
}
