/* Histograms, and the heaps of the longest calls. */
#include "record/trace/durations.h"

static void sift_up(HlCall *calls, guint at, const HlCall *call)
{
    for (; at > 0 && calls[(at - 1) / 2].duration > call->duration; at = (at - 1) / 2)
        calls[at] = calls[(at - 1) / 2];
    calls[at] = *call;
}

static void replace_first(HlCall *calls, guint count, const HlCall *call)
{
    guint at = 0;
    for (guint child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && calls[child + 1].duration < calls[child].duration)
            child++;
        if (calls[child].duration >= call->duration)
            break;
        calls[at] = calls[child];
    }
    calls[at] = *call;
}

void hl_longest_calls_add(HlLongestCalls *longest, const HlCall *call)
{
    if (call->duration < longest->floor)
        return;
    if (!longest->calls)
        longest->calls = g_new0(HlCall, longest->capacity);
    if (longest->count < longest->capacity)
        sift_up(longest->calls, longest->count++, call);
    else
        replace_first(longest->calls, longest->count, call);
    if (longest->count == longest->capacity)
        longest->floor = longest->calls[0].duration + 1;
}

void hl_longest_calls_clear(HlLongestCalls *longest)
{
    g_clear_pointer(&longest->calls, g_free);
}

HlDurations *hl_durations_new(void)
{
    HlDurations *durations = g_new(HlDurations, 1);
    *durations = (HlDurations){.shortest = G_MAXUINT64, .slowest.capacity = HL_SLOWEST_CALLS};
    return durations;
}

void hl_durations_free(HlDurations *durations)
{
    for (guint i = 0; i < HL_DOUBLINGS; i++)
        g_free(durations->counts[i]);
    hl_longest_calls_clear(&durations->slowest);
    g_free(durations);
}

void hl_durations_report(const HlDurations *durations, HlTracedFunction *function, GArray *calls)
{
    for (guint doubling = 0; doubling < HL_DOUBLINGS; doubling++)
        for (guint i = 0; durations->counts[doubling] && i < HL_BUCKETS_PER_DOUBLING; i++)
            if (durations->counts[doubling][i] > 0)
                hl_push(function->histogram, HlBucket, doubling * HL_BUCKETS_PER_DOUBLING + i,
                        durations->counts[doubling][i]);
    const HlLongestCalls *slowest = &durations->slowest;
    function->shortest = durations->shortest;
    for (guint i = 0; i < slowest->count; i++)
        function->longest = MAX(function->longest, slowest->calls[i].duration);
    g_array_append_vals(calls, slowest->calls, slowest->count);
}

void hl_trace_tidy_calls(HlTrace *trace)
{
    hl_trace_sort_calls(trace);
    HlCall *calls = (HlCall *)(gpointer)trace->calls->data;
    guint kept = 0;
    for (guint i = 0; i < trace->calls->len; i++)
        if (kept == 0 || memcmp(&calls[kept - 1], &calls[i], sizeof *calls) != 0)
            calls[kept++] = calls[i];
    g_array_set_size(trace->calls, kept);
}
