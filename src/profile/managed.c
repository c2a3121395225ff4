/* The frames that stand for types. */
#include "profile/managed.h"

#define NEW "new "
#define BOX "box "

const HlMetric hl_large_objects_metric = {"large", HL_UNIT_BYTES, "in large objects", HL_RESOURCE_MEMORY};

guint32 hl_profile_intern_allocated_type(HlProfile *profile, const char *type, gboolean is_boxed)
{
    g_autofree char *name = g_strconcat(is_boxed ? BOX : NEW, type, NULL);
    return hl_profile_intern_name(profile, name);
}

HlAllocatedType hl_allocated_type_of(const HlProfile *profile, guint32 function)
{
    const char *name = hl_profile_function(profile, function)->name;
    if (!profile->heap || !hl_heap_is_managed(profile->heap))
        return (HlAllocatedType){0};
    if (g_str_has_prefix(name, BOX))
        return (HlAllocatedType){name + strlen(BOX), TRUE};
    return (HlAllocatedType){g_str_has_prefix(name, NEW) ? name + strlen(NEW) : NULL};
}

HlAllocatedType hl_allocated_type_of_stack(const HlProfile *profile, guint32 stack)
{
    const HlLocation *leaf = hl_profile_stack_location(profile, stack);
    return leaf->frame_count > 0 ? hl_allocated_type_of(profile, hl_profile_frame(profile, leaf, 0)->function)
                                 : (HlAllocatedType){0};
}

static int most_bytes_first(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const HlTypeTotal *)b)->bytes, ((const HlTypeTotal *)a)->bytes);
}

static void add_metric(GArray *totals, HlIdMap *indexes, const HlReading *selection, HlHeapMetric metric)
{
    g_autoptr(HlReading) reading = hl_reading_in_full(selection, hl_heap_metrics[metric].name);
    for (guint i = 0; reading && i < reading->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(reading->leaves, HlLeaf, i);
        HlAllocatedType type = hl_allocated_type_of_stack(reading->profile, leaf->stack);
        if (!type.name)
            continue;
        /* Names are interned, so one type has one address. */
        guint32 index = hl_id_map_intern(indexes, GPOINTER_TO_SIZE(type.name), totals->len);
        if (index == totals->len)
            hl_push(totals, HlTypeTotal, type);
        HlTypeTotal *total = hl_at(totals, HlTypeTotal, index);
        *(metric == HL_HEAP_BYTES ? &total->bytes : &total->allocations) += leaf->value;
    }
}

GArray *hl_sum_by_type(const HlReading *reading)
{
    GArray *totals = hl_array_new(HlTypeTotal);
    g_auto(HlIdMap) indexes = {0};
    add_metric(totals, &indexes, reading, HL_HEAP_BYTES);
    add_metric(totals, &indexes, reading, HL_HEAP_ALLOCATIONS);
    g_array_sort(totals, most_bytes_first);
    return totals;
}
