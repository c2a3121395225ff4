/* Adds one Profile to another. */
#include "profile/heap.h"
#include "profile/trace.h"

static gboolean merge_metrics(HlProfile *profile, const HlProfile *other, guint32 *ids, GError **error)
{
    gboolean shares_one = FALSE;
    for (guint i = 0; i < other->metrics->len; i++)
        shares_one |= hl_profile_find_metric(profile, hl_at(other->metrics, HlMetric, i)->name) != HL_NO_ID;
    if (!shares_one)
        return hl_fail(error, HL_ERROR_FAILED,
                       "it measures %s, but the profiles before it measure %s\n"
                       "open them one at a time",
                       hl_at(other->metrics, HlMetric, 0)->name, hl_at(profile->metrics, HlMetric, 0)->name);
    for (guint i = 0; i < other->metrics->len; i++) {
        const HlMetric *metric = hl_at(other->metrics, HlMetric, i);
        ids[i] = hl_profile_find_metric(profile, metric->name);
        if (ids[i] == HL_NO_ID)
            ids[i] = hl_profile_add_metric(profile, *metric);
        HlMetric *merged = hl_at(profile->metrics, HlMetric, ids[i]);
        if (merged->unit != metric->unit)
            return hl_fail(error, HL_ERROR_FAILED, "its metric %s is in %s, not %s\nopen them one at a time",
                           metric->name, hl_value_unit_name(metric->unit), hl_value_unit_name(merged->unit));
        /* A sum is as uncertain as its most uncertain part. */
        merged->is_exact &= metric->is_exact;
        merged->sample_weight = MAX(merged->sample_weight, metric->sample_weight);
    }
    return TRUE;
}

static guint32 shifted(guint32 id, guint32 by)
{
    return id == HL_NO_ID ? id : id + by;
}

static void merge_locations(HlProfile *profile, const HlProfile *other)
{
    guint32 first_module = profile->modules->len;
    for (guint i = 0; i < other->modules->len; i++)
        hl_profile_add_module(profile, other->modules->pdata[i]);
    g_autoptr(GArray) frames = hl_array_new(HlFrame);
    for (guint i = 0; i < other->locations->len; i++) {
        const HlLocation *location = hl_at(other->locations, HlLocation, i);
        g_array_set_size(frames, 0);
        for (guint depth = 0; depth < location->frame_count; depth++) {
            const HlProfileFrame *frame = hl_profile_frame(other, location, depth);
            hl_push(frames, HlFrame, hl_profile_function(other, frame->function), frame->file, frame->line);
        }
        hl_profile_set_frames(
            profile,
            hl_profile_add_location(profile, shifted(location->module, first_module), location->address),
            frames);
    }
}

static void merge_runs(HlProfile *profile, const HlRun *other)
{
    HlRun *run = &profile->run;
    if (g_strcmp0(run->command, other->command) != 0)
        run->command = NULL;
    run->duration += other->duration;
    run->kernel_time += other->kernel_time;
    run->runnable_time += other->runnable_time;
    run->samples += other->samples;
    run->lost += other->lost;
    run->truncated += other->truncated;
    run->has_times &= other->has_times;
    run->complete &= other->complete;
    run->cores = MAX(run->cores, other->cores);
    run->read_calls += other->read_calls;
    run->read_bytes += other->read_bytes;
    run->write_calls += other->write_calls;
    run->write_bytes += other->write_bytes;
    run->gaps |= other->gaps;
    run->cpu_time += other->cpu_time;
    run->unseen_time += other->unseen_time;
    if (other->unseen_memory > run->unseen_memory) {
        run->unseen_memory = other->unseen_memory;
        run->resident_memory = other->resident_memory;
    }
}

gboolean hl_profile_merge(HlProfile *profile, const HlProfile *other, GError **error)
{
    g_autofree guint32 *metric_ids = g_new(guint32, other->metrics->len);
    if (!merge_metrics(profile, other, metric_ids, error))
        return FALSE;
    guint32 first_location = profile->locations->len;
    guint32 first_stack = profile->stacks->len;
    guint32 first_thread = profile->threads->len;
    merge_locations(profile, other);
    for (guint i = 0; i < other->stacks->len; i++) {
        const HlStackNode *node = hl_at(other->stacks, HlStackNode, i);
        hl_push(profile->stacks, HlStackNode, shifted(node->parent, first_stack),
                node->location + first_location);
    }
    for (guint i = 0; i < other->threads->len; i++)
        hl_profile_add_thread(profile, *hl_at(other->threads, HlThread, i));

    g_autofree guint32 *wait_ids = g_new(guint32, other->waits->len);
    for (guint i = 0; i < other->waits->len; i++)
        wait_ids[i] = hl_profile_intern_wait(profile, *hl_profile_wait(other, i));

    /* The runs follow one another in time. */
    g_autofree double *values = g_new0(double, profile->metrics->len);
    for (guint i = 0; i < other->samples->len; i++) {
        const HlSample *sample = hl_at(other->samples, HlSample, i);
        for (guint j = 0; j < other->metrics->len; j++)
            values[metric_ids[j]] = hl_profile_values(other, j)[i];
        hl_profile_add_sample(profile,
                              (HlSample){sample->time + profile->run.duration, sample->stack + first_stack,
                                         shifted(sample->thread, first_thread)},
                              values);
        if (i >= other->intervals->len)
            continue;
        HlInterval interval = hl_profile_interval(other, i);
        interval.wait = wait_ids[interval.wait];
        hl_profile_set_interval(profile, interval);
    }
    hl_heap_merge(profile, other);
    hl_trace_merge(profile, other,
                   (HlMergeOffsets){first_location, first_stack, first_thread, profile->run.duration});
    merge_runs(profile, &other->run);
    return TRUE;
}
