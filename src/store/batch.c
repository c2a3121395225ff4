/* Runs on the recorder's thread, so it only copies. */
#include "store/batch.h"

#include "profile/heap.h"
#include "profile/trace.h"

static void clear_location(gpointer location)
{
    g_clear_pointer(&((HlNewLocation *)location)->frames, g_array_unref);
}

void hl_batch_free(HlBatch *batch)
{
    g_ptr_array_unref(batch->modules);
    g_array_unref(batch->locations);
    g_array_unref(batch->stacks);
    g_array_unref(batch->threads);
    g_array_unref(batch->samples);
    g_array_unref(batch->waits);
    g_array_unref(batch->intervals);
    g_ptr_array_unref(batch->values);
    g_clear_pointer(&batch->heap, hl_heap_free);
    g_clear_pointer(&batch->trace, hl_trace_free);
    g_free(batch);
}

static void copy_locations(const HlProfile *profile, guint first, GArray *copies)
{
    for (guint i = first; i < profile->locations->len; i++) {
        const HlLocation *location = hl_at(profile->locations, HlLocation, i);
        GArray *frames = location->frame_count ? hl_array_new(HlFrame) : NULL;
        for (guint depth = 0; depth < location->frame_count; depth++) {
            const HlProfileFrame *frame = hl_profile_frame(profile, location, depth);
            hl_push(frames, HlFrame, hl_profile_function(profile, frame->function), frame->file, frame->line);
        }
        hl_push(copies, HlNewLocation, location->address, location->module, frames);
    }
}

static GArray *copy_tail(GArray *array, guint first)
{
    guint size = g_array_get_element_size(array);
    GArray *tail = g_array_new(FALSE, FALSE, size);
    return first < array->len
               ? g_array_append_vals(tail, array->data + (gsize)first * size, array->len - first)
               : tail;
}

HlBatch *hl_batch_take(HlProfile *profile, HlTaken *taken, HlSamplesMode mode, gboolean is_last)
{
    HlBatch *batch = g_new(HlBatch, 1);
    *batch = (HlBatch){.run = profile->run,
                       .is_last = is_last,
                       .mode = mode,
                       .modules = g_ptr_array_new(),
                       .locations = hl_array_new(HlNewLocation),
                       .stacks = copy_tail(profile->stacks, taken->stacks),
                       .first_thread = profile->first_changed_thread,
                       .threads = copy_tail(profile->threads, profile->first_changed_thread),
                       .waits = copy_tail(profile->waits, MAX(1, taken->waits)),
                       .intervals = hl_array_new(HlInterval),
                       .heap = g_steal_pointer(&profile->heap),
                       .trace = g_steal_pointer(&profile->trace)};
    g_array_set_clear_func(batch->locations, clear_location);
    while (taken->modules < profile->modules->len)
        g_ptr_array_add(batch->modules, profile->modules->pdata[taken->modules++]);
    copy_locations(profile, taken->locations, batch->locations);
    if (profile->intervals->len > 0) {
        g_array_append_vals(batch->intervals, profile->intervals->data, profile->intervals->len);
        g_array_set_size(batch->intervals, profile->samples->len);
    }
    taken->waits = profile->waits->len;
    taken->locations = profile->locations->len;
    taken->stacks = profile->stacks->len;
    profile->first_changed_thread = profile->threads->len;
    hl_profile_steal_samples(profile, &batch->samples, &batch->values);
    return batch;
}
