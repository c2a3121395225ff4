/* Puts a trace's histograms and single calls into a page's data. */
#include "ui/html/trace.h"

#include "ui/html/column.h"
#include "ui/json/trace.h"

/* A bar of the page's histograms is a quarter of a doubling wide. */
#define BUCKETS_PER_BAR (HL_BUCKETS_PER_DOUBLING / 4)

/* As a flat list: each bar's shortest duration, the next bar's, and its calls. */
static void add_histogram(json_object *function, const GArray *buckets)
{
    g_autoptr(GString) column = g_string_new(NULL);
    for (guint i = 0; buckets && i < buckets->len;) {
        guint bar = (guint)hl_at(buckets, HlBucket, i)->bucket / BUCKETS_PER_BAR;
        double calls = 0;
        for (; i < buckets->len && hl_at(buckets, HlBucket, i)->bucket / BUCKETS_PER_BAR == bar; i++)
            calls += (double)hl_at(buckets, HlBucket, i)->calls;
        hl_column_add(column, (double)hl_bucket_start(bar * BUCKETS_PER_BAR));
        hl_column_add(column, (double)hl_bucket_start((bar + 1) * BUCKETS_PER_BAR));
        hl_column_add(column, calls);
    }
    hl_column_finish(column, function, "histogram");
}

/* As a flat list: each call's thread, function, start, extent and duration. */
static void add_single_calls(json_object *page, const HlReading *reading)
{
    g_autoptr(GArray) calls = hl_reading_single_calls(reading);
    g_autoptr(GString) column = g_string_new(NULL);
    for (guint i = 0; i < calls->len; i++) {
        const HlCall *call = hl_at(calls, HlCall, i);
        hl_column_add(column, call->thread);
        hl_column_add(column, hl_called_function(reading->profile, call->stack));
        hl_column_add(column, (double)call->start);
        hl_column_add(column, (double)call->extent);
        hl_column_add(column, (double)call->duration);
    }
    hl_column_finish(column, page, "single_calls");
    hl_json_number(page, "kept_from", (double)reading->profile->trace->kept_from);
}

void hl_html_add_calls(json_object *page, const HlReading *reading)
{
    g_autoptr(HlCallTable) table = hl_call_table_new(reading);
    if (!table)
        return;
    json_object *list = hl_json_list(page, "traced");
    for (guint i = 0; i < table->rows->len; i++) {
        const HlCallRow *row = hl_at(table->rows, HlCallRow, i);
        if (!row->stats->is_traced)
            continue;
        json_object *function = hl_json_item(list);
        hl_json_number(function, "id", row->row.function);
        hl_json_calls(function, table, row);
        add_histogram(function, row->stats->histogram);
    }
    add_single_calls(page, reading);
}
