/* Moves the samples of a profile that is being recorded into one of their own. */
#include "profile/profile.h"

static guint32 copy_location(HlProfile *window, const HlProfile *profile, HlIdMap *modules,
                             const HlLocation *location)
{
    if (location->module == HL_NO_ID)
        return hl_profile_intern_name(
            window, hl_profile_function(profile, hl_profile_frame(profile, location, 0)->function)->name);
    guint32 module = hl_id_map_intern(modules, location->module, window->modules->len);
    if (module == window->modules->len)
        hl_profile_add_module(window, profile->modules->pdata[location->module]);
    return hl_profile_intern_location(window, module, location->address);
}

HlProfile *hl_profile_take_window(HlProfile *profile)
{
    HlProfile *window = hl_profile_new(profile->run.kind);
    g_auto(HlIdMap) modules = {0};
    window->run.frequency = profile->run.frequency;
    for (guint i = 0; i < profile->stacks->len; i++)
        hl_push(window->stacks, HlStackNode, hl_at(profile->stacks, HlStackNode, i)->parent,
                copy_location(window, profile, &modules, hl_profile_stack_location(profile, i)));
    HlSample *samples = hl_profile_add_blank_samples(window, profile->samples->len);
    for (guint i = 0; i < profile->samples->len; i++)
        samples[i] = (HlSample){.stack = hl_at(profile->samples, HlSample, i)->stack, .thread = HL_NO_ID};
    for (guint i = 0; i < profile->waits->len; i++)
        hl_profile_intern_wait(window, *hl_profile_wait(profile, i));
    g_array_append_vals(window->intervals, profile->intervals->data, profile->intervals->len);
    for (guint i = 0; i < profile->metrics->len; i++) {
        hl_profile_add_metric(window, *hl_profile_metric(profile, i));
        memcpy(hl_profile_values(window, i), hl_profile_values(profile, i),
               profile->samples->len * sizeof(double));
    }
    hl_profile_drop_samples(profile);
    g_array_set_size(profile->stacks, 0);
    g_array_set_size(profile->threads, 0);
    hl_stack_index_clear(&profile->stack_index);
    return window;
}
