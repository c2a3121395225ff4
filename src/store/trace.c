/* The `trace` block of docs/recording-format.md. */
#include "store/trace.h"

/* More than any run makes, and so few that sums of them cannot overflow. */
#define MOST_CALLS_PER_BUCKET (1ULL << 44)

static void pack_function(HlPacker *packer, const HlTracedFunction *function)
{
    hl_pack_number(packer, function->location);
    hl_pack_number(packer, function->flags);
    hl_pack_number(packer, function->shortest);
    hl_pack_number(packer, function->longest);
    hl_pack_number(packer, function->histogram->len);
    guint64 previous = 0;
    for (guint i = 0; i < function->histogram->len; i++) {
        const HlBucket *bucket = hl_at(function->histogram, HlBucket, i);
        hl_pack_number(packer, bucket->bucket - previous);
        hl_pack_number(packer, bucket->calls);
        previous = bucket->bucket;
    }
}

void hl_pack_trace(HlPacker *packer, const HlTrace *trace)
{
    hl_pack_value(packer, trace->probe_cost);
    hl_pack_number(packer, trace->probed_functions);
    hl_pack_number(packer, trace->call_limit);
    hl_pack_number(packer, trace->kept_from);
    hl_pack_number(packer, trace->is_rebuilt);
    hl_pack_number(packer, trace->functions->len);
    for (guint i = 0; i < trace->functions->len; i++)
        pack_function(packer, hl_at(trace->functions, HlTracedFunction, i));
    hl_pack_number(packer, trace->calls->len);
    guint64 previous = 0;
    for (guint i = 0; i < trace->calls->len; i++) {
        const HlCall *call = hl_at(trace->calls, HlCall, i);
        hl_pack_signed(packer, (gint64)(call->duration - previous));
        hl_pack_number(packer, call->start);
        hl_pack_signed(packer, (gint64)(call->extent - call->duration));
        hl_pack_number(packer, call->stack);
        hl_pack_number(packer, call->thread);
        previous = call->duration;
    }
    hl_pack_number(packer, trace->untraced->len);
    for (guint i = 0; i < trace->untraced->len; i++) {
        const HlUntraced *untraced = hl_at(trace->untraced, HlUntraced, i);
        hl_pack_string(packer, untraced->name);
        hl_pack_string(packer, untraced->file);
        hl_pack_string(packer, untraced->reason);
        hl_pack_number(packer, untraced->is_partial);
    }
}

static guint64 unpack_below(HlUnpacker *blob, guint64 limit)
{
    guint64 number = hl_cursor_uleb(&blob->cursor);
    if (number >= limit)
        hl_cursor_fail(&blob->cursor);
    return number;
}

static void unpack_function(HlProfile *profile, HlUnpacker *blob)
{
    HlCursor *cursor = &blob->cursor;
    HlTracedFunction function = {(guint32)unpack_below(blob, profile->locations->len),
                                 .histogram = hl_array_new(HlBucket)};
    function.flags = (guint)hl_cursor_uleb(cursor);
    function.shortest = hl_cursor_uleb(cursor);
    function.longest = hl_cursor_uleb(cursor);
    guint64 bucket = 0;
    for (guint left = hl_unpack_count(blob); left > 0 && !cursor->failed; left--) {
        bucket += unpack_below(blob, (guint64)HL_DOUBLINGS * HL_BUCKETS_PER_DOUBLING - bucket);
        hl_push(function.histogram, HlBucket, bucket, unpack_below(blob, MOST_CALLS_PER_BUCKET));
    }
    g_array_append_val(profile->trace->functions, function);
}

static void unpack_calls(HlProfile *profile, HlUnpacker *blob)
{
    HlCall call = {0};
    for (guint left = hl_unpack_count(blob); left > 0 && !blob->cursor.failed; left--) {
        call.duration += (guint64)hl_unpack_signed(blob);
        call.start = hl_cursor_uleb(&blob->cursor);
        call.extent = call.duration + (guint64)hl_unpack_signed(blob);
        call.stack = (guint32)unpack_below(blob, profile->stacks->len);
        call.thread = (guint32)unpack_below(blob, profile->threads->len);
        g_array_append_val(profile->trace->calls, call);
    }
}

static void unpack_untraced(HlTrace *trace, HlUnpacker *blob)
{
    for (guint left = hl_unpack_count(blob); left > 0 && !blob->cursor.failed; left--) {
        HlUntraced untraced = {hl_unpack_string(blob)};
        untraced.file = hl_unpack_string(blob);
        untraced.reason = hl_unpack_string(blob);
        untraced.is_partial = hl_cursor_uleb(&blob->cursor) != 0;
        if (untraced.name && untraced.reason)
            hl_trace_add_untraced(trace, untraced);
        else
            hl_cursor_fail(&blob->cursor);
    }
}

void hl_unpack_trace(HlProfile *profile, HlUnpacker *blob)
{
    HlCursor *cursor = &blob->cursor;
    g_clear_pointer(&profile->trace, hl_trace_free);
    HlTrace *trace = profile->trace = hl_trace_new();
    trace->probe_cost = hl_unpack_value(blob);
    trace->probed_functions = hl_cursor_uleb(cursor);
    trace->call_limit = hl_cursor_uleb(cursor);
    trace->kept_from = hl_cursor_uleb(cursor);
    trace->is_rebuilt = hl_cursor_uleb(cursor) != 0;
    for (guint left = hl_unpack_count(blob); left > 0 && !cursor->failed; left--)
        unpack_function(profile, blob);
    unpack_calls(profile, blob);
    unpack_untraced(trace, blob);
    if (profile->metrics->len < HL_TRACE_METRICS)
        hl_cursor_fail(cursor);
}
