/* Builds a Profile. */
#include "profile/profile.h"

#include "module/origin.h"
#include "profile/heap.h"
#include "profile/trace.h"

#include <sys/mman.h>
#include <unistd.h>

#define FIRST_VALUE_CAPACITY 64

/* Without a file to tell them apart, functions of one name in two modules are two functions. C# names are
 * unique without either. */
static const char *module_name(const HlProfile *profile, const HlProfileFunction *function)
{
    gboolean matters = !function->function.file && function->module != HL_NO_ID &&
                       function->function.language != HL_LANGUAGE_CSHARP;
    return matters ? ((const HlModule *)profile->modules->pdata[function->module])->name : NULL;
}

typedef struct {
    HlProfileFunction entry;
    const char *module_name;
} FunctionKey;

static gboolean keys_equal(gconstpointer a, gconstpointer b)
{
    return hl_function_equal(a, b) &&
           g_strcmp0(((const FunctionKey *)a)->module_name, ((const FunctionKey *)b)->module_name) == 0;
}

HlProfile *hl_profile_new(const char *kind)
{
    HlProfile *profile = g_new(HlProfile, 1);
    *profile = (HlProfile){.metrics = hl_array_new(HlMetric),
                           .values = g_ptr_array_new_with_free_func(g_free),
                           .value_capacity = FIRST_VALUE_CAPACITY,
                           .modules = g_ptr_array_new_with_free_func((GDestroyNotify)hl_module_unref),
                           .functions = g_ptr_array_new_with_free_func(g_free),
                           .frames = hl_array_new(HlProfileFrame),
                           .locations = hl_array_new(HlLocation),
                           .stacks = hl_array_new(HlStackNode),
                           .threads = hl_array_new(HlThread),
                           .samples = hl_array_new(HlSample),
                           .intervals = hl_array_new(HlInterval),
                           .waits = hl_array_new(HlWait),
                           .wait_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           .own_origin = HL_ORIGIN_PROGRAM,
                           .strings = g_string_chunk_new(16384),
                           .function_ids = g_hash_table_new(hl_function_hash, keys_equal),
                           .location_ids = hl_array_new(HlIdMap)};
    g_array_set_clear_func(profile->location_ids, (GDestroyNotify)hl_id_map_clear);
    profile->run.kind = hl_intern(profile->strings, kind);
    profile->activities = hl_array_new(HlActivity);
    hl_profile_intern_wait(profile, (HlWait){0});
    return profile;
}

void hl_profile_free(HlProfile *profile)
{
    g_clear_pointer(&profile->heap, hl_heap_free);
    g_clear_pointer(&profile->trace, hl_trace_free);
    hl_stack_index_clear(&profile->stack_index);
    hl_id_map_clear(&profile->named_location_ids);
    g_array_unref(profile->location_ids);
    g_hash_table_unref(profile->function_ids);
    g_string_chunk_free(profile->strings);
    g_hash_table_unref(profile->wait_ids);
    g_array_unref(profile->waits);
    g_array_unref(profile->activities);
    g_array_unref(profile->intervals);
    g_array_unref(profile->samples);
    g_array_unref(profile->threads);
    g_array_unref(profile->stacks);
    g_array_unref(profile->locations);
    g_array_unref(profile->frames);
    g_ptr_array_unref(profile->functions);
    g_ptr_array_unref(profile->modules);
    g_ptr_array_unref(profile->values);
    g_array_unref(profile->metrics);
    g_free(profile);
}

guint32 hl_profile_add_metric(HlProfile *profile, HlMetric metric)
{
    /* "12 page-faults", but "12 ms of delay". */
    g_autofree char *derived = g_strconcat(metric.unit == HL_UNIT_COUNT ? "" : "of ", metric.name, NULL);
    metric.name = hl_intern(profile->strings, metric.name);
    metric.wording = hl_intern(profile->strings, metric.wording ? metric.wording : derived);
    g_array_append_val(profile->metrics, metric);
    g_ptr_array_add(profile->values, g_new0(double, profile->value_capacity));
    return profile->metrics->len - 1;
}

void hl_profile_prefer_metric(HlProfile *profile, guint32 metric)
{
    HlMetric preferred = *hl_profile_metric(profile, metric);
    g_array_prepend_val(g_array_remove_index(profile->metrics, metric), preferred);
    g_ptr_array_insert(profile->values, 0, g_ptr_array_steal_index(profile->values, metric));
}

double hl_profile_total(const HlProfile *profile, guint32 metric)
{
    const double *values = hl_profile_values(profile, metric);
    double total = 0;
    for (guint i = 0; i < profile->samples->len; i++)
        total += values[i];
    return total;
}

guint32 hl_profile_find_metric(const HlProfile *profile, const char *name)
{
    for (guint32 i = 0; i < profile->metrics->len; i++)
        if (g_ascii_strcasecmp(hl_at(profile->metrics, HlMetric, i)->name, name) == 0)
            return i;
    return HL_NO_ID;
}

guint32 hl_profile_add_module(HlProfile *profile, HlModule *module)
{
    g_ptr_array_add(profile->modules, hl_module_ref(module));
    g_array_set_size(profile->location_ids, profile->modules->len);
    return profile->modules->len - 1;
}

guint32 hl_profile_add_thread(HlProfile *profile, HlThread thread)
{
    hl_push(profile->threads, HlThread, thread.pid, thread.tid, hl_intern(profile->strings, thread.name),
            hl_intern(profile->strings, thread.process));
    return profile->threads->len - 1;
}

void hl_profile_rename_thread(HlProfile *profile, guint32 thread, const char *name)
{
    hl_at(profile->threads, HlThread, thread)->name = hl_intern(profile->strings, name);
    profile->first_changed_thread = MIN(profile->first_changed_thread, thread);
}

guint32 hl_profile_intern_function(HlProfile *profile, const HlFunction *function, guint32 module)
{
    FunctionKey wanted = {{*function, module, profile->functions->len}};
    wanted.module_name = module_name(profile, &wanted.entry);
    FunctionKey *key = g_hash_table_lookup(profile->function_ids, &wanted);
    if (!key) {
        key = g_memdup2(&wanted, sizeof wanted);
        key->entry.function = hl_function_copy(function, profile->strings);
        g_ptr_array_add(profile->functions, key);
        g_hash_table_add(profile->function_ids, key);
    }
    if (!key->entry.function.file && function->file) {
        key->entry.function.file = hl_intern(profile->strings, function->file);
        key->entry.function.line = function->line;
    }
    key->entry.function.origin = MAX(key->entry.function.origin, function->origin);
    profile->own_origin = MAX(profile->own_origin, function->origin);
    return key->entry.id;
}

gboolean hl_profile_is_dependency(const HlProfile *profile, guint32 id)
{
    const HlFunction *function = hl_profile_function(profile, id);
    const HlModule *module = hl_profile_function_module(profile, id);
    return !hl_profile_is_own(profile, id) && function->origin > HL_ORIGIN_TOOLCHAIN && function->file &&
           module && !hl_is_system_module(module->path);
}

guint32 hl_profile_add_location(HlProfile *profile, guint32 module, guint64 address)
{
    hl_push(profile->locations, HlLocation, address, module);
    return profile->locations->len - 1;
}

guint32 hl_profile_intern_location(HlProfile *profile, guint32 module, guint64 address)
{
    guint32 id =
        hl_id_map_intern(hl_at(profile->location_ids, HlIdMap, module), address, profile->locations->len);
    return id < profile->locations->len ? id : hl_profile_add_location(profile, module, address);
}

guint32 hl_profile_intern_name(HlProfile *profile, const char *name)
{
    HlFunction function = {.name = name, .instance = name, .origin = HL_ORIGIN_LIBRARY};
    guint32 function_id = hl_profile_intern_function(profile, &function, HL_NO_ID);
    guint32 id = hl_id_map_intern(&profile->named_location_ids, function_id, profile->locations->len);
    if (id == profile->locations->len) {
        hl_push(profile->locations, HlLocation, 0, HL_NO_ID, profile->frames->len, 1);
        hl_push(profile->frames, HlProfileFrame, .function = function_id);
    }
    return id;
}

void hl_profile_set_frames(HlProfile *profile, guint32 id, GArray *frames)
{
    HlLocation *location = hl_at(profile->locations, HlLocation, id);
    location->first_frame = profile->frames->len;
    location->frame_count = frames->len;
    for (guint i = 0; i < frames->len; i++) {
        const HlFrame *frame = hl_at(frames, HlFrame, i);
        hl_push(profile->frames, HlProfileFrame, hl_intern(profile->strings, frame->file), frame->line,
                hl_profile_intern_function(profile, frame->function, location->module));
    }
}

void hl_profile_resolve(HlProfile *profile)
{
    g_autoptr(GArray) frames = hl_array_new(HlFrame);
    for (guint32 i = 0; i < profile->locations->len; i++) {
        const HlLocation *location = hl_at(profile->locations, HlLocation, i);
        if (location->frame_count == 0) {
            hl_module_frames(profile->modules->pdata[location->module], location->address, frames);
            hl_profile_set_frames(profile, i, frames);
        }
    }
}

guint32 hl_profile_intern_stack(HlProfile *profile, guint32 parent, guint32 location)
{
    return hl_stack_index_intern(&profile->stack_index, profile->stacks, (HlStackNode){parent, location});
}

/* Hands whole pages back to the kernel, which gives zeros for them when they are next used. FALSE if it has
 * not: an emulator may ignore the advice, and still report success. */
static gboolean discard_pages(char *start, gsize size)
{
    volatile char *first_byte = start;
    *first_byte = 1;
    return madvise(start, size, MADV_DONTNEED) == 0 && *first_byte == 0;
}

static void clear_lazily(char *start, gsize size)
{
    gsize page = (gsize)getpagesize();
    gsize head = (page - (guintptr)start % page) % page;
    gsize whole_pages = (size - MIN(size, head)) / page * page;
    if (whole_pages == 0 || !discard_pages(start + head, whole_pages)) {
        memset(start, 0, size);
        return;
    }
    memset(start, 0, head);
    memset(start + head + whole_pages, 0, size - head - whole_pages);
}

/* The values past the last sample are 0. */
static void reserve_values(HlProfile *profile, guint count)
{
    guint old_capacity = profile->value_capacity;
    if (count <= old_capacity)
        return;
    profile->value_capacity = MAX(count, 2 * old_capacity);
    for (guint metric = 0; metric < profile->metrics->len; metric++) {
        double *values = g_renew(double, hl_profile_values(profile, metric), profile->value_capacity);
        clear_lazily((char *)&values[old_capacity],
                     (profile->value_capacity - old_capacity) * sizeof *values);
        profile->values->pdata[metric] = values;
    }
}

void hl_profile_add_sample(HlProfile *profile, HlSample sample, const double *values)
{
    guint index = profile->samples->len;
    reserve_values(profile, index + 1);
    g_array_append_val(profile->samples, sample);
    for (guint i = 0; i < profile->metrics->len; i++)
        hl_fill_in_value(hl_profile_values(profile, i), index, values[i]);
}

HlSample *hl_profile_add_blank_samples(HlProfile *profile, guint count)
{
    guint first = profile->samples->len;
    reserve_values(profile, first + count);
    return hl_at(hl_array_extend(profile->samples, count), HlSample, first);
}

guint32 hl_profile_intern_wait(HlProfile *profile, HlWait wait)
{
    g_autofree char *key = g_strdup_printf("%d %u %d %s", wait.reason, wait.holder, !!wait.is_output,
                                           wait.object ? wait.object : "");
    gpointer id;
    if (g_hash_table_lookup_extended(profile->wait_ids, key, NULL, &id))
        return GPOINTER_TO_UINT(id);
    g_hash_table_insert(profile->wait_ids, g_steal_pointer(&key), GUINT_TO_POINTER(profile->waits->len));
    wait.object = hl_intern(profile->strings, wait.object);
    return g_array_append_val(profile->waits, wait)->len - 1;
}

void hl_profile_set_interval(HlProfile *profile, HlInterval interval)
{
    *hl_last(g_array_set_size(profile->intervals, profile->samples->len), HlInterval) = interval;
}

void hl_profile_steal_samples(HlProfile *profile, GArray **samples, GPtrArray **values)
{
    *samples = profile->samples;
    *values = profile->values;
    profile->samples = hl_array_new(HlSample);
    profile->values = g_ptr_array_new_with_free_func(g_free);
    profile->value_capacity = FIRST_VALUE_CAPACITY;
    for (guint i = 0; i < profile->metrics->len; i++)
        g_ptr_array_add(profile->values, g_new0(double, profile->value_capacity));
    g_array_set_size(profile->intervals, 0);
}

void hl_profile_drop_samples(HlProfile *profile)
{
    g_autoptr(GArray) samples = NULL;
    g_autoptr(GPtrArray) values = NULL;
    hl_profile_steal_samples(profile, &samples, &values);
}
