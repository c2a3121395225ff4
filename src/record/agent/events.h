/* The events that an agent sends. No GLib here.
 *
 * An event is a whole number of 64-bit words: a header, the payload of its kind, and then a tail of any
 * length. To add a kind, give it a payload and a row in hl_event_layout. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HL_WORDS_OF(type) (sizeof(type) / sizeof(uint64_t))

/* No tail is longer, so that every event fits a buffer. */
#define HL_MAX_TAIL_WORDS 1024

#define HL_AGENT_WALKERS 32

typedef enum {
    HL_AGENT_MAPPING, /* the tail is a line of /proc/PID/maps; with none, the recorder reads that file */
    HL_AGENT_FRAMES,  /* the outer part of a stack that is too deep for one event */
    HL_AGENT_SAMPLE,
    HL_AGENT_ALLOCATE,
    HL_AGENT_FREE,
    HL_AGENT_BEGIN_RESIZE,
    HL_AGENT_RESIZE,
    HL_AGENT_MAP_MEMORY,
    HL_AGENT_OWN_MEMORY,
    HL_AGENT_ROOTS, /* the heap agent's, at the exit; all threads then wait until it is read */
    HL_AGENT_EXIT,
    HL_AGENT_HIT, /* where a call begins, the tail is the return address of its physical frame */
    HL_AGENT_MODULE,
    HL_AGENT_THREAD, /* the first event of a thread, and again when its name has changed */
    HL_AGENT_THREAD_END,
    HL_AGENT_PAUSE,
    HL_AGENT_PROBE_COST,
    HL_AGENT_KINDS
} HlAgentEventKind;

typedef struct {
    uint16_t kind;   /* HlAgentEventKind */
    uint16_t length; /* of the whole event, in words */
    uint32_t thread; /* its id, as the process knows it */
    uint64_t time;   /* hl_agent_ticks */
} HlAgentHeader;

/* In an event that has a stack, this follows the payload. The stack is the `kept` outermost frames of the
 * last one from the same walker, and then the tail: addresses inside calls, from the outside in. */
typedef struct {
    uint16_t walker;
    uint16_t is_truncated;
    uint32_t kept;
} HlAgentStack;

typedef struct {
    uint64_t cpu_time;    /* that the sample stands for, in nanoseconds */
    char thread_name[16]; /* empty if it is unknown */
} HlSampleEvent;

typedef struct {
    uint64_t address;
    uint64_t size;
} HlAllocateEvent;

#define HL_NOT_FILLED UINT64_MAX

typedef struct {
    uint64_t address;
    uint64_t written; /* how far the block no longer holds the fill; or HL_NOT_FILLED */
} HlFreeEvent;

/* Another thread may be given the old block's address before the resize itself is sent. */
typedef struct {
    uint64_t old_address;
    uint64_t walker; /* which the thread holds until then, and which so pairs the two events */
} HlBeginResizeEvent;

typedef struct {
    HlBeginResizeEvent begin;
    uint64_t old_written;
    uint64_t address; /* 0 if it failed */
    uint64_t size;
} HlResizeEvent;

typedef struct {
    uint64_t size;
} HlMapMemoryEvent;

/* Any memory that the program itself, and not its allocator, has mapped or is about to unmap. */
typedef struct {
    uint64_t address;
    uint64_t size;
    uint64_t is_mapped;
} HlOwnMemoryEvent;

/* Of the thread that ends the process. */
typedef struct {
    uint64_t stack_pointer; /* all that the program still holds in registers lies on the stack above this */
    uint64_t thread_pointer;
    uint64_t tls_size;  /* each thread's static thread-local storage is within this of its thread pointer */
    uint64_t is_forked; /* the process has inherited blocks, which the recorder does not know */
} HlRootsEvent;

typedef struct {
    uint64_t cfa; /* the canonical frame address of the physical function */
    uint64_t hit; /* see probe/plan.h; site 0 is no function, and is hit only to measure the cost */
} HlHitEvent;

typedef enum {
    HL_MODULE_READY, /* it has all the probes that were planned, which may be none */
    HL_MODULE_DIFFERS,
    HL_MODULE_HAS_NO_ROOM,
    HL_MODULE_IS_PROTECTED,
    HL_MODULE_IS_UNREADABLE,
    HL_MODULE_UNLOADED,
} HlModuleState;

typedef struct {
    uint32_t id;    /* of HlModuleAnswer */
    uint32_t state; /* HlModuleState */
    uint64_t bias;
} HlModuleEvent;

typedef struct {
    uint64_t stack_top; /* above all frames of the thread's own stack */
    char name[16];
} HlThreadEvent;

/* The agent has held the thread up, until the time of the event. */
typedef struct {
    uint64_t ticks;
} HlPauseEvent;

#define HL_HITS_MEASURED 32

/* The ticks that HL_HITS_MEASURED hits take, with and without reading the time. */
typedef struct {
    uint64_t timed;
    uint64_t counted;
} HlProbeCostEvent;

typedef union {
    HlSampleEvent sample;
    HlAllocateEvent allocate;
    HlFreeEvent free;
    HlBeginResizeEvent begin_resize;
    HlResizeEvent resize;
    HlMapMemoryEvent map_memory;
    HlOwnMemoryEvent own_memory;
    HlRootsEvent roots;
    HlModuleEvent module;
} HlAgentPayload;

typedef struct {
    uint8_t payload_words;
    bool has_stack;
} HlEventLayout;

static inline HlEventLayout hl_event_layout(HlAgentEventKind kind)
{
    static const HlEventLayout layouts[HL_AGENT_KINDS] = {
        [HL_AGENT_MAPPING] = {0},
        [HL_AGENT_FRAMES] = {0, .has_stack = true},
        [HL_AGENT_SAMPLE] = {HL_WORDS_OF(HlSampleEvent), .has_stack = true},
        [HL_AGENT_ALLOCATE] = {HL_WORDS_OF(HlAllocateEvent), .has_stack = true},
        [HL_AGENT_FREE] = {HL_WORDS_OF(HlFreeEvent)},
        [HL_AGENT_BEGIN_RESIZE] = {HL_WORDS_OF(HlBeginResizeEvent)},
        [HL_AGENT_RESIZE] = {HL_WORDS_OF(HlResizeEvent), .has_stack = true},
        [HL_AGENT_MAP_MEMORY] = {HL_WORDS_OF(HlMapMemoryEvent), .has_stack = true},
        [HL_AGENT_OWN_MEMORY] = {HL_WORDS_OF(HlOwnMemoryEvent)},
        [HL_AGENT_ROOTS] = {HL_WORDS_OF(HlRootsEvent)},
        [HL_AGENT_EXIT] = {0},
        [HL_AGENT_HIT] = {HL_WORDS_OF(HlHitEvent)},
        [HL_AGENT_MODULE] = {HL_WORDS_OF(HlModuleEvent)},
        [HL_AGENT_THREAD] = {HL_WORDS_OF(HlThreadEvent)},
        [HL_AGENT_THREAD_END] = {0},
        [HL_AGENT_PAUSE] = {HL_WORDS_OF(HlPauseEvent)},
        [HL_AGENT_PROBE_COST] = {HL_WORDS_OF(HlProbeCostEvent)},
    };
    return layouts[kind];
}

/* The length of an event without its tail. */
static inline uint32_t hl_event_fixed_words(HlEventLayout layout)
{
    return HL_WORDS_OF(HlAgentHeader) + layout.payload_words +
           (layout.has_stack ? HL_WORDS_OF(HlAgentStack) : 0);
}
