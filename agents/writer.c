/* Claims buffers, and keeps the time where the processor's counter cannot. */
#include "writer.h"

__thread HlThreadWriter hl_thread_writer;

/* For a thread's first event, and for the first in a forked child, whose buffer is its parent's. */
static void begin_thread(HlThreadWriter *writer)
{
    static _Atomic uint32_t owners;
    long id = HL_SYSTEM_CALL(gettid, 0);
    writer->generation = hl_connection->generation;
    writer->id = (uint32_t)(id > 0 ? id : hl_connection->pid);
    writer->buffer = (HlBufferWriter){0};
    while (writer->buffer.owner == 0)
        writer->buffer.owner = ++owners;
}

__attribute__((noinline)) uint64_t *hl_writer_claim(HlThreadWriter *writer, uint32_t length)
{
    if (hl_connection->state == HL_CONNECTION_CLOSED)
        return NULL;
    if (writer->generation != hl_connection->generation)
        begin_thread(writer);
    for (unsigned naps = 0;; naps++) {
        bool should_wake = false;
        uint64_t *words = hl_buffer_claim(&writer->buffer, hl_connection->arena, hl_plan.buffer_count,
                                          hl_is_threaded(), &should_wake);
        if (should_wake && naps == 0)
            hl_connection_wake_recorder();
        /* Hundreds of busy threads each hold a buffer, and leave the recorder no core on which to free them.
         */
        if (!words && !hl_agent_waits_for_room && hl_is_threaded())
            words = hl_buffer_take_over(&writer->buffer, hl_connection->arena, hl_plan.buffer_count, length);
        if (words)
            return words;
        if (!hl_agent_waits_for_room || !hl_connection_wait(naps)) {
            hl_connection_count_loss();
            return NULL;
        }
    }
}

/* The clock may give two threads the same time, so they agree on their order through one shared word. */
__attribute__((noinline)) uint64_t hl_writer_shared_time(void)
{
    static _Alignas(64) _Atomic uint64_t latest;
    uint64_t now = hl_agent_ticks(false, hl_read_clock);
    uint64_t before = latest;
    uint64_t time;
    do
        time = now > before ? now : before + 1;
    while (!atomic_compare_exchange_weak(&latest, &before, time));
    return time;
}
