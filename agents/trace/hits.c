/* Turns hits into events.
 *
 * A signal may interrupt a hit, and its handler may have hits of its own. So a thread has several *slots*,
 * each with a buffer, and a hit takes the first that is free. The recorder puts their events in order by
 * time, which rises with each event of a thread. A handler that leaves by longjmp leaves a slot taken for
 * ever; when none is free, the one that was taken first is such a slot, and is taken back.
 *
 * Nearly every hit finds the first slot free and room in its buffer. Those take a quick path, which is the
 * same code without the parts that call something.
 *
 * Whatever holds the thread up for longer than a hit is reported as a pause, which the recorder subtracts. */
#include "kernel.h"
#include "seccomp.h"
#include "trace.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#define SLOTS 6
#define WORDS_PER_PAGE 512
#define MEASUREMENTS 5

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef struct {
    volatile uint64_t taken_at; /* 0 while it is free */
    HlThreadWriter writer;
} Slot;

typedef struct {
    bool is_sheltered;
    bool has_chores;
    bool is_doing_chores;
    uint32_t introduced_in; /* the generation of the connection that knows this thread */
    uint64_t last_time;
    uint64_t tail_caller;  /* the CFA of the outermost call that has ended in a jump and not returned; or 0 */
    uint64_t signal_stack; /* the lowest address of its alternate stack */
    uint64_t signal_stack_size;
    Slot slots[SLOTS];
    HlThreadEvent identity; /* as it was last sent */
} Thread;

static __thread Thread thread;
static pthread_key_t thread_key;
static const Thread *first_thread;

/* Not through libc, whose `syscall` may have a probe. */
static void set_signal_mask(const uint64_t *mask, uint64_t *before)
{
    const long arguments[HL_SYSTEM_CALL_ARGUMENTS] = {SIG_SETMASK, (long)mask, (long)before, sizeof *mask};
    if (hl_seccomp_allows(SYS_rt_sigprocmask, arguments))
        hl_call_kernel(SYS_rt_sigprocmask, arguments[0], arguments[1], arguments[2], arguments[3]);
}

__attribute__((noinline)) void hl_run_sheltered(void (*task)(void *data), void *data)
{
    struct {
        _Alignas(16) uint8_t bytes[512];
    } vectors;
    __asm__ volatile("fxsave64 %0" : "=m"(vectors) : : "memory");
    uint64_t mask = 0;
    set_signal_mask(&(uint64_t){UINT64_MAX}, &mask);
    thread.is_sheltered = true;
    task(data);
    thread.is_sheltered = false;
    set_signal_mask(&mask, NULL);
    __asm__ volatile("fxrstor64 %0" : : "m"(vectors) : "memory");
}

static __attribute__((noinline)) Slot *find_other_slot(void)
{
    Slot *oldest = &thread.slots[0];
    for (Slot *slot = oldest + 1; slot < thread.slots + SLOTS; slot++) {
        if (!slot->taken_at)
            return slot;
        if (slot->taken_at < oldest->taken_at)
            oldest = slot;
    }
    HlBufferWriter *buffer = &oldest->writer.buffer;
    bool is_current = oldest->writer.generation == hl_connection->generation && buffer->place;
    if (is_current && *buffer->place >> HL_BUFFER_OWNER_SHIFT == buffer->owner)
        hl_buffer_publish(buffer, 0);
    return oldest;
}

/* With 0 for `now`, the event is only placed after the last. */
ALWAYS_INLINE void write_header(uint64_t *at, const Slot *slot, HlAgentEventKind kind, uint32_t length,
                                uint64_t now)
{
    uint64_t least = thread.last_time + 1;
    thread.last_time = now > least ? now : least;
    *(HlAgentHeader *)at =
        (HlAgentHeader){(uint16_t)kind, (uint16_t)length, slot->writer.id, thread.last_time};
}

typedef struct {
    HlThreadWriter *writer;
    uint64_t *words;
} Claim;

/* Connects after a fork, wakes the recorder, or waits for it. */
static void claim_with_system_calls(void *data)
{
    Claim *claim = data;
    if (claim->words)
        hl_connection_wake_recorder();
    else if (hl_connection_is_open())
        claim->words = hl_writer_claim(claim->writer, HL_BUFFER_WORDS);
}

/* Gives the slot a new buffer, whose first event is the pause that this took. */
static __attribute__((noinline)) bool renew_buffer(Slot *slot)
{
    if (hl_connection->state == HL_CONNECTION_CLOSED)
        return false;
    uint64_t start = hl_ticks();
    Claim claim = {&slot->writer};
    bool should_wake = false;
    if (slot->writer.id && slot->writer.generation == hl_connection->generation)
        claim.words = hl_buffer_claim(&slot->writer.buffer, hl_connection->arena, hl_plan.buffer_count,
                                      hl_is_threaded(), &should_wake);
    if (!claim.words || should_wake) {
        hl_run_sheltered(claim_with_system_calls, &claim);
        thread.has_chores = !thread.is_doing_chores;
    }
    if (!claim.words)
        return false;
    /* Page faults belong to the pause. */
    for (uint32_t word = 0; word < HL_BUFFER_WORDS; word += WORDS_PER_PAGE)
        ((volatile uint64_t *)claim.words)[word + WORDS_PER_PAGE - 1] = 0;
    uint32_t length = hl_event_fixed_words(hl_event_layout(HL_AGENT_PAUSE));
    write_header(claim.words, slot, HL_AGENT_PAUSE, length, hl_ticks());
    claim.words[HL_WORDS_OF(HlAgentHeader)] = thread.is_doing_chores ? 0 : thread.last_time - start;
    hl_buffer_publish(&slot->writer.buffer, length);
    return true;
}

ALWAYS_INLINE uint64_t *reserve(Slot *slot, uint32_t length)
{
    if (slot->writer.generation != hl_connection->generation)
        return NULL;
    return hl_buffer_reserve(&slot->writer.buffer, length, hl_is_threaded());
}

/* Gives false if the event was not written. `is_quick` rules out everything that would need a call. */
ALWAYS_INLINE bool write_event(HlAgentEventKind kind, const uint64_t *words, uint32_t count, bool is_timed,
                               bool is_quick)
{
    Slot *slot = !is_quick && thread.slots[0].taken_at ? find_other_slot() : &thread.slots[0];
    slot->taken_at = thread.last_time + 1;
    atomic_signal_fence(memory_order_seq_cst);
    uint32_t length = HL_WORDS_OF(HlAgentHeader) + count;
    uint64_t *at = reserve(slot, length);
    while (!is_quick && !at && renew_buffer(slot))
        at = reserve(slot, length);
    if (at) {
        __builtin_prefetch(at + HL_WORDS_AHEAD, 1);
        for (uint32_t i = 0; i < count; i++)
            at[HL_WORDS_OF(HlAgentHeader) + i] = words[i];
        uint64_t now = 0;
        if (is_timed)
            now = hl_agent_ticks(is_quick || hl_plan.has_counter, hl_read_clock);
        write_header(at, slot, kind, length, now);
        atomic_signal_fence(memory_order_seq_cst);
        hl_buffer_publish(&slot->writer.buffer, length);
    }
    atomic_signal_fence(memory_order_seq_cst);
    slot->taken_at = 0;
    return at != NULL;
}

__attribute__((noinline)) void hl_send(HlAgentEventKind kind, const void *payload)
{
    uint64_t words[HL_WORDS_OF(HlAgentPayload)];
    uint32_t count = hl_event_layout(kind).payload_words;
    if (count > 0)
        memcpy(words, payload, count * sizeof *words);
    write_event(kind, words, count, true, false);
}

/* glibc puts a thread's control block above its stack. The first thread's stack is above all else. */
static void read_identity(void *data)
{
    HlThreadEvent *identity = data;
    identity->stack_top = &thread == first_thread ? UINT64_MAX : (uint64_t)__builtin_thread_pointer();
    HL_SYSTEM_CALL(prctl, PR_GET_NAME, (long)identity->name);
    if (thread.introduced_in == 0)
        pthread_setspecific(thread_key, &thread);
}

static void introduce_thread(void)
{
    HlThreadEvent identity = {0};
    hl_run_sheltered(read_identity, &identity);
    bool is_known = thread.introduced_in == hl_connection->generation;
    if (is_known && memcmp(&identity, &thread.identity, sizeof identity) == 0)
        return;
    thread.identity = identity;
    hl_send(HL_AGENT_THREAD, &identity);
    thread.introduced_in = hl_connection->generation;
    if (!is_known)
        hl_loader_announce(hl_send);
}

/* The median of a few runs of hits, as any one may be interrupted. */
static uint64_t measure_hits(HlHitKind kind)
{
    uint64_t sorted[MEASUREMENTS];
    for (unsigned run = 0; run < MEASUREMENTS; run++) {
        uint64_t start = hl_ticks();
        for (unsigned i = 0; i < HL_HITS_MEASURED; i++)
            hl_imitate_stub(hl_hit(kind, 0));
        uint64_t ticks = hl_ticks() - start;
        unsigned at = run;
        for (; at > 0 && sorted[at - 1] > ticks; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = ticks;
    }
    return sorted[MEASUREMENTS / 2];
}

/* Before a thread's first hit in a process, and then about as often as the recorder is woken: the cost of a
 * hit changes with the processor's speed, and when the process gets a second thread. */
static __attribute__((noinline)) void do_chores(void)
{
    thread.has_chores = false;
    if (thread.is_doing_chores || hl_connection->state == HL_CONNECTION_CLOSED)
        return;
    thread.is_doing_chores = true;
    uint64_t start = hl_ticks();
    introduce_thread();
    hl_send(HL_AGENT_PROBE_COST, &(HlProbeCostEvent){measure_hits(HL_HIT_ENTER), measure_hits(HL_HIT_COUNT)});
    hl_send(HL_AGENT_PAUSE, &(HlPauseEvent){hl_ticks() - start});
    thread.is_doing_chores = false;
}

ALWAYS_INLINE void follow_tail_calls(HlHitKind kind, uint64_t cfa)
{
    if (kind == HL_HIT_TAIL || kind == HL_HIT_TAIL_TO_PROBED) {
        if (cfa > thread.tail_caller)
            thread.tail_caller = cfa;
    } else if (thread.tail_caller) {
        if ((kind == HL_HIT_RETURN && cfa >= thread.tail_caller) ||
            (kind == HL_HIT_RETURN_SITE && cfa > thread.tail_caller))
            thread.tail_caller = 0;
    }
}

/* For any hit but the loader's. Gives false if the hit needed an event, and that was not written. */
ALWAYS_INLINE bool write_hit(uint32_t hit, uint64_t cfa, bool is_quick)
{
    HlHitKind kind = hl_hit_kind(hit);
    const uint64_t *frame = (const uint64_t *)cfa;
    /* The alternate stack may be an array in a frame of the thread's own stack. Its frames must seem to be
     * below all of those, or the calls that the signal interrupted would seem to have ended. */
    if (cfa - thread.signal_stack < thread.signal_stack_size)
        cfa /= 2;
    if (kind == HL_HIT_CALL || kind == HL_HIT_COUNT || kind == HL_HIT_ENTER) {
        uint64_t return_address = frame[-1];
        const uint64_t words[] = {cfa, hit, return_address};
        return write_event(HL_AGENT_HIT, words, 3, kind != HL_HIT_COUNT, is_quick);
    }
    /* The hit after a call matters only while a tail call is open, and most calls have none. */
    if (kind == HL_HIT_RETURN_SITE && !thread.tail_caller)
        return true;
    if (!write_event(HL_AGENT_HIT, (const uint64_t[]){cfa, hit}, 2, true, is_quick))
        return false;
    follow_tail_calls(kind, cfa);
    return true;
}

/* A forked child has generation 0 until it connects. */
ALWAYS_INLINE bool needs_chores(void)
{
    return thread.has_chores || thread.introduced_in != hl_connection->generation || !thread.introduced_in;
}

static __attribute__((noinline)) void take_any_hit(uint32_t hit, uint64_t cfa)
{
    if (needs_chores())
        do_chores();
    if (hl_hit_kind(hit) == HL_HIT_LOADER)
        hl_loader_scan();
    else
        write_hit(hit, cfa, false);
}

__attribute__((used)) void hl_take_hit(uint32_t hit, uint64_t cfa)
{
    if (thread.is_sheltered)
        return;
    bool may_be_quick = !needs_chores() && !thread.slots[0].taken_at && hl_plan.has_counter &&
                        hl_hit_kind(hit) != HL_HIT_LOADER;
    if (!may_be_quick || !write_hit(hit, cfa, true))
        take_any_hit(hit, cfa);
}

/* Destructors of other keys may have hits after this. The thread is then introduced, and ended, again. */
static void end_thread(void *unused)
{
    (void)unused;
    HlThreadEvent identity = {0};
    hl_run_sheltered(read_identity, &identity);
    hl_send(HL_AGENT_THREAD, &identity);
    hl_send(HL_AGENT_THREAD_END, NULL);
    thread.introduced_in = 0;
}

void hl_note_signal_stack(const void *start, size_t size)
{
    thread.signal_stack = (uint64_t)start;
    thread.signal_stack_size = size;
}

void hl_hits_set_up(void)
{
    first_thread = &thread;
    pthread_key_create(&thread_key, end_thread);
    do_chores();
}
