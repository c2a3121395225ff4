/* What an agent, a library preloaded into the user's program, and its collector agree on. No GLib here.
 *
 * Each process makes a ring in a sealed memory file, and sends that to the collector's datagram socket. An
 * empty datagram asks for the rings to be read. `head` passes only whole events, so whatever ends a process,
 * all that its ring holds is sound. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* The socket's abstract name, which starts with the collector's process id. */
#define HL_AGENT_SOCKET_VARIABLE "HOTLOUPE_SOCKET"
#define HL_AGENT_UNUSED_VARIABLE "HOTLOUPE_UNUSED"
#define HL_AGENT_COUNTER_VARIABLE "HOTLOUPE_COUNTER" /* set if hl_agent_ticks may use the counter */
#define HL_AGENT_PERIOD_VARIABLE "HOTLOUPE_PERIOD"   /* of the timers, in nanoseconds */

#define HL_RING_WORDS (1U << 18)
#define HL_WORDS_AHEAD 128 /* to prefetch: the other end has them in its cache */
#define HL_AGENT_WALKERS 32
#define HL_AGENT_MAX_WORDS UINT16_MAX

/* With --unused, new blocks up to this size are filled with a byte that no UTF-8 text holds. */
#define HL_FILL_BYTE 0xf7
#define HL_LARGEST_FILLED (64U << 20)

typedef enum {
    HL_AGENT_MAPPING,      /* its words are a line of /proc/PID/maps */
    HL_AGENT_FREE,         /* address; `size` is as `written` */
    HL_AGENT_BEGIN_RESIZE, /* address, which another thread may be given before the resize is told */
    HL_AGENT_EXIT,         /* with --unused, the process waits until this is read */
    /* These have a stack. */
    HL_AGENT_ALLOCATE,   /* address, size */
    HL_AGENT_MAP_MEMORY, /* size */
    /* These have the last two words of the struct too. */
    HL_AGENT_RESIZE, /* address 0 if it failed */
    HL_AGENT_SAMPLE, /* `address` is the thread's id, `size` its CPU time, and the rest its name */
} HlAgentEventKind;

/* A stack is the `kept` outermost frames of the last one from the same walker, and then the event's words:
 * addresses inside calls, from the outside in. */
typedef struct {
    uint8_t kind;
    uint8_t walker;
    uint16_t is_cut;
    uint16_t kept;
    uint16_t word_count; /* that follow */
    uint64_t time;       /* hl_agent_ticks */
    uint64_t address;
    uint64_t size;
    uint64_t old_address;
    uint64_t written; /* how far the old block no longer holds the fill */
} HlAgentEvent;

#define HL_EVENT_WORDS (sizeof(HlAgentEvent) / sizeof(uint64_t))

static inline unsigned hl_event_words(uint8_t kind)
{
    return HL_EVENT_WORDS - (kind < HL_AGENT_RESIZE ? 2 : 0);
}

/* Set in `head` while a thread writes there. */
#define HL_RING_LOCKED (1ULL << 63)

/* Positions count words, and only grow. An event does not wrap: it runs on into the words past the end. */
typedef struct {
    _Alignas(64) _Atomic uint64_t head;
    _Alignas(64) _Atomic uint64_t tail;
    _Alignas(64) _Atomic uint64_t lost;
    _Atomic uint64_t has_stood_down;
    _Alignas(64) uint64_t words[HL_RING_WORDS + HL_EVENT_WORDS + HL_AGENT_MAX_WORDS];
} HlAgentRing;

/* The processor's counter is read in a third of the clock's time, but must be known to agree among cores. */
static inline uint64_t hl_agent_ticks(bool has_counter)
{
#ifdef __x86_64__
    if (has_counter)
        return __builtin_ia32_rdtsc();
#endif
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* How often the kernel looks at CPU-time timers, in nanoseconds. */
static inline uint64_t hl_timer_resolution(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (uint64_t)tick.tv_nsec;
}

/* The length of `bytes` without the fill at its end. */
static inline uint64_t hl_written_length(const uint8_t *bytes, uint64_t size)
{
    for (uint64_t word; size >= sizeof word; size -= sizeof word) {
        __builtin_memcpy(&word, bytes + size - sizeof word, sizeof word);
        if (word != HL_FILL_BYTE * (UINT64_MAX / UINT8_MAX))
            break;
    }
    while (size > 0 && bytes[size - 1] == HL_FILL_BYTE)
        size--;
    return size;
}
