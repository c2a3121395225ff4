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
 * A page has a bounded size. Whatever is left out for that is said on it, and self figures stay exact. */
#include "module/names.h"
#include "profile/role.h"
#include "profile/same_code.h"
#include "profile/table.h"
#include "ui/html/column.h"
#include "ui/html/page.h"
#include "ui/html/trace.h"
#include "ui/html/trees.h"
#include "ui/json/report.h"
#include "ui/json/waits.h"

#define MAX_ROWS 400000
#define MAX_LANES 200
#define LANE_STEPS 400
#define MAX_LISTED 150
#define MAX_DIFF_LISTED 30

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
    guint steps = controls == ALL_CONTROLS && reading->profile->run.has_times ? HL_TIME_STEPS : 1;
    for (;;) {
        g_autoptr(HlPageSums) sums = hl_page_sums_new(g_ptr_array_ref(readings), steps);
        if (sums->rows->len <= MAX_ROWS || steps == 1)
            return g_steal_pointer(&sums);
        steps /= 10;
        if (steps > 1)
            hl_html_note(page, "To keep the page small, time is in %u steps only.", steps);
        else
            hl_html_note(page, "To keep the page small, it has 1 step of time: the whole run.");
    }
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
    g_autoptr(GArray) order = hl_page_sums_heaviest_stacks(sums);
    json_object *trees = hl_json_list(object, "trees");
    guint most_left_out = 0;
    for (HlFrameMode mode = 0; mode < G_N_ELEMENTS(frame_modes); mode++) {
        if (mode != reading->query.frames && !has_every_mode)
            continue;
        json_object *tree = hl_json_item(trees);
        hl_json_text(tree, "mode", frame_modes[mode]);
        g_autoptr(GPtrArray) readings = read_metrics(reading, mode, controls);
        guint left_out = hl_page_tree_add_to(tree, sums, readings, order, elided);
        most_left_out = MAX(most_left_out, left_out);
    }
    if (most_left_out)
        hl_html_note(page,
                     "To keep the page small, up to %s of the lightest stacks are cut to their innermost "
                     "function, under [callers left out]. Self figures are exact.",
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

/* Notes go to `page`, which in a diff holds an `object` for each side. */
static void add_samples(json_object *object, json_object *page, const HlReading *reading, Controls controls)
{
    /* First, so that the Readings below have a name for it. */
    static const HlFunction elided = {.name = "[callers left out]", .instance = "[callers left out]"};
    guint32 elided_id = hl_profile_intern_function(reading->profile, &elided, HL_NO_ID);
    g_autoptr(HlPageSums) sums = sum_samples(page, reading, controls);

    /* The page makes its own table of functions, under its own filters. */
    hl_json_report(object, reading);
    json_object_object_del(object, "functions");
    hl_json_text(object, "frames", frame_modes[reading->query.frames]);
    hl_page_sums_add_to(sums, object);
    add_names(object, sums->readings->pdata[0]);
    add_trees(object, page, sums, reading, controls, elided_id);
}

static void choose_function(GArray *functions, HlIdMap *chosen, GArray *rows, guint index)
{
    if (index >= rows->len || functions->len == MAX_LISTED)
        return;
    guint32 function = hl_at(rows, HlTableRow, index)->function;
    if (hl_id_map_intern(chosen, function, functions->len) == functions->len)
        g_array_append_val(functions, function);
}

/* By turns: the function with the next most self, and that of the user's next costliest line. */
static GArray *choose_functions_to_list(const HlReading *reading)
{
    g_autoptr(GArray) by_self = hl_table_of_functions(reading);
    g_autoptr(GArray) by_line = hl_table_of_own_lines(reading);
    GArray *functions = hl_array_new(guint32);
    g_auto(HlIdMap) chosen = {0};
    for (guint i = 0; i < MAX(by_self->len, by_line->len); i++) {
        choose_function(functions, &chosen, by_self, i);
        choose_function(functions, &chosen, by_line, i);
    }
    return functions;
}

static void add_timeline(json_object *result, const char *key, const HlReading *reading, HlGrouping grouping)
{
    g_autoptr(HlLanes) lanes = hl_lanes_new(reading, grouping, LANE_STEPS, MAX_LANES, NULL);
    if (lanes)
        hl_json_set(result, key, hl_json_new_timeline(lanes));
}

void hl_html_add_profile(json_object *result, const HlReading *reading, HlDisassembler *disassembler)
{
    if (reading->total != reading->unfiltered_total)
        hl_html_note(result, "This page holds only what filters selected: %s of %s.",
                     hl_metric_figure(reading->metric, reading->total).text,
                     hl_metric_figure(reading->metric, reading->unfiltered_total).text);
    add_samples(result, result, reading, ALL_CONTROLS);
    add_timeline(result, "timeline", reading, HL_BY_THREAD);
    add_timeline(result, "timeline_by_name", reading, HL_BY_NAME);
    hl_html_add_calls(result, reading);
    g_autoptr(GArray) functions =
        reading->profile->trace ? hl_array_new(guint32) : choose_functions_to_list(reading);
    hl_html_add_listings(result, reading, functions, disassembler);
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
    hl_html_add_listings(object, diff->readings[side], listed, disassembler);
    add_samples(object, page, diff->readings[side], NO_CONTROLS);
}

void hl_html_add_diff(json_object *result, const HlDiff *diff, HlDisassembler *disassembler)
{
    json_object *sides = hl_json_list(result, "sides");
    for (HlSide side = 0; side < HL_SIDES; side++)
        add_side(hl_json_item(sides), result, diff, side, disassembler);
}
