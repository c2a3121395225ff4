/* A merge of many sorted runs through a binary heap. */
#include "record/agent/merge.h"

#include "base/arrays.h"

/* Positions are in words. `read` and `due` are at most `visible` during a merge. */
typedef struct {
    HlArenaReader *reader;
    guint index;
    guint32 read;
    guint32 due;
    guint32 visible;
    guint64 state; /* at the second look */
} Buffer;

struct HlArenaReader {
    HlArena *arena;
    gpointer data;
    gboolean has_ended;
    guint buffers_with_due_events;
    guint64 flushes_asked; /* before the first look */
    guint64 damaged;
    guint buffer_count;
    Buffer buffers[];
};

/* An element of the heap: a buffer, by the time of its next event. */
typedef struct {
    guint64 time;
    Buffer *buffer;
} Next;

HlArenaReader *hl_arena_reader_new(HlArena *arena, guint buffer_count, gpointer data)
{
    HlArenaReader *reader = g_malloc0(sizeof *reader + buffer_count * sizeof(Buffer));
    *reader = (HlArenaReader){arena, data, .buffer_count = buffer_count};
    for (guint i = 0; i < buffer_count; i++)
        reader->buffers[i] = (Buffer){reader, i};
    return reader;
}

void hl_arena_reader_free(HlArenaReader *reader)
{
    g_free(reader);
}

guint64 hl_arena_reader_damaged(const HlArenaReader *reader)
{
    return reader->damaged;
}

/* Buffers are claimed in turn, and a short process leaves most of them untouched. */
static guint buffers_in_use(const HlArenaReader *reader)
{
    guint64 claims = reader->arena->claims;
    return (guint)MIN(claims, reader->buffer_count);
}

static _Atomic guint64 *state_of(const Buffer *buffer)
{
    return &buffer->reader->arena->states[buffer->index].word;
}

static guint32 length_in(const Buffer *buffer, guint64 state)
{
    return (guint32)CLAMP(state & HL_BUFFER_LENGTH, buffer->read, HL_BUFFER_WORDS);
}

void hl_arena_reader_mark_due(HlArenaReader *reader)
{
    reader->flushes_asked = reader->arena->flushes_asked;
    for (guint i = 0, count = buffers_in_use(reader); i < count; i++)
        reader->buffers[i].due = length_in(&reader->buffers[i], *state_of(&reader->buffers[i]));
}

void hl_arena_reader_mark_ended(HlArenaReader *reader)
{
    reader->has_ended = TRUE;
}

/* Does nothing if the owner has written since the second look, or is writing now. */
static void make_vacant(Buffer *buffer)
{
    guint64 expected = buffer->state & ~HL_BUFFER_BUSY;
    if (atomic_compare_exchange_strong(state_of(buffer), &expected, 0))
        buffer->read = buffer->due = buffer->visible = 0;
}

static const guint64 *next_event(const Buffer *buffer)
{
    return &buffer->reader->arena->buffers[buffer->index][buffer->read];
}

static guint64 time_of(const guint64 *event)
{
    return event[offsetof(HlAgentHeader, time) / sizeof *event];
}

/* The second look. Adds the buffers that have events to `heap`, and frees those that are idle. */
static void mark_visible(HlArenaReader *reader, GArray *heap)
{
    /* No earlier: between the two looks the recorder reads its socket, and so takes in any call that an agent
     * made. If the flag outlasted that, the agent would not call again, and the recorder would sleep on a
     * full pool. */
    reader->arena->is_wake_pending = FALSE;
    reader->buffers_with_due_events = 0;
    for (guint i = 0, count = buffers_in_use(reader); i < count; i++) {
        Buffer *buffer = &reader->buffers[i];
        buffer->state = *state_of(buffer);
        buffer->visible = length_in(buffer, buffer->state);
        if (reader->has_ended || buffer->due > buffer->visible)
            buffer->due = buffer->visible;
        if (buffer->read < buffer->due)
            reader->buffers_with_due_events++;
        if (buffer->read < buffer->visible)
            hl_push(heap, Next, time_of(next_event(buffer)), buffer);
        else if (buffer->state & HL_BUFFER_FULL || (buffer->state && reader->arena->is_threaded))
            make_vacant(buffer);
    }
}

static void sift_down(GArray *heap, guint at)
{
    Next *elements = hl_at(heap, Next, 0);
    for (guint child; (child = 2 * at + 1) < heap->len; at = child) {
        if (child + 1 < heap->len && elements[child + 1].time < elements[child].time)
            child++;
        if (elements[at].time <= elements[child].time)
            return;
        Next parent = elements[at];
        elements[at] = elements[child];
        elements[child] = parent;
    }
}

/* Until when the first buffer stays the first. */
static guint64 second_time(GArray *heap)
{
    guint64 time = G_MAXUINT64;
    for (guint child = 1; child <= 2 && child < heap->len; child++)
        time = MIN(time, hl_at(heap, Next, child)->time);
    return time;
}

/* Takes the events up to the time `until`, but none past the position `end`. */
static void take_events(Buffer *buffer, guint32 end, guint64 until, const HlMergeListener *listener)
{
    HlArenaReader *reader = buffer->reader;
    const guint64 *words = reader->arena->buffers[buffer->index];
    HlEventRun run = {next_event(buffer), words + end, words + buffer->visible, until};
    listener->take(reader->data, &run);
    /* The first event was in time when the buffer was chosen, so only scribbling can have made it late. */
    gboolean is_damaged = run.is_damaged || run.next == next_event(buffer);
    if (is_damaged)
        reader->damaged++;
    buffer->read = is_damaged ? buffer->visible : (guint32)(run.next - words);
}

static void take_from_first(GArray *heap, const HlMergeListener *listener)
{
    Next *first = hl_at(heap, Next, 0);
    Buffer *buffer = first->buffer;
    HlArenaReader *reader = buffer->reader;
    if (reader->buffers_with_due_events > 0) {
        gboolean had_due_events = buffer->read < buffer->due;
        take_events(buffer, had_due_events ? buffer->due : buffer->visible, second_time(heap), listener);
        if (had_due_events && buffer->read >= buffer->due && --reader->buffers_with_due_events == 0)
            listener->finish(reader->data);
    }
    if (reader->buffers_with_due_events > 0 && buffer->read < buffer->visible) {
        first->time = time_of(next_event(buffer));
    } else {
        if (buffer->read == buffer->visible && buffer->state & HL_BUFFER_FULL)
            make_vacant(buffer);
        g_array_remove_index_fast(heap, 0);
    }
    if (heap->len > 1)
        sift_down(heap, 0);
}

void hl_merge_arenas(GPtrArray *readers, const HlMergeListener *listener)
{
    g_autoptr(GArray) heap = hl_array_new(Next);
    for (guint i = 0; i < readers->len; i++)
        mark_visible(readers->pdata[i], heap);
    for (guint i = 0; i < readers->len; i++) {
        const HlArenaReader *reader = readers->pdata[i];
        if (reader->buffers_with_due_events == 0)
            listener->finish(reader->data);
    }
    for (guint i = heap->len / 2; i-- > 0;)
        sift_down(heap, i);
    while (heap->len > 0)
        take_from_first(heap, listener);
    for (guint i = 0; i < readers->len; i++) {
        const HlArenaReader *reader = readers->pdata[i];
        reader->arena->flushes_done = reader->flushes_asked;
    }
}
