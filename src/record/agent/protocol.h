/* What an agent, a library preloaded into the user's program, and the recorder agree on. No GLib here.
 *
 * They meet through the recorder's datagram socket, whose name is in the environment:
 *
 * 1. When a program starts, its agent asks for the plan. The answer is an HlAgentPlan, with the descriptor of
 *    the HlAgentCensus that all processes of the recording share. A forked child inherits both.
 * 2. Each process makes an arena (arena.h) in a sealed memory file, and sends its descriptor.
 * 3. The process's threads write events (events.h) to the arena, and now and then wake the recorder.
 * 4. The trace and heap agents also send the descriptor of each module that is loaded. The answer is an
 *    HlModuleAnswer, with the descriptor of a file that holds the plan of its probes, if it gets any.
 *
 * The agent keeps no descriptor open in between, as the program might close or count it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* The socket's abstract name, which starts with the recorder's process id. */
#define HL_AGENT_SOCKET_VARIABLE "HOTLOUPE_SOCKET"

typedef enum {
    HL_REQUEST_WAKE,   /* there are events to read */
    HL_REQUEST_PLAN,   /* the sender waits for the answer */
    HL_REQUEST_ARENA,  /* the datagram carries the arena's descriptor */
    HL_REQUEST_PROBES, /* it carries a module's descriptor, and the sender waits for the answer */
} HlRequestKind;

/* Addresses are the file's own. */
typedef struct {
    uint64_t dynamic_section; /* of the module that is loaded, which shows whether the file is still that */
    uint64_t loader_hook;     /* in the dynamic loader, the function that tells debuggers of changes; or 0 */
    uint64_t is_executable;
} HlModuleQuestion;

/* A datagram from an agent. */
typedef struct {
    uint64_t kind; /* HlRequestKind */
    HlModuleQuestion module;
} HlAgentRequest;

typedef struct {
    uint64_t id;        /* the recorder's number for the module; 0 if it could not read the file */
    uint64_t plan_size; /* 0 if it gets no probes */
} HlModuleAnswer;

/* What the recorder wants of an agent. */
typedef struct {
    uint32_t buffer_count;  /* of each arena; 0 if the recorder does not want this process */
    bool has_counter;       /* hl_agent_ticks may use the processor's counter */
    bool fills_blocks;      /* the heap agent measures unused bytes */
    uint64_t sample_period; /* of the timer agent, in nanoseconds; of the heap agent, in bytes or 0 */
} HlAgentPlan;

typedef enum {
    HL_CENSUS_VACANT,
    HL_CENSUS_FILLING,
    HL_CENSUS_STARTING,    /* this program was executed, and no agent has started in it */
    HL_CENSUS_UNCONNECTED, /* a process of this program could not make or send its arena */
} HlCensusState;

#define HL_CENSUS_ENTRIES 128
#define HL_CENSUS_NAME_SIZE 60

/* The processes that send no events. An agent enters a program here before it is executed, and the agent of
 * that program removes the entry. So what remains at the end was not seen. An entry takes no system call, and
 * so can be made by a process that may make none. */
typedef struct {
    struct {
        _Atomic uint32_t state;         /* HlCensusState */
        char name[HL_CENSUS_NAME_SIZE]; /* as a rule, the last part of the program's path */
    } entries[HL_CENSUS_ENTRIES];
} HlAgentCensus;

/* The processor's counter is read in a third of the clock's time, but must be known to agree among cores. */
static inline uint64_t hl_agent_ticks(bool has_counter, int (*read_clock)(clockid_t, struct timespec *))
{
#ifdef __x86_64__
    if (has_counter)
        return __builtin_ia32_rdtsc();
#endif
    struct timespec now;
    read_clock(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* How often the kernel looks at CPU-time timers, in nanoseconds. */
static inline uint64_t hl_timer_resolution(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (uint64_t)tick.tv_nsec;
}

typedef enum {
    HL_CALL_ALLOCATES,
    HL_CALL_RESIZES,
    HL_CALL_FREES,
    HL_CALL_SETS_UP, /* the memory that it maps is the allocator's */
} HlAllocatorRole;

/* How to read a call of an allocator's function. As a number, this is the site of the function's diversion
 * (probe/plan.h). Arguments are counted from 1, and 0 is none. */
typedef union {
    struct {
        uint32_t role : 2;     /* HlAllocatorRole */
        uint32_t block : 3;    /* that is freed or resized */
        uint32_t size : 3;     /* with none, the result is a string */
        uint32_t count : 3;    /* by which the size is multiplied */
        uint32_t result : 3;   /* where the new block is stored if 0 is returned; with none, it is returned */
        uint32_t may_wrap : 1; /* it may pass the call on to another allocator */
    };
    uint32_t number;
} HlAllocatorSignature;

/* With `fills_blocks`, new blocks up to this size are filled with a byte that no UTF-8 text holds. */
#define HL_FILL_BYTE 0xf7
#define HL_LARGEST_FILLED (64U << 20)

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
