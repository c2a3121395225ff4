/* Writes events to the calling thread's buffer. The connection must be open, and a signal handler must not
 * write while the thread that it interrupted does. */
#pragma once

#include "connection.h"
#include "record/agent/events.h"
#include "system.h"

/* Each agent defines this: whether a thread waits when no buffer is vacant, or counts its event as lost. */
extern const bool hl_agent_waits_for_room;

typedef struct {
    uint32_t generation; /* of the connection that the rest belongs to */
    uint32_t id;
    uint64_t last_time;
    HlBufferWriter buffer;
} HlThreadWriter;

extern __thread HlThreadWriter hl_thread_writer;

/* The slow parts of hl_write_event. The first gives room for `length` words, or NULL. */
uint64_t *hl_writer_claim(HlThreadWriter *writer, uint32_t length);
uint64_t hl_writer_shared_time(void);

/* A time that is later than that of every event which happened before this one. */
static inline uint64_t hl_writer_time(bool is_threaded)
{
    if (!hl_plan.has_counter)
        return hl_writer_shared_time();
#ifdef __x86_64__
    /* Or the counter could be read before the loads by which another thread's block came to this one. */
    if (is_threaded)
        __asm__ volatile("lfence" ::: "memory");
#endif
    uint64_t time = hl_agent_ticks(true, hl_read_clock);
    return time > hl_thread_writer.last_time ? time : hl_thread_writer.last_time + 1;
}

/* Gives false if the event was lost. `payload` and `stack` are read as the layout of `kind` says. This is
 * always inlined, so that the event is put together in the buffer and nowhere else. */
static inline __attribute__((always_inline)) bool hl_write_event(HlAgentEventKind kind, const void *payload,
                                                                 HlAgentStack stack, const uint64_t *tail,
                                                                 uint32_t tail_words)
{
    HlThreadWriter *writer = &hl_thread_writer;
    HlEventLayout layout = hl_event_layout(kind);
    uint32_t length = hl_event_fixed_words(layout) + tail_words;
    bool is_threaded = hl_is_threaded();
    uint64_t *at = NULL;
    if (writer->generation == hl_connection->generation)
        at = hl_buffer_reserve(&writer->buffer, length, is_threaded);
    if (!at && !(at = hl_writer_claim(writer, length)))
        return false;
    __builtin_prefetch(at + HL_WORDS_AHEAD, 1);

    writer->last_time = hl_writer_time(is_threaded);
    *(HlAgentHeader *)at = (HlAgentHeader){(uint16_t)kind, (uint16_t)length, writer->id, writer->last_time};
    at += HL_WORDS_OF(HlAgentHeader);
    if (layout.payload_words)
        __builtin_memcpy(at, payload, layout.payload_words * sizeof *at);
    at += layout.payload_words;
    if (layout.has_stack)
        *(HlAgentStack *)at++ = stack;
    /* Volatile, or this would become a call of memcpy, which is slow to start. */
    for (uint32_t i = 0; i < tail_words; i++)
        ((volatile uint64_t *)at)[i] = tail[i];
    hl_buffer_publish(&writer->buffer, length);
    return true;
}

/* For the kinds that have neither a stack nor a tail. */
static inline __attribute__((always_inline)) void hl_write_plain_event(HlAgentEventKind kind,
                                                                       const void *payload)
{
    hl_write_event(kind, payload, (HlAgentStack){0}, NULL, 0);
}
