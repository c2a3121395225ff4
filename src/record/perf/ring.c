/* Merges the rings in place: only a record that wraps around its ring's end is copied.
 *
 * The time is taken before the rings' heads are read. A record that a sample depends on, such as the mapping
 * of its code, was complete before that sample was taken, so it is among those seen. */
#include "record/perf/ring.h"

#include "base/units.h"

#include <sys/mman.h>
#include <unistd.h>

struct HlRingReader {
    struct perf_event_mmap_page *control;
    const guint8 *data;
    gsize size;
    guint index;
    guint64 head;
    guint64 position; /* of the next record */
    guint8 *joined;   /* for a record that wraps */
};

typedef struct {
    HlRingReader reader;
    HlPerfRecord next;
    guint64 next_time; /* G_MAXUINT64 if there is no next */
} Ring;

struct HlRings {
    GArray *rings;
    gsize page_size;
    guint8 *joined; /* for looking ahead */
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
    *rings = (HlRings){hl_array_new(Ring), (gsize)sysconf(_SC_PAGESIZE), g_malloc(G_MAXUINT16)};
    return rings;
}

void hl_rings_free(HlRings *rings)
{
    for (guint i = 0; i < rings->rings->len; i++) {
        const HlRingReader *reader = &hl_at(rings->rings, Ring, i)->reader;
        munmap(reader->control, rings->page_size + reader->size);
        g_free(reader->joined);
    }
    g_array_unref(rings->rings);
    g_free(rings->joined);
    g_free(rings);
}

gboolean hl_rings_add(HlRings *rings, int fd, gsize size)
{
    void *memory = mmap(NULL, rings->page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return FALSE;
    HlRingReader reader = {.control = memory,
                           .data = (const guint8 *)memory + rings->page_size,
                           .size = size,
                           .index = rings->rings->len,
                           .joined = g_malloc(G_MAXUINT16)};
    hl_push(rings->rings, Ring, .reader = reader);
    return TRUE;
}

guint hl_rings_count(const HlRings *rings)
{
    return rings->rings->len;
}

static void load_head(HlRingReader *reader)
{
    reader->head = __atomic_load_n(&reader->control->data_head, __ATOMIC_ACQUIRE);
}

/* Reads the record at the reader's position, without moving past it. */
static gboolean peek(HlRingReader *reader, HlPerfRecord *record)
{
    if (reader->position >= reader->head)
        return FALSE;
    gsize start = reader->position & (reader->size - 1);
    gsize to_end = reader->size - start;
    HlCursor bytes = hl_cursor(reader->data + start, to_end);
    HlCursor size_field = hl_cursor_at(bytes, offsetof(struct perf_event_header, size));
    gsize size = hl_cursor_u16(&size_field);
    if (size > to_end) {
        memcpy(reader->joined, reader->data + start, to_end);
        memcpy(reader->joined + to_end, reader->data, size - to_end);
        bytes = hl_cursor(reader->joined, size);
    }
    if (hl_perf_record_read(&bytes, record))
        return TRUE;
    reader->position = reader->head;
    return FALSE;
}

static void move_past(HlRingReader *reader, const HlPerfRecord *record)
{
    reader->position += sizeof(struct perf_event_header) + record->body.size;
}

static void find_next(Ring *ring, const HlPerfLayout *layout)
{
    ring->next_time =
        peek(&ring->reader, &ring->next) ? hl_perf_record_time(layout, &ring->next) : G_MAXUINT64;
}

void hl_rings_drain(HlRings *rings, const HlPerfLayout *layout, HlRecordFunc take, gpointer data)
{
    guint64 now = hl_now();
    for (guint i = 0; i < rings->rings->len; i++) {
        Ring *ring = hl_at(rings->rings, Ring, i);
        load_head(&ring->reader);
        find_next(ring, layout);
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
        HlRingReader *reader = &earliest->reader;
        take(&earliest->next, reader->index, data);
        move_past(reader, &earliest->next);
        __atomic_store_n(&reader->control->data_tail, reader->position, __ATOMIC_RELEASE);
        find_next(earliest, layout);
    }
}

void hl_rings_look_ahead(HlRings *rings, const HlPerfLayout *layout, guint64 until, HlRecordFunc look,
                         gpointer data)
{
    for (guint i = 0; i < rings->rings->len; i++) {
        HlRingReader reader = hl_at(rings->rings, Ring, i)->reader;
        reader.joined = rings->joined;
        load_head(&reader);
        HlPerfRecord record;
        while (peek(&reader, &record) && hl_perf_record_time(layout, &record) <= until) {
            look(&record, i, data);
            move_past(&reader, &record);
        }
    }
}

HlRingReader *hl_ring_reader_new(const HlRings *rings, guint ring)
{
    HlRingReader *reader = g_memdup2(&hl_at(rings->rings, Ring, ring)->reader, sizeof *reader);
    reader->joined = g_malloc(G_MAXUINT16);
    return reader;
}

void hl_ring_reader_free(HlRingReader *reader)
{
    g_free(reader->joined);
    g_free(reader);
}

void hl_ring_reader_catch_up(HlRingReader *reader, HlRecordFunc look, gpointer data)
{
    guint64 drained = __atomic_load_n(&reader->control->data_tail, __ATOMIC_ACQUIRE);
    reader->position = MAX(reader->position, drained);
    load_head(reader);
    HlPerfRecord record;
    while (peek(reader, &record)) {
        look(&record, reader->index, data);
        move_past(reader, &record);
    }
    reader->position = reader->head;
}
