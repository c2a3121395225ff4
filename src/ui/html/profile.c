/* Puts a profile into a page's data.
 *
 * The page lets its reader change the metric, the thread, the time range and the way of reading frames. It
 * must then agree with the other views, without a second copy of a Reading's rules in JavaScript. So all that
 * needs those rules is done here, and the page is left with nothing to do but to choose rows and add them up:
 *
 * - sums.h: the samples, summed by stack, thread and step of time, with a value for each metric;
 * - trees.h: for each way of reading frames, a call tree, and the node at which each stack ends;
 * - here: the names of functions and threads, and the choice of functions whose code is shown.
 *
 * Steps of time, trees and listings are limited, to keep a page small. Whatever is left out for that is said
 * on the page, and self figures stay exact. */
#include "module/name_parts.h"
#include "profile/role.h"
#include "profile/same_code.h"
#include "profile/table.h"
#include "ui/html/column.h"
#include "ui/html/headings.h"
#include "ui/html/page.h"
#include "ui/html/trace.h"
#include "ui/html/trees.h"
#include "ui/json/heap.h"
#include "ui/json/report.h"
#include "ui/json/waits.h"

#define MAX_ROWS 400000
#define MAX_LANES 200
#define LANE_STEPS 400
#define MAX_LISTED 150
#define MAX_DIFF_LISTED 30
#define MAX_COPIES 3
#define MAX_DIFF_COPIES 12

/* Each thread that is analysed takes a pass over all samples and stacks. */
#define MAX_ANALYSED_THREADS 16
#define MAX_ANALYSED_RECORDS 4000000

/* What the reader of a page can change. */
typedef enum { NO_CONTROLS, ALL_CONTROLS } Controls;

static const char *const frame_modes[] = {[HL_FRAMES_SOURCE] = "source",
                                          [HL_FRAMES_OWN] = "own",
                                          [HL_FRAMES_ALL] = "all",
                                          [HL_FRAMES_PHYSICAL] = "physical"};

/* A Reading like `reading` for each metric of the page, but with `frames`. */
static GPtrArray *read_metrics(const HlReading *reading, HlFrameMode frames, Controls controls)
{
    GPtrArray *readings = g_ptr_array_new_with_free_func((GDestroyNotify)hl_reading_free);
    for (guint i = 0; i < reading->profile->metrics->len; i++) {
        const HlMetric *metric = hl_profile_metric(reading->profile, i);
        if (controls == NO_CONTROLS && metric != reading->metric)
            continue;
        HlQuery query = reading->query;
        query.metric = metric->name;
        query.frames = frames;
        HlReading *known = hl_reading_new(reading->profile, &query, NULL);
        if (known)
            g_ptr_array_add(readings, known);
    }
    return readings;
}

/* With as many steps of time as fit. */
static HlPageSums *sum_samples(json_object *page, const HlReading *reading, Controls controls)
{
    g_autoptr(GPtrArray) readings = read_metrics(reading, reading->query.frames, controls);
    guint wanted = controls == ALL_CONTROLS && reading->profile->run.has_times ? HL_TIME_STEPS : 1;
    guint steps = wanted;
    HlPageSums *sums = hl_page_sums_new(g_ptr_array_ref(readings), steps);
    while (sums->rows->len > MAX_ROWS && steps > 1) {
        steps /= 10;
        hl_page_sums_free(sums);
        sums = hl_page_sums_new(g_ptr_array_ref(readings), steps);
    }
    if (steps < wanted && steps > 1)
        hl_html_note(page, "To keep the page small, time is in %u steps only.", steps);
    else if (steps < wanted)
        hl_html_note(page, "To keep the page small, it has 1 step of time: the whole run.");
    return sums;
}

/* Without either, all ways of reading frames give the same tree. */
static gboolean has_inlining_or_libraries(const HlProfile *profile)
{
    for (guint i = 0; i < profile->locations->len; i++) {
        const HlLocation *location = hl_at(profile->locations, HlLocation, i);
        if (location->frame_count > 1 || location->module != HL_NO_ID)
            return TRUE;
    }
    return FALSE;
}

static void add_trees(json_object *object, json_object *page, const HlPageSums *sums,
                      const HlReading *reading, Controls controls, guint32 elided)
{
    gboolean has_every_mode = controls == ALL_CONTROLS && has_inlining_or_libraries(reading->profile);
    json_object *trees = hl_json_list(object, "trees");
    guint most_left_out = 0;
    for (HlFrameMode mode = 0; mode < G_N_ELEMENTS(frame_modes); mode++) {
        if (mode != reading->query.frames && !has_every_mode)
            continue;
        json_object *tree = hl_json_item(trees);
        hl_json_text(tree, "mode", frame_modes[mode]);
        g_autoptr(GPtrArray) readings = mode == reading->query.frames ? g_ptr_array_ref(sums->readings)
                                                                      : read_metrics(reading, mode, controls);
        guint left_out = hl_page_tree_add_to(tree, sums, readings, elided);
        most_left_out = MAX(most_left_out, left_out);
    }
    if (most_left_out)
        hl_html_note(page,
                     "To keep the page small, up to %s of the lightest stacks are truncated to their "
                     "innermost function, under [callers left out]. Self figures are exact.",
                     hl_format_count(most_left_out).text);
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
    list = hl_json_list(object, "all_threads");
    for (guint i = 0; i < profile->threads->len; i++) {
        const HlThread *thread = hl_at(profile->threads, HlThread, i);
        json_object *item = hl_json_item(list);
        hl_json_text(item, "name", thread->name);
        hl_json_number(item, "id", thread->tid);
    }
}

/* Notes go to `page`, which in a diff holds an `object` for each side. Gives the Readings that it made, one
 * for each metric. */
static GPtrArray *add_samples(json_object *object, json_object *page, const HlReading *reading,
                              Controls controls)
{
    /* First, so that the Readings below have a name for it. */
    static const HlFunction elided = {.name = "[callers left out]", .instance = "[callers left out]"};
    guint32 elided_id = hl_profile_intern_function(reading->profile, &elided, HL_NO_ID);
    g_autoptr(HlPageSums) sums = sum_samples(page, reading, controls);

    /* The page makes its own table of functions, under its own filters. */
    hl_json_report(object, reading);
    json_object_object_del(object, "functions");
    hl_json_text(object, "frames", frame_modes[reading->query.frames]);
    hl_html_add_heading(object, reading);
    hl_page_sums_add_to(sums, object);
    add_names(object, sums->readings->pdata[0]);
    add_trees(object, page, sums, reading, controls, elided_id);
    return g_ptr_array_ref(sums->readings);
}

static void choose_function(GArray *functions, HlIdMap *chosen, GArray *rows, guint index)
{
    if (index >= rows->len || functions->len == MAX_LISTED)
        return;
    guint32 function = hl_at(rows, HlTableRow, index)->function;
    if (hl_id_map_intern(chosen, function, functions->len) == functions->len)
        g_array_append_val(functions, function);
}

/* By turns for each metric: the function with the next most self, and that of the user's next costliest line.
 */
static GArray *choose_functions_to_list(GPtrArray *readings)
{
    g_autoptr(GPtrArray) rankings = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < readings->len; i++) {
        g_ptr_array_add(rankings, hl_table_of_functions(readings->pdata[i]));
        g_ptr_array_add(rankings, hl_table_of_own_lines(readings->pdata[i]));
    }
    GArray *functions = hl_array_new(guint32);
    g_auto(HlIdMap) chosen = {0};
    gboolean has_more = TRUE;
    for (guint rank = 0; has_more && functions->len < MAX_LISTED; rank++) {
        has_more = FALSE;
        for (guint i = 0; i < rankings->len; i++) {
            GArray *rows = rankings->pdata[i];
            choose_function(functions, &chosen, rows, rank);
            has_more |= rank + 1 < rows->len;
        }
    }
    return functions;
}

static int costliest_first(gconstpointer a, gconstpointer b, gpointer data)
{
    const double *costs = data;
    return HL_COMPARE(costs[*(const guint32 *)b], costs[*(const guint32 *)a]);
}

/* The ids (guint32) of the threads that have a cost, the costliest first. */
static GArray *rank_threads(const HlReading *reading)
{
    const HlProfile *profile = reading->profile;
    g_autofree double *costs = g_new0(double, profile->threads->len + 1);
    for (guint i = 0; i < profile->samples->len; i++) {
        guint32 thread = hl_at(profile->samples, HlSample, i)->thread;
        if (thread != HL_NO_ID)
            costs[thread] += hl_reading_sample_value(reading, i);
    }
    GArray *threads = hl_array_new(guint32);
    for (guint32 i = 0; i < profile->threads->len; i++)
        if (costs[i] > 0)
            g_array_append_val(threads, i);
    g_array_sort_with_data(threads, costliest_first, costs);
    return threads;
}

/* Findings, sites and waits are no sums of rows, so the page gets them ready for its costliest threads. */
static void add_analyses_by_thread(json_object *result, const HlReading *reading)
{
    const HlProfile *profile = reading->profile;
    json_object *list = hl_json_list(result, "by_thread");
    if (profile->threads->len < 2)
        return;
    g_autoptr(GArray) threads = rank_threads(reading);
    guint affordable = MAX_ANALYSED_RECORDS / (profile->samples->len + profile->stacks->len + 1);
    guint count = MIN(threads->len, MIN(affordable, MAX_ANALYSED_THREADS));
    for (guint i = 0; i < count; i++) {
        guint32 thread = *hl_at(threads, guint32, i);
        g_autofree char *id = g_strdup_printf("%u", hl_at(profile->threads, HlThread, thread)->tid);
        HlQuery query = reading->query;
        query.thread = id;
        g_autoptr(HlReading) own = hl_reading_new(reading->profile, &query, NULL);
        if (!own)
            continue;
        json_object *item = hl_json_item(list);
        hl_json_number(item, "thread", thread);
        hl_json_findings_and_heap(item, own);
        hl_json_waits(item, own);
    }
}

static void add_timeline(json_object *result, const char *key, const HlReading *reading, HlGrouping grouping)
{
    g_autoptr(HlLanes) lanes = hl_lanes_new(reading, grouping, LANE_STEPS, MAX_LANES, NULL);
    if (lanes)
        hl_json_set(result, key, hl_json_new_timeline(lanes));
}

void hl_html_add_profile(json_object *result, const HlReading *reading, HlDisassembler *disassembler)
{
    g_autoptr(GPtrArray) readings = add_samples(result, result, reading, ALL_CONTROLS);
    add_timeline(result, "timeline", reading, HL_BY_THREAD);
    add_timeline(result, "timeline_by_name", reading, HL_BY_NAME);
    hl_html_add_calls(result, reading);
    add_analyses_by_thread(result, reading);
    g_autoptr(GArray) functions =
        reading->profile->trace ? hl_array_new(guint32) : choose_functions_to_list(readings);
    hl_html_add_listings(result, &(HlPageListings){reading, readings, functions, MAX_COPIES}, disassembler);
}

static void add_side(json_object *object, json_object *page, const HlDiff *diff, HlSide side,
                     HlDisassembler *disassembler)
{
    /* For each row of the diff, the function's id on this side, or -1. */
    g_autoptr(GString) ids = g_string_new(NULL);
    g_autoptr(GArray) listed = hl_array_new(guint32);
    for (guint i = 0; i < diff->rows->len; i++) {
        guint32 function = hl_at(diff->rows, HlDiffRow, i)->function[side];
        hl_column_add(ids, function == HL_NO_ID ? -1.0 : function);
        if (function != HL_NO_ID && i < MAX_DIFF_LISTED && !diff->readings[side]->profile->trace)
            g_array_append_val(listed, function);
    }
    hl_column_finish(ids, object, "ids");
    hl_html_add_listings(object, &(HlPageListings){diff->readings[side], NULL, listed, MAX_DIFF_COPIES},
                         disassembler);
    g_ptr_array_unref(add_samples(object, page, diff->readings[side], NO_CONTROLS));
}

void hl_html_add_diff(json_object *result, const HlDiff *diff, char *const *files,
                      HlDisassembler *disassembler)
{
    json_object *sides = hl_json_list(result, "sides");
    for (HlSide side = 0; side < HL_SIDES; side++) {
        json_object *item = hl_json_item(sides);
        hl_json_text(item, "file", files[side]);
        add_side(item, result, diff, side, disassembler);
    }
}
