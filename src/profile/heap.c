/* The side tables of a heap profile. */
#include "profile/heap.h"

#include "base/spelling.h"
#include "profile/findings.h"

#define HEAP_METRIC(name, unit, wording)                          \
    {                                                             \
        name, unit, wording, HL_RESOURCE_MEMORY, .is_exact = TRUE \
    }

const HlMetric hl_heap_metrics[HL_HEAP_METRICS] = {
    [HL_HEAP_BYTES] = HEAP_METRIC("bytes", HL_UNIT_BYTES, "allocated"),
    [HL_HEAP_ALLOCATIONS] = HEAP_METRIC("allocations", HL_UNIT_COUNT, "allocations"),
    [HL_HEAP_PEAK] = HEAP_METRIC("peak", HL_UNIT_BYTES, "live at the peak"),
    [HL_HEAP_LEAKED] = HEAP_METRIC("leaked", HL_UNIT_BYTES, "leaked"),
    [HL_HEAP_KEPT] = HEAP_METRIC("kept", HL_UNIT_BYTES, "kept"),
    [HL_HEAP_REALLOCS] = HEAP_METRIC("reallocs", HL_UNIT_COUNT, "reallocs"),
    [HL_HEAP_COPIED] = HEAP_METRIC("copied", HL_UNIT_BYTES, "copied"),
    [HL_HEAP_SHORT_LIVED] = HEAP_METRIC("short-lived", HL_UNIT_COUNT, "short-lived"),
    [HL_HEAP_MAPPED] = HEAP_METRIC("mapped", HL_UNIT_BYTES, "mapped"),
    [HL_HEAP_UNREACHABLE] = HEAP_METRIC("unreachable", HL_UNIT_BYTES, "unreachable"),
    [HL_HEAP_INDIRECT] = HEAP_METRIC("unreachable-indirectly", HL_UNIT_BYTES, "indirectly unreachable"),
    [HL_HEAP_STOPPED] = HEAP_METRIC("live-at-stop", HL_UNIT_BYTES, "live in stopped processes"),
    [HL_HEAP_UNUSED] = HEAP_METRIC("unused", HL_UNIT_BYTES, "unused"),
};

const HlMetric hl_heap_window_metrics[HL_HEAP_WINDOW_METRICS] = {
    [HL_HEAP_WINDOW_LIVE] = HEAP_METRIC("inuse_space", HL_UNIT_BYTES, "live"),
    [HL_HEAP_WINDOW_BYTES] = HEAP_METRIC("alloc_space", HL_UNIT_BYTES, "allocated"),
    [HL_HEAP_WINDOW_ALLOCATIONS] = HEAP_METRIC("alloc_objects", HL_UNIT_COUNT, "allocations"),
};

HlMetric hl_heap_sampled(HlMetric metric, guint64 period)
{
    metric.is_exact = period == 0;
    metric.sample_weight = metric.unit == HL_UNIT_BYTES ? (double)period : 0;
    return metric;
}

guint64 hl_heap_sample_period(const HlProfile *profile)
{
    guint32 id = hl_profile_find_metric(profile, hl_heap_metrics[HL_HEAP_BYTES].name);
    const HlMetric *bytes = id == HL_NO_ID ? NULL : hl_profile_metric(profile, id);
    return bytes && !bytes->is_exact ? (guint64)CLAMP(bytes->sample_weight, 0, 1e18) : 0;
}

gboolean hl_heap_knows(const HlProfile *profile, HlHeapMetric metric)
{
    static const guint unknown_with[HL_HEAP_METRICS] = {[HL_HEAP_UNUSED] = HL_HEAP_UNUSED_UNKNOWN,
                                                        [HL_HEAP_UNREACHABLE] = HL_HEAP_UNREACHABLE_UNKNOWN,
                                                        [HL_HEAP_INDIRECT] = HL_HEAP_UNREACHABLE_UNKNOWN};
    return hl_profile_find_metric(profile, hl_heap_metrics[metric].name) != HL_NO_ID &&
           !(profile->heap && profile->heap->flags & unknown_with[metric]);
}

gboolean hl_heap_check_known(const HlProfile *profile, const HlMetric *metric, GError **error)
{
    gboolean is_of_search = strcmp(metric->name, hl_heap_metrics[HL_HEAP_UNREACHABLE].name) == 0 ||
                            strcmp(metric->name, hl_heap_metrics[HL_HEAP_INDIRECT].name) == 0;
    if (!is_of_search || !profile->heap || !(profile->heap->flags & HL_HEAP_UNREACHABLE_UNKNOWN))
        return TRUE;
    return hl_fail(error, HL_ERROR_FAILED,
                   "the unreachable bytes are unknown, as the heap could not be searched\n"
                   "the search needs a program that exits by itself, was fully seen, is not being debugged, "
                   "and whose memory hotloupe may read");
}

const guint64 hl_heap_size_limits[] = {16, 64, 256, 1024, 4096, 65536, 1048576};
const guint64 hl_heap_lifetime_limits[] = {1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};

static void clear_interval(gpointer interval)
{
    g_clear_pointer(&((HlHeapInterval *)interval)->changes, g_array_unref);
}

GArray *hl_heap_timeline_new(void)
{
    GArray *timeline = hl_array_new(HlHeapInterval);
    g_array_set_clear_func(timeline, clear_interval);
    return timeline;
}

HlHeap *hl_heap_new(void)
{
    HlHeap *heap = g_new(HlHeap, 1);
    *heap = (HlHeap){.stacks = hl_array_new(HlHeapStack),
                     .timeline = hl_heap_timeline_new(),
                     .shapes = hl_array_new(HlHeapShape)};
    return heap;
}

void hl_heap_free(HlHeap *heap)
{
    g_array_unref(heap->timeline);
    g_array_unref(heap->stacks);
    g_array_unref(heap->shapes);
    hl_id_map_clear(&heap->shape_ids);
    g_free(heap);
}

guint64 hl_heap_shape_hash(const HlHeapShape *shape)
{
    guint64 hash = shape->largest + 31 * shape->growths + 961 * shape->outgrown;
    for (guint i = 0; i < HL_HEAP_CLASSES; i++)
        hash = hash * 1000003 + (shape->sizes[i] << 24) + shape->lifetimes[i];
    return hash;
}

/* A shape whose hash is another's is only not shared. */
void hl_heap_add_stack(HlHeap *heap, guint32 stack, const HlHeapShape *shape)
{
    guint32 id = hl_id_map_intern(&heap->shape_ids, hl_heap_shape_hash(shape), heap->shapes->len);
    if (id == heap->shapes->len || memcmp(hl_at(heap->shapes, HlHeapShape, id), shape, sizeof *shape) != 0)
        id = g_array_append_vals(heap->shapes, shape, 1)->len - 1;
    hl_push(heap->stacks, HlHeapStack, stack, id);
}

void hl_heap_shape_add(HlHeapShape *sum, const HlHeapShape *shape)
{
    sum->largest = MAX(sum->largest, shape->largest);
    sum->growths += shape->growths;
    sum->outgrown += shape->outgrown;
    for (guint i = 0; i < HL_HEAP_CLASSES; i++) {
        sum->sizes[i] += shape->sizes[i];
        sum->lifetimes[i] += shape->lifetimes[i];
    }
}

/* NULL if the profile lacks the metric. */
static double *values_of(const HlProfile *profile, HlHeapMetric metric)
{
    guint32 id = hl_profile_find_metric(profile, hl_heap_metrics[metric].name);
    return id == HL_NO_ID ? NULL : hl_profile_values(profile, id);
}

/* Whether a library function allocates once, and keeps that for the life of the process. */
static gboolean keeps_until_exit(const HlProfile *profile, guint32 function)
{
    static const char *const patterns[] = {
        "*_IO_file_doallocate",
        "*_IO_wfile_doallocate",
        "*setlocale",
        "*tzset*",
        "__tz*",
        "*localtime*",
        "*gmtime*",
        "*mktime",
        "*nss_*",
        "getpw*",
        "getgr*",
        "*atexit*",
        "*textdomain",
        "*gettext",
        "__gconv*",
        "*setenv",
        "*putenv",
        "_dl_*",
        "std::rt::init*",
        "std::io::stdio::stdout*",
        "std::io::stdio::stdin*",
        "std::io::stdio::cleanup*",
        "std::io::stdio::_print",
        "std::sys::*stack_overflow::*",
        "std::sys::thread_local::destructors::*",
        "std::thread::current::*",
        "std::ios_base::sync_with_stdio",
    };
    const HlModule *module = hl_profile_function_module(profile, function);
    if (module && g_str_has_prefix(module->name, "ld-linux"))
        return TRUE;
    for (guint i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (hl_wildcard_matches(patterns[i], hl_profile_function(profile, function)->name))
            return TRUE;
    return FALSE;
}

typedef enum { UNSEEN, PASSES_ON, OF_LIBRARY, OF_USER, OF_RUNTIME } Owner;

static Owner classify(const HlProfile *profile, guint32 function)
{
    const HlModule *module = hl_profile_function_module(profile, function);
    if (hl_profile_is_own(profile, function))
        return OF_USER;
    if (keeps_until_exit(profile, function))
        return OF_RUNTIME;
    return hl_profile_function(profile, function)->origin == HL_ORIGIN_TOOLCHAIN ||
                   (module && (g_str_has_prefix(module->name, "libc.so") ||
                               g_str_has_prefix(module->name, "libstdc++")))
               ? PASSES_ON
               : OF_LIBRARY;
}

/* The innermost frame that is the user's or a keeper's decides. A stack with neither is the runtime's only if
 * it is whole and has no other library on it: a thread pool works for the user. */
static Owner owner_of(const HlProfile *profile, guint32 stack, guint8 *owners)
{
    const HlLocation *location = NULL;
    gboolean has_library = FALSE;
    for (; stack != HL_NO_ID; stack = hl_at(profile->stacks, HlStackNode, stack)->parent) {
        location = hl_profile_stack_location(profile, stack);
        for (guint depth = 0; depth < location->frame_count; depth++) {
            guint32 function = hl_profile_frame(profile, location, depth)->function;
            if (owners[function] == UNSEEN)
                owners[function] = (guint8)classify(profile, function);
            has_library |= owners[function] == OF_LIBRARY;
            if (owners[function] >= OF_USER)
                return owners[function];
        }
    }
    return has_library || (location && location->module == HL_NO_ID) ? OF_USER : OF_RUNTIME;
}

/* Also the program's own operator new or Rust allocator, which hl_is_allocator leaves to the user. */
static gboolean is_part_of_allocator(const HlProfile *profile, guint32 function)
{
    static const char *const patterns[] = {"operator new*", "*GlobalAlloc>::*",     "*GlobalAlloc::*",
                                           "*__rust_alloc", "*__rust_alloc_zeroed", "*__rust_realloc"};
    for (guint i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (hl_wildcard_matches(patterns[i], hl_profile_function(profile, function)->name))
            return TRUE;
    return hl_is_allocator(profile, function);
}

typedef enum { OUTSIDE, ENTERS_ALLOCATOR, INSIDE } Position;

/* Leaves a location only the frames outside the allocator, if it has any. */
static Position cut_location(const HlProfile *profile, HlLocation *location, const guint8 *is_allocator)
{
    guint kept = 0;
    while (kept < location->frame_count &&
           !is_allocator[hl_profile_frame(profile, location, location->frame_count - 1 - kept)->function])
        kept++;
    if (kept == location->frame_count)
        return OUTSIDE;
    if (kept == 0)
        return INSIDE;
    location->first_frame += location->frame_count - kept;
    location->frame_count = kept;
    return ENTERS_ALLOCATOR;
}

/* A stack that ends in the allocator keeps its id, and becomes a copy of the stack that called it. */
static void drop_allocator_frames(HlProfile *profile)
{
    g_autofree guint8 *is_allocator = g_new0(guint8, profile->functions->len);
    for (guint32 i = 0; i < profile->functions->len; i++)
        is_allocator[i] = (guint8)is_part_of_allocator(profile, i);
    g_autofree guint8 *positions = g_new0(guint8, profile->locations->len);
    for (guint32 i = 0; i < profile->locations->len; i++)
        positions[i] = (guint8)cut_location(profile, hl_at(profile->locations, HlLocation, i), is_allocator);
    g_autofree guint8 *has_entered = g_new0(guint8, profile->stacks->len);
    for (guint32 i = 0; i < profile->stacks->len; i++) {
        HlStackNode *node = hl_at(profile->stacks, HlStackNode, i);
        if (node->parent == HL_NO_ID)
            continue;
        has_entered[i] = has_entered[node->parent] || positions[node->location] != OUTSIDE;
        if (has_entered[node->parent] || positions[node->location] == INSIDE)
            *node = *hl_at(profile->stacks, HlStackNode, node->parent);
    }
}

void hl_heap_set_apart(HlProfile *profile)
{
    drop_allocator_frames(profile);
    double *leaked = values_of(profile, HL_HEAP_LEAKED);
    double *kept = values_of(profile, HL_HEAP_KEPT);
    double *unreachable = values_of(profile, HL_HEAP_UNREACHABLE);
    double *indirect = values_of(profile, HL_HEAP_INDIRECT);
    g_autofree guint8 *owners = g_new0(guint8, profile->functions->len);
    for (guint i = 0; leaked && kept && i < profile->samples->len; i++) {
        if (leaked[i] != 0 &&
            owner_of(profile, hl_at(profile->samples, HlSample, i)->stack, owners) == OF_RUNTIME) {
            kept[i] += leaked[i];
            leaked[i] = 0;
            if (unreachable && indirect)
                unreachable[i] = indirect[i] = 0;
        }
    }
}

static void keep_higher_peak(HlProfile *profile, guint first_sample)
{
    double *peak = values_of(profile, HL_HEAP_PEAK);
    double *unused = values_of(profile, HL_HEAP_UNUSED);
    double sums[2] = {0};
    for (guint i = 0; peak && i < profile->samples->len; i++)
        sums[i >= first_sample] += peak[i];
    for (guint i = 0; peak && i < profile->samples->len; i++) {
        if ((i >= first_sample) == (sums[1] > sums[0]))
            continue;
        peak[i] = 0;
        if (unused)
            unused[i] = 0;
    }
}

void hl_heap_merge(HlProfile *profile, const HlProfile *other)
{
    keep_higher_peak(profile, profile->samples->len - other->samples->len);
    if (!profile->heap || !other->heap)
        return;
    HlHeap *heap = profile->heap;
    guint32 first_stack = profile->stacks->len - other->stacks->len;
    heap->flags |= other->heap->flags;
    for (guint i = 0; i < HL_GENERATIONS; i++)
        hl_collections_add(&heap->collections[i], other->heap->collections[i]);
    for (guint i = 0; i < other->heap->stacks->len; i++) {
        const HlHeapStack *entry = hl_at(other->heap->stacks, HlHeapStack, i);
        hl_heap_add_stack(heap, first_stack + entry->stack, hl_heap_shape_of(other->heap, entry));
    }
    for (guint i = 0; i < other->heap->timeline->len; i++) {
        HlHeapInterval interval = *hl_at(other->heap->timeline, HlHeapInterval, i);
        interval.starts_run = i == 0;
        interval.end += profile->run.duration;
        interval.time_of_most += profile->run.duration;
        interval.changes = g_array_copy(interval.changes);
        for (guint j = 0; j < interval.changes->len; j++)
            hl_at(interval.changes, HlHeapChange, j)->stack += first_stack;
        g_array_append_val(heap->timeline, interval);
    }
}
