/* The `heap` block of docs/recording-format.md. */
#include "store/heap.h"

/* As differences, which are mostly 0. */
static void pack_maxima(HlPacker *packer, const GArray *changes)
{
    for (guint i = 0; i < changes->len; i++) {
        const HlHeapChange *change = hl_at(changes, HlHeapChange, i);
        hl_pack_signed(packer, (gint64)((guint64)change->at_most - (guint64)change->bytes));
        hl_pack_number(packer, (guint64)change->rise - (guint64)hl_heap_least_rise(change));
    }
}

/* Format 1 ends before these. */
static void unpack_maxima(HlUnpacker *blob, gboolean is_stored, HlHeapChange *change)
{
    change->at_most = (gint64)((guint64)change->bytes + (is_stored ? (guint64)hl_unpack_signed(blob) : 0));
    change->rise =
        (gint64)((guint64)hl_heap_least_rise(change) + (is_stored ? hl_cursor_uleb(&blob->cursor) : 0));
}

void hl_pack_heap(HlPacker *packer, const HlHeap *heap)
{
    hl_pack_number(packer, heap->flags);
    hl_pack_number(packer, heap->stacks->len);
    guint32 previous = 0;
    for (guint i = 0; i < heap->stacks->len; i++) {
        const HlHeapStack *entry = hl_at(heap->stacks, HlHeapStack, i);
        const HlHeapShape *shape = hl_heap_shape_of(heap, entry);
        hl_pack_signed(packer, (gint64)entry->stack - previous);
        previous = entry->stack;
        hl_pack_number(packer, shape->largest);
        hl_pack_number(packer, shape->growths);
        hl_pack_number(packer, shape->outgrown);
        for (guint j = 0; j < HL_HEAP_CLASSES; j++) {
            hl_pack_number(packer, shape->sizes[j]);
            hl_pack_number(packer, shape->lifetimes[j]);
        }
    }
    hl_pack_number(packer, heap->timeline->len);
    for (guint i = 0; i < heap->timeline->len; i++) {
        const HlHeapInterval *interval = hl_at(heap->timeline, HlHeapInterval, i);
        hl_pack_number(packer, interval->end);
        hl_pack_number(packer, interval->live);
        hl_pack_number(packer, interval->most);
        hl_pack_number(packer, interval->time_of_most);
        hl_pack_number(packer, interval->resident);
        hl_pack_number(packer, interval->changes->len);
        for (guint j = 0; j < interval->changes->len; j++) {
            const HlHeapChange *change = hl_at(interval->changes, HlHeapChange, j);
            hl_pack_signed(packer, (gint64)change->stack - previous);
            previous = change->stack;
            hl_pack_signed(packer, change->bytes);
        }
    }
    for (guint i = 0; i < heap->timeline->len; i++)
        pack_maxima(packer, hl_at(heap->timeline, HlHeapInterval, i)->changes);
    for (guint i = 0; heap->flags & HL_HEAP_IS_MANAGED && i < HL_GENERATIONS; i++) {
        hl_pack_number(packer, heap->collections[i].count);
        hl_pack_number(packer, heap->collections[i].pause);
        hl_pack_number(packer, heap->collections[i].longest_pause);
    }
}

static guint32 unpack_stack(const HlProfile *profile, HlUnpacker *blob, guint32 *previous)
{
    *previous += (guint32)hl_unpack_signed(blob);
    if (*previous >= profile->stacks->len)
        hl_cursor_fail(&blob->cursor);
    return *previous;
}

void hl_unpack_heap(HlProfile *profile, HlUnpacker *blob)
{
    HlCursor *cursor = &blob->cursor;
    g_clear_pointer(&profile->heap, hl_heap_free);
    HlHeap *heap = profile->heap = hl_heap_new();
    heap->flags = (guint)hl_cursor_uleb(cursor);
    guint32 previous = 0;
    for (guint left = hl_unpack_count(blob); left > 0 && !cursor->failed; left--) {
        guint32 stack = unpack_stack(profile, blob, &previous);
        HlHeapShape shape;
        shape.largest = hl_cursor_uleb(cursor);
        shape.growths = hl_cursor_uleb(cursor);
        shape.outgrown = hl_cursor_uleb(cursor);
        for (guint j = 0; j < HL_HEAP_CLASSES; j++) {
            shape.sizes[j] = hl_cursor_uleb(cursor);
            shape.lifetimes[j] = hl_cursor_uleb(cursor);
        }
        hl_heap_add_stack(heap, stack, &shape);
    }
    for (guint left = hl_unpack_count(blob); left > 0 && !cursor->failed; left--) {
        HlHeapInterval interval = {hl_cursor_uleb(cursor), .changes = hl_array_new(HlHeapChange)};
        interval.live = hl_cursor_uleb(cursor);
        interval.most = hl_cursor_uleb(cursor);
        interval.time_of_most = hl_cursor_uleb(cursor);
        interval.resident = hl_cursor_uleb(cursor);
        for (guint changes = hl_unpack_count(blob); changes > 0 && !cursor->failed; changes--) {
            guint32 stack = unpack_stack(profile, blob, &previous);
            hl_push(interval.changes, HlHeapChange, stack, hl_unpack_signed(blob));
        }
        g_array_append_val(heap->timeline, interval);
    }
    gboolean has_maxima = hl_cursor_left(cursor) > 0;
    for (guint i = 0; i < heap->timeline->len; i++) {
        GArray *changes = hl_at(heap->timeline, HlHeapInterval, i)->changes;
        for (guint j = 0; j < changes->len; j++)
            unpack_maxima(blob, has_maxima, hl_at(changes, HlHeapChange, j));
    }
    for (guint i = 0; heap->flags & HL_HEAP_IS_MANAGED && i < HL_GENERATIONS; i++) {
        heap->collections[i].count = hl_cursor_uleb(cursor);
        heap->collections[i].pause = hl_cursor_uleb(cursor);
        heap->collections[i].longest_pause = hl_cursor_uleb(cursor);
    }
}
