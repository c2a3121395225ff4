/* Reads quantiles from a trace's histograms, and puts them beside its calls and times. */
#include "profile/calls.h"

#include <math.h>

static void clear_stats(gpointer stats)
{
    g_clear_pointer(&((HlCallStats *)stats)->histogram, g_array_unref);
}

static void add_function(HlCallStats *stats, const HlTracedFunction *function)
{
    stats->is_traced = TRUE;
    stats->flags |= function->flags;
    if (function->histogram->len == 0)
        return;
    stats->shortest = stats->histogram ? MIN(stats->shortest, function->shortest) : function->shortest;
    stats->longest = MAX(stats->longest, function->longest);
    if (!stats->histogram)
        stats->histogram = hl_array_new(HlBucket);
    g_array_append_vals(stats->histogram, function->histogram->data, function->histogram->len);
}

/* Sorts the buckets, and joins those of the same duration. */
static void sum_buckets(HlCallStats *stats)
{
    GArray *histogram = stats->histogram;
    hl_array_sort(histogram, NULL);
    guint kept = 0;
    for (guint i = 0; i < histogram->len; i++) {
        HlBucket bucket = *hl_at(histogram, HlBucket, i);
        stats->timed_calls += bucket.calls;
        if (kept > 0 && hl_at(histogram, HlBucket, kept - 1)->bucket == bucket.bucket)
            hl_at(histogram, HlBucket, kept - 1)->calls += bucket.calls;
        else
            *hl_at(histogram, HlBucket, kept++) = bucket;
    }
    g_array_set_size(histogram, kept);
}

/* By nearest rank: the shortest duration that `share` of the calls did not exceed. Among the slowest calls it
 * is exact; elsewhere it is the middle of a bucket. */
static guint64 quantile(const HlCallStats *stats, double share)
{
    guint64 rank = MIN((guint64)ceil(share * (double)stats->timed_calls), stats->timed_calls);
    if (stats->timed_calls - rank < stats->slowest_count)
        return stats->slowest[stats->timed_calls - rank]->duration;
    const HlBucket *bucket = hl_at(stats->histogram, HlBucket, 0);
    for (guint64 seen = bucket->calls; seen < rank; seen += bucket->calls)
        bucket++;
    guint64 start = hl_bucket_start((guint)bucket->bucket);
    guint64 middle = start + (hl_bucket_start((guint)bucket->bucket + 1) - start) / 2;
    guint64 most = stats->slowest_count ? stats->slowest[stats->slowest_count - 1]->duration : stats->longest;
    return MIN(MAX(middle, stats->shortest), most);
}

GArray *hl_call_stats_new(const HlProfile *profile)
{
    const HlTrace *trace = profile->trace;
    GArray *all = g_array_new(FALSE, TRUE, sizeof(HlCallStats));
    g_array_set_clear_func(all, clear_stats);
    g_array_set_size(all, profile->functions->len);
    for (guint i = 0; i < trace->functions->len; i++) {
        const HlTracedFunction *function = hl_at(trace->functions, HlTracedFunction, i);
        add_function(hl_at(all, HlCallStats, hl_traced_function_id(profile, function)), function);
    }
    for (guint i = 0; i < trace->calls->len; i++) {
        const HlCall *call = hl_at(trace->calls, HlCall, i);
        HlCallStats *stats = hl_at(all, HlCallStats, hl_called_function(profile, call->stack));
        if (stats->slowest_count < HL_SLOWEST_CALLS)
            stats->slowest[stats->slowest_count++] = call;
    }
    for (guint i = 0; i < all->len; i++) {
        HlCallStats *stats = hl_at(all, HlCallStats, i);
        if (!stats->histogram)
            continue;
        sum_buckets(stats);
        stats->median = quantile(stats, 0.5);
        stats->p99 = quantile(stats, 0.99);
        stats->is_too_short = (double)stats->median < HL_LEAST_TELLING_COSTS * trace->probe_cost;
    }
    return all;
}

GArray *hl_call_callers(const HlProfile *profile, const GArray *stats, const HlCall *call)
{
    g_autoptr(GArray) all = hl_array_new(guint32);
    g_autoptr(GArray) traced = hl_array_new(guint32);
    for (guint32 stack = call->stack; stack != HL_NO_ID;
         stack = hl_at(profile->stacks, HlStackNode, stack)->parent) {
        const HlLocation *location = hl_profile_stack_location(profile, stack);
        for (guint depth = stack == call->stack ? 1 : 0; depth < location->frame_count; depth++) {
            guint32 function = hl_profile_frame(profile, location, depth)->function;
            g_array_append_val(all, function);
            if (hl_at(stats, HlCallStats, function)->is_traced || hl_profile_is_own(profile, function))
                g_array_append_val(traced, function);
        }
    }
    return traced->len > 0 ? g_steal_pointer(&traced) : g_steal_pointer(&all);
}

gboolean hl_reading_has_call(const HlReading *reading, const HlCall *call)
{
    HlRange time = reading->query.time;
    return (!reading->thread_passes || reading->thread_passes[call->thread]) &&
           (!reading->query.has_time || (call->start < time.end && call->start + call->extent >= time.start));
}

static HlReading *read_metric(const HlReading *reading, HlTraceMetric metric)
{
    HlQuery query = reading->query;
    query.metric = hl_trace_metrics[metric].name;
    return hl_reading_new(reading->profile, &query, NULL);
}

/* Whether the query shows the function that was called at `stack`. */
static gboolean shows_call(const HlReading *counted, guint32 stack)
{
    guint32 path = counted->path_of_stack[stack];
    return path != HL_NO_ID &&
           hl_reading_path(counted, path)->function == hl_called_function(counted->profile, stack);
}

static int compare_in_time(gconstpointer first, gconstpointer second)
{
    const HlCall *a = first;
    const HlCall *b = second;
    int order = HL_COMPARE(a->thread, b->thread);
    order = order ? order : HL_COMPARE(a->start, b->start);
    order = order ? order : HL_COMPARE(b->extent, a->extent);
    return order ? order : HL_COMPARE(a->stack, b->stack);
}

GArray *hl_reading_single_calls(const HlReading *reading)
{
    HlQuery query = reading->query;
    query.metric = hl_trace_metrics[HL_TRACE_CALLS].name;
    query.has_time = FALSE;
    g_autoptr(HlReading) counted = hl_reading_new(reading->profile, &query, NULL);
    const GArray *all = reading->profile->trace->calls;
    GArray *calls = hl_array_new(HlCall);
    for (guint i = 0; counted && i < all->len; i++) {
        const HlCall *call = hl_at(all, HlCall, i);
        if (hl_reading_has_call(reading, call) && shows_call(counted, call->stack))
            g_array_append_vals(calls, call, 1);
    }
    g_array_sort(calls, compare_in_time);
    return calls;
}

gboolean hl_check_has_lines(const HlProfile *profile, GError **error)
{
    return !profile->trace ||
           hl_fail(
               error, HL_ERROR_FAILED,
               "a trace knows the time of whole functions, and not of their lines\n`hotloupe cpu` finds the "
               "hot lines, and `hotloupe asm` shows a function's code");
}

static void add_calls(HlCallRow *rows, const HlReading *counted)
{
    for (guint i = 0; i < counted->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(counted->leaves, HlLeaf, i);
        if (shows_call(counted, leaf->stack))
            rows[hl_called_function(counted->profile, leaf->stack)].calls += leaf->value;
    }
}

/* `is_shown` says that this is the metric of the table's own reading. */
static void add_figures(HlCallRow *rows, const HlReading *reading, HlTraceMetric metric, gboolean is_shown)
{
    g_autoptr(GArray) table = hl_table_of_functions(reading);
    for (guint i = 0; i < table->len; i++) {
        const HlTableRow *found = hl_at(table, HlTableRow, i);
        HlCallRow *row = &rows[found->function];
        if (is_shown)
            row->row = *found;
        else if (row->row.total == 0)
            row->row =
                (HlTableRow){found->function, found->file, found->line, .is_inlined = found->is_inlined};
        if (metric == HL_TRACE_TIME) {
            row->self_time = found->self;
            row->total_time = found->total;
        }
    }
}

static int compare_rows(gconstpointer first, gconstpointer second)
{
    const HlCallRow *a = first;
    const HlCallRow *b = second;
    int order = HL_COMPARE(b->row.self, a->row.self);
    order = order ? order : HL_COMPARE(b->row.total, a->row.total);
    return order ? order : HL_COMPARE(b->calls, a->calls);
}

HlCallTable *hl_call_table_new(const HlReading *reading)
{
    const HlProfile *profile = reading->profile;
    g_autoptr(HlReading) timed = profile->trace ? read_metric(reading, HL_TRACE_TIME) : NULL;
    g_autoptr(HlReading) counted = timed ? read_metric(reading, HL_TRACE_CALLS) : NULL;
    if (!counted)
        return NULL;
    HlCallTable *table = g_new(HlCallTable, 1);
    *table = (HlCallTable){reading, hl_call_stats_new(profile), hl_array_new(HlCallRow), timed->total,
                           counted->total};
    g_autofree HlCallRow *rows = g_new0(HlCallRow, profile->functions->len);
    add_figures(rows, timed, HL_TRACE_TIME, reading->metric == timed->metric);
    add_figures(rows, counted, HL_TRACE_CALLS, reading->metric == counted->metric);
    add_calls(rows, counted);
    for (guint32 i = 0; i < profile->functions->len; i++) {
        HlCallRow *row = &rows[i];
        row->stats = hl_at(table->stats, HlCallStats, i);
        if (row->row.self != 0 || row->calls > 0 || (row->stats->is_traced && row->total_time > 0))
            g_array_append_val(table->rows, *row);
    }
    g_array_sort(table->rows, compare_rows);
    return table;
}

void hl_call_table_free(HlCallTable *table)
{
    g_array_unref(table->stats);
    g_array_unref(table->rows);
    g_free(table);
}
