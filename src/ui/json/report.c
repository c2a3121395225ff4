/* The keys of `report --json`. */
#include "ui/json/report.h"

#include "profile/completeness.h"
#include "profile/same_code.h"
#include "ui/json/heap.h"
#include "ui/json/trace.h"
#include "ui/json/waits.h"

void hl_json_metric(json_object *object, const char *name_key, const HlMetric *metric)
{
    hl_json_text(object, name_key, metric->name);
    hl_json_text(object, "unit", hl_value_unit_name(metric->unit));
    hl_json_text(object, "wording", metric->wording);
    hl_json_flag(object, "exact", metric->is_exact);
}

void hl_json_sample_counts(json_object *result, const HlRun *run)
{
    hl_json_number(result, "samples", (double)run->samples);
    hl_json_number(result, "lost", (double)run->lost);
    hl_json_number(result, "truncated", (double)run->truncated);
}

void hl_json_push(json_object *result, HlFeedCounts counts)
{
    hl_json_number(result, "pushed", counts.pushed);
    hl_json_number(result, "dropped", counts.dropped);
}

void hl_json_totals(json_object *result, const HlReading *reading)
{
    const HlRun *run = &reading->profile->run;
    hl_json_text(result, "kind", run->kind);
    hl_json_text(result, "command", run->command);
    hl_json_text(result, "event", run->event);
    hl_json_metric(result, "metric", reading->metric);
    hl_json_number(result, "total", reading->total);
    hl_json_number(result, "unfiltered_total", reading->unfiltered_total);
    hl_json_number(result, "duration", (double)run->duration);
    hl_json_sample_counts(result, run);
    hl_json_flag(result, "complete", run->complete != 0);
    g_autofree char *gaps = hl_profile_gaps(reading->profile);
    hl_json_flag(result, "fully_seen", gaps == NULL);
    hl_json_text(result, "unseen", gaps);
    hl_json_number(result, "unseen_time", (double)run->unseen_time);
}

static json_object *add_row(json_object *list, const char *name_key, const HlReading *reading,
                            const HlTableRow *row)
{
    const HlModule *module = hl_profile_function_module(reading->profile, row->function);
    json_object *item = hl_json_item(list);
    hl_json_text(item, name_key, hl_reading_name(reading, row->function));
    hl_json_number(item, "self", row->self);
    hl_json_number(item, "total", row->total);
    hl_json_flag(item, "inlined", row->is_inlined);
    hl_json_flag(item, "own", hl_profile_is_own(reading->profile, row->function));
    hl_json_text(item, "module", module ? module->name : NULL);
    hl_json_place(item, row->file, row->line);
    return item;
}

static json_object *add_function(json_object *list, const HlReading *reading, const HlTableRow *row)
{
    json_object *item = add_row(list, "name", reading, row);
    hl_json_function_names(item, "same_code_as", hl_reading_same_code(reading, row->function));
    return item;
}

static void add_functions(json_object *object, const HlReading *reading, GArray *rows)
{
    json_object *list = hl_json_list(object, "functions");
    for (guint i = 0; i < rows->len; i++)
        add_function(list, reading, hl_at(rows, HlTableRow, i));
}

static void add_traced_functions(json_object *result, const HlCallTable *table)
{
    json_object *list = hl_json_list(result, "functions");
    for (guint i = 0; i < table->rows->len; i++) {
        const HlCallRow *row = hl_at(table->rows, HlCallRow, i);
        hl_json_calls(add_function(list, table->reading, &row->row), table, row);
    }
    hl_json_trace(result, table);
}

void hl_json_report(json_object *result, const HlReading *reading)
{
    g_autoptr(HlCallTable) calls = hl_call_table_new(reading);
    g_autoptr(GArray) rows = calls ? NULL : hl_table_of_functions(reading);
    hl_json_totals(result, reading);
    if (calls)
        add_traced_functions(result, calls);
    else
        add_functions(result, reading, rows);
    hl_json_findings_and_heap(result, reading);
    hl_json_waits(result, reading);
}

void hl_json_lines(json_object *result, const HlReading *reading, GArray *rows)
{
    json_object *list = hl_json_list(result, "lines");
    for (guint i = 0; i < rows->len; i++) {
        const HlTableRow *row = hl_at(rows, HlTableRow, i);
        HlModule *module = hl_profile_function_module(reading->profile, row->function);
        hl_json_text(add_row(list, "function", reading, row), "text",
                     module ? hl_source_line(hl_module_source(module, row->file), row->line) : NULL);
    }
}

void hl_json_groups(json_object *result, const HlReading *reading, GArray *groups)
{
    json_object *list = hl_json_list(result, "groups");
    for (guint i = 0; i < groups->len; i++) {
        const HlGroup *group = hl_at(groups, HlGroup, i);
        json_object *item = hl_json_item(list);
        hl_json_text(item, "name", group->name);
        hl_json_set(item, "id", group->id ? json_object_new_int64(group->id) : NULL);
        hl_json_number(item, "total", group->total);
        add_functions(item, reading, group->rows);
    }
}

void hl_json_tree(json_object *result, const char *key, const HlReading *reading, GArray *tree)
{
    json_object *list = hl_json_list(result, key);
    for (guint i = 1; i < tree->len; i++) {
        const HlTreeNode *node = hl_at(tree, HlTreeNode, i);
        json_object *item = hl_json_item(list);
        hl_json_text(item, "name", hl_reading_name(reading, node->function));
        hl_json_number(item, "depth", node->depth - 1);
        hl_json_number(item, "self", node->self);
        hl_json_number(item, "total", node->total);
        hl_json_flag(item, "inlined", node->is_inlined);
        hl_json_place(item, node->line ? node->file : NULL, node->line);
    }
}
