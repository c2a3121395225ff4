/* An arena is the memory that one process shares with the recorder: a pool of small buffers of events. It
 * outlasts a SIGKILL of the process. No GLib here.
 *
 * A thread claims a vacant buffer, and appends events to it until it is full. A buffer has one owner at a
 * time, so threads share nothing but a counter of claims. The recorder makes a buffer vacant again when it
 * has read all of it and it is full or idle. So a thread that ends or sleeps need not give its buffer back.
 * With more threads than buffers, a thread may also take over another's, and append to what that holds.
 *
 * One word holds a buffer's owner, flags and length. The invariants are:
 * - The length covers only whole events, so whatever ends a process, all that its buffers hold is sound.
 * - The owner writes only while it has set HL_BUFFER_BUSY, and the recorder takes no buffer that has it.
 * While the process has one thread, that thread skips the flag, and the recorder takes only full buffers.
 * - If one event happened before another, as a free does before the malloc that returns the same block, it
 * has the lower time, and it was published before the other was stamped. merge.h depends on this. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HL_BUFFER_WORDS 2048
#define HL_MIN_BUFFERS 128
#define HL_MAX_BUFFERS 1024

/* How far to prefetch, as the other side has the words in its cache. */
#define HL_WORDS_AHEAD 128

/* The parts of a buffer's state. A vacant buffer's is 0. */
#define HL_BUFFER_LENGTH 0xffffULL
#define HL_BUFFER_BUSY (1ULL << 16)
#define HL_BUFFER_FULL (1ULL << 17)
#define HL_BUFFER_OWNER_SHIFT 32

typedef struct {
    _Alignas(64) _Atomic uint64_t claims; /* attempts so far; each tries the next buffer in turn */
    _Atomic uint32_t is_threaded;
    _Atomic uint32_t is_wake_pending; /* the recorder was woken, and has not begun to read */
    _Atomic uint32_t has_stood_down;  /* the agent has stopped sending, although the process goes on */
    _Atomic uint64_t lost;            /* events */

    /* An agent raises the first, and the recorder sets the second to it when all before then is read. */
    _Atomic uint64_t flushes_asked;
    _Atomic uint64_t flushes_done;

    /* Where the agent's own code lies, whose frames are no part of the program's stacks. */
    uint64_t agent_start;
    uint64_t agent_end;

    struct {
        _Alignas(64) _Atomic uint64_t word;
    } states[HL_MAX_BUFFERS];
    uint64_t buffers[][HL_BUFFER_WORDS];
} HlArena;

/* With room to prefetch from the last word of the last buffer. */
static inline size_t hl_arena_size(uint32_t buffer_count)
{
    return sizeof(HlArena) + ((size_t)buffer_count * HL_BUFFER_WORDS + HL_WORDS_AHEAD) * sizeof(uint64_t);
}

/* A thread's hold on a buffer. Zeros, with a number for `owner` that no other thread has, hold none. */
typedef struct {
    uint32_t owner;
    uint64_t state;          /* as this thread last published it */
    _Atomic uint64_t *place; /* of the state; NULL if there is no buffer */
    uint64_t *words;
} HlBufferWriter;

/* Where to write `length` words in the thread's buffer, which stays locked until hl_buffer_publish. NULL if
 * the thread must claim another. */
static inline uint64_t *hl_buffer_reserve(HlBufferWriter *writer, uint32_t length, bool is_threaded)
{
    uint64_t state = writer->state;
    if (!writer->place || (state & HL_BUFFER_LENGTH) + length > HL_BUFFER_WORDS)
        return NULL;
    if (is_threaded && !atomic_compare_exchange_strong(writer->place, &state, state | HL_BUFFER_BUSY))
        return NULL;
    return writer->words + (state & HL_BUFFER_LENGTH);
}

static inline void hl_buffer_publish(HlBufferWriter *writer, uint32_t length)
{
    writer->state += length;
    atomic_store_explicit(writer->place, writer->state, memory_order_release);
}

/* Gives up the thread's buffer, and locks a vacant one. Gives its first word, or NULL if none is vacant. Sets
 * `*should_wake` each time that a quarter of the pool has been claimed. */
static inline uint64_t *hl_buffer_claim(HlBufferWriter *writer, HlArena *arena, uint32_t buffer_count,
                                        bool is_threaded, bool *should_wake)
{
    if (is_threaded && !arena->is_threaded)
        arena->is_threaded = true;
    /* This fails if the recorder has taken the buffer already. */
    uint64_t published = writer->state;
    if (writer->place)
        atomic_compare_exchange_strong(writer->place, &published, published | HL_BUFFER_FULL);
    writer->place = NULL;
    writer->state = (uint64_t)writer->owner << HL_BUFFER_OWNER_SHIFT;

    for (uint32_t tries = 0; tries < buffer_count; tries++) {
        uint64_t claim = arena->claims++;
        uint32_t index = (uint32_t)(claim % buffer_count);
        *should_wake |= (claim + 1) % (buffer_count / 4) == 0;
        _Atomic uint64_t *place = &arena->states[index].word;
        uint64_t vacant = 0;
        if (*place == vacant &&
            atomic_compare_exchange_strong(place, &vacant, writer->state | HL_BUFFER_BUSY)) {
            writer->place = place;
            writer->words = arena->buffers[index];
            return writer->words;
        }
    }
    return NULL;
}

/* After hl_buffer_claim has failed: locks another thread's buffer that has room for `length` words. Gives
 * where to write them, or NULL. The former owner finds the state changed, as if the recorder had taken its
 * buffer. */
static inline uint64_t *hl_buffer_take_over(HlBufferWriter *writer, HlArena *arena, uint32_t buffer_count,
                                            uint32_t length)
{
    for (uint32_t tries = 0; tries < buffer_count; tries++) {
        uint32_t index = (uint32_t)(arena->claims++ % buffer_count);
        _Atomic uint64_t *place = &arena->states[index].word;
        uint64_t theirs = *place;
        uint64_t used = theirs & HL_BUFFER_LENGTH;
        if (theirs & (HL_BUFFER_BUSY | HL_BUFFER_FULL) || used + length > HL_BUFFER_WORDS)
            continue;
        uint64_t ours = (uint64_t)writer->owner << HL_BUFFER_OWNER_SHIFT | used;
        if (!atomic_compare_exchange_strong(place, &theirs, ours | HL_BUFFER_BUSY))
            continue;
        *writer = (HlBufferWriter){writer->owner, ours, place, arena->buffers[index]};
        return writer->words + used;
    }
    return NULL;
}
