/* Reads quantiles from a trace's histograms. */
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

/* By nearest rank: the shortest duration that `share` of the calls did not exceed. Among the slowest calls it is
 * exact; elsewhere it is the middle of a bucket. */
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
        const HlLocation *location = hl_at(profile->locations, HlLocation, function->location);
        add_function(hl_at(all, HlCallStats, hl_profile_frame(profile, location, 0)->function), function);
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
    for (guint32 stack = call->stack; stack != HL_NO_ID; stack = hl_at(profile->stacks, HlStackNode, stack)->parent) {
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
