/* The side tables of a trace. */
#include "profile/trace.h"

const HlMetric hl_trace_metrics[HL_TRACE_METRICS] = {
    [HL_TRACE_TIME] = {"time", HL_UNIT_NS, "in traced calls", .is_exact = TRUE, .accrues = TRUE},
    [HL_TRACE_CALLS] = {"calls", HL_UNIT_COUNT, "calls", .is_exact = TRUE},
};

guint64 hl_bucket_start(guint bucket)
{
    guint shift = MAX(bucket / HL_BUCKETS_PER_DOUBLING, 1) - 1;
    return (guint64)(bucket - shift * HL_BUCKETS_PER_DOUBLING) << shift;
}

static void clear_function(gpointer function)
{
    g_array_unref(((HlTracedFunction *)function)->histogram);
}

HlTrace *hl_trace_new(void)
{
    HlTrace *trace = g_new(HlTrace, 1);
    *trace = (HlTrace){.call_limit = HL_KEPT_CALLS,
                       .functions = hl_array_new(HlTracedFunction),
                       .calls = hl_array_new(HlCall),
                       .untraced = hl_array_new(HlUntraced),
                       .strings = g_string_chunk_new(4096)};
    g_array_set_clear_func(trace->functions, clear_function);
    return trace;
}

void hl_trace_free(HlTrace *trace)
{
    g_array_unref(trace->functions);
    g_array_unref(trace->calls);
    g_array_unref(trace->untraced);
    g_string_chunk_free(trace->strings);
    g_free(trace);
}

void hl_trace_add_untraced(HlTrace *trace, HlUntraced untraced)
{
    untraced.name = hl_intern(trace->strings, untraced.name);
    untraced.file = hl_intern(trace->strings, untraced.file);
    untraced.reason = hl_intern(trace->strings, untraced.reason);
    g_array_append_val(trace->untraced, untraced);
}

static int compare_calls(gconstpointer first, gconstpointer second)
{
    const HlCall *a = first;
    const HlCall *b = second;
    if (a->duration != b->duration)
        return a->duration > b->duration ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return memcmp(a, b, sizeof *a);
}

void hl_trace_sort_calls(HlTrace *trace)
{
    g_array_sort(trace->calls, compare_calls);
}

static void merge_untraced(HlTrace *trace, const HlTrace *other)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < trace->untraced->len; i++)
        g_hash_table_add(names, (gpointer)hl_at(trace->untraced, HlUntraced, i)->name);
    for (guint i = 0; i < other->untraced->len; i++)
        if (!g_hash_table_contains(names, hl_at(other->untraced, HlUntraced, i)->name))
            hl_trace_add_untraced(trace, *hl_at(other->untraced, HlUntraced, i));
}

void hl_trace_merge(HlProfile *profile, const HlProfile *other, HlMergeOffsets offsets)
{
    const HlTrace *added = other->trace;
    if (!added)
        return;
    if (!profile->trace)
        profile->trace = hl_trace_new();
    HlTrace *trace = profile->trace;
    trace->probe_cost = MAX(trace->probe_cost, added->probe_cost);
    trace->probed_functions = MAX(trace->probed_functions, added->probed_functions);
    trace->kept_from = MAX(trace->kept_from, added->kept_from);
    trace->is_rebuilt |= added->is_rebuilt;
    for (guint i = 0; i < added->functions->len; i++) {
        HlTracedFunction function = *hl_at(added->functions, HlTracedFunction, i);
        function.location += offsets.location;
        function.histogram = g_array_copy(function.histogram);
        g_array_append_val(trace->functions, function);
    }
    for (guint i = 0; i < added->calls->len; i++) {
        HlCall call = *hl_at(added->calls, HlCall, i);
        call.start += offsets.time;
        call.stack += offsets.stack;
        call.thread += offsets.thread;
        g_array_append_val(trace->calls, call);
    }
    hl_trace_sort_calls(trace);
    merge_untraced(trace, added);
}
