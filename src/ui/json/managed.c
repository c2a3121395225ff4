/* The keys "managed", "types" and "collections". */
#include "ui/json/managed.h"

static void add_types(json_object *list, const HlReading *reading)
{
    g_autoptr(GArray) totals = hl_sum_by_type(reading);
    for (guint i = 0; i < totals->len; i++) {
        const HlTypeTotal *total = hl_at(totals, HlTypeTotal, i);
        json_object *item = hl_json_item(list);
        hl_json_text(item, "name", total->type.name);
        hl_json_flag(item, "boxed", total->type.is_boxed);
        hl_json_number(item, "bytes", total->bytes);
        hl_json_number(item, "allocations", total->allocations);
    }
}

static void add_collections(json_object *list, const HlHeap *heap)
{
    for (guint i = 0; i < HL_GENERATIONS; i++) {
        json_object *item = hl_json_item(list);
        hl_json_number(item, "generation", i);
        hl_json_number(item, "count", (double)heap->collections[i].count);
        hl_json_number(item, "pause", (double)heap->collections[i].pause);
        hl_json_number(item, "longest_pause", (double)heap->collections[i].longest_pause);
    }
}

void hl_json_managed_heap(json_object *heap, const HlSites *sites)
{
    hl_json_flag(heap, "managed", hl_heap_is_managed(sites->heap));
    if (!hl_heap_is_managed(sites->heap))
        return;
    add_types(hl_json_list(heap, "types"), sites->reading);
    add_collections(hl_json_list(heap, "collections"), sites->heap);
}
