/* Merges the rings in place: only a record that wraps around its ring's end is copied.
 *
 * The time is taken before the rings' heads are read. A record that a sample depends on, such as the mapping
 * of its code, was complete before that sample was taken, so it is among those seen. */
#include "record/perf/ring.h"

#include "base/units.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    struct perf_event_mmap_page *control;
    gsize size;
    guint64 head;
    guint64 tail;
    guint8 *joined; /* for a record that wraps */
    HlPerfRecord next;
    guint64 next_time; /* G_MAXUINT64 if there is no next */
} Ring;

struct HlRings {
    GArray *rings;
    gsize page_size;
};

gsize hl_ring_size(guint cpu_count)
{
    gsize size = HL_LARGEST_RING;
    while (size > HL_SMALLEST_RING && size * cpu_count > HL_RING_BUDGET)
        size /= 2;
    return size;
}

HlRings *hl_rings_new(void)
{
    HlRings *rings = g_new(HlRings, 1);
    *rings = (HlRings){hl_array_new(Ring), (gsize)sysconf(_SC_PAGESIZE)};
    return rings;
}

void hl_rings_free(HlRings *rings)
{
    for (guint i = 0; i < rings->rings->len; i++) {
        Ring *ring = hl_at(rings->rings, Ring, i);
        munmap(ring->control, rings->page_size + ring->size);
        g_free(ring->joined);
    }
    g_array_unref(rings->rings);
    g_free(rings);
}

gboolean hl_rings_add(HlRings *rings, int fd, gsize size)
{
    void *memory = mmap(NULL, rings->page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory != MAP_FAILED)
        hl_push(rings->rings, Ring, .control = memory, .size = size, .joined = g_malloc(G_MAXUINT16));
    return memory != MAP_FAILED;
}

static void peek(const HlRings *rings, Ring *ring, const HlPerfLayout *layout)
{
    ring->next_time = G_MAXUINT64;
    if (ring->tail >= ring->head)
        return;
    const guint8 *data = (const guint8 *)ring->control + rings->page_size;
    gsize start = ring->tail & (ring->size - 1);
    gsize to_end = ring->size - start;
    HlCursor bytes = hl_cursor(data + start, to_end);
    HlCursor size_field = hl_cursor_at(bytes, offsetof(struct perf_event_header, size));
    gsize size = hl_cursor_u16(&size_field);
    if (size > to_end) {
        memcpy(ring->joined, data + start, to_end);
        memcpy(ring->joined + to_end, data, size - to_end);
        bytes = hl_cursor(ring->joined, size);
    }
    if (hl_perf_record_read(&bytes, &ring->next))
        ring->next_time = hl_perf_record_time(layout, &ring->next);
    else
        ring->tail = ring->head;
}

void hl_rings_drain(HlRings *rings, const HlPerfLayout *layout, HlRecordFunc take, gpointer data)
{
    guint64 now = hl_now();
    for (guint i = 0; i < rings->rings->len; i++) {
        Ring *ring = hl_at(rings->rings, Ring, i);
        ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
        peek(rings, ring, layout);
    }
    for (;;) {
        Ring *earliest = NULL;
        for (guint i = 0; i < rings->rings->len; i++) {
            Ring *ring = hl_at(rings->rings, Ring, i);
            if (ring->next_time <= now && (!earliest || ring->next_time < earliest->next_time))
                earliest = ring;
        }
        if (!earliest)
            return;
        take(&earliest->next, data);
        earliest->tail += sizeof(struct perf_event_header) + earliest->next.body.size;
        __atomic_store_n(&earliest->control->data_tail, earliest->tail, __ATOMIC_RELEASE);
        peek(rings, earliest, layout);
    }
}
