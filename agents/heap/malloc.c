/* Stands in for the malloc family: forwards each call to the allocator that the program would have used. */
#include "heap/calls.h"

#include <string.h>

/* To the usable end, as the size that was asked for is not known when the block is freed. */
static inline __attribute__((always_inline)) void fill(void *block, size_t from)
{
    size_t size = hl_heap_agent.fills && block ? hl_next.malloc_usable_size(block) : 0;
    if (from < size && size <= HL_LARGEST_FILLED)
        memset((char *)block + from, HL_FILL_BYTE, size - from);
}

static uint64_t written_length(void *block)
{
    return hl_heap_agent.fills ? hl_written_length(block, hl_next.malloc_usable_size(block)) : 0;
}

HL_IN_ENTRY void *leave_with(HlPlace outer, void *block, size_t size, bool is_zeroed)
{
    /* A wrapper's block may be recorded when the wrapper returns. */
    if (outer == HL_IN_WRAPPER && block && !is_zeroed)
        fill(block, 0);
    if (hl_takes_allocation(outer, block, size)) {
        if (!is_zeroed)
            fill(block, 0);
        hl_write_with_stack(HL_AGENT_ALLOCATE, &(HlAllocateEvent){(uint64_t)block, size}, HL_CALLER);
    }
    hl_place = outer;
    return block;
}

/* The four common functions jump to one of these, unless they can take the shortcut. So they set up no frame
 * for it. Where a compiler makes that jump a call, the recorder drops the agent's frame. */
#define RECORDING static __attribute__((noinline))

RECORDING void *record_malloc(size_t size)
{
    HlPlace outer = hl_enter();
    return leave_with(outer, hl_next.malloc(size), size, false);
}

HL_EXPORT void *malloc(size_t size)
{
    return hl_heap_agent.has_shortcut && hl_sampling_skips(size) ? hl_next.malloc(size) : record_malloc(size);
}

RECORDING void *record_calloc(size_t count, size_t size)
{
    HlPlace outer = hl_enter();
    return leave_with(outer, hl_next.calloc(count, size), count * size, true);
}

HL_EXPORT void *calloc(size_t count, size_t size)
{
    return hl_heap_agent.has_shortcut && hl_sampling_skips(count * size) ? hl_next.calloc(count, size)
                                                                         : record_calloc(count, size);
}

HL_EXPORT void *memalign(size_t alignment, size_t size)
{
    HlPlace outer = hl_enter();
    return leave_with(outer, hl_next.memalign(alignment, size), size, false);
}

HL_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    HlPlace outer = hl_enter();
    return leave_with(outer, hl_next.aligned_alloc(alignment, size), size, false);
}

HL_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    HlPlace outer = hl_enter();
    int cause = hl_next.posix_memalign(block, alignment, size);
    leave_with(outer, cause ? NULL : *block, size, false);
    return cause;
}

HL_EXPORT void *valloc(size_t size)
{
    HlPlace outer = hl_enter();
    return leave_with(outer, hl_next.valloc(size), size, false);
}

HL_EXPORT void *pvalloc(size_t size)
{
    HlPlace outer = hl_enter();
    return leave_with(outer, hl_next.pvalloc(size), size, false);
}

HL_IN_ENTRY void note_free(HlPlace outer, void *block)
{
    if (hl_takes_free(outer, block, (uint64_t)__builtin_return_address(0)))
        hl_write_plain_event(HL_AGENT_FREE, &(HlFreeEvent){(uint64_t)block, written_length(block)});
    hl_place = HL_IN_ALLOCATOR;
}

RECORDING void record_free(void *block)
{
    HlPlace outer = hl_enter();
    note_free(outer, block);
    hl_next.free(block);
    hl_place = outer;
}

HL_EXPORT void free(void *block)
{
    if (hl_heap_agent.has_shortcut && !hl_sampling_may_hold(block) &&
        !hl_is_in_loader((uint64_t)__builtin_return_address(0)))
        hl_next.free(block);
    else if (block)
        record_free(block);
}

HL_IN_ENTRY void *resize(void *old, size_t size)
{
    HlResizeEvent event = {.old_written = written_length(old), .size = size};
    HlPooledWalker *walker = hl_begin_resize(&event, old);
    hl_place = HL_IN_ALLOCATOR;
    void *block = hl_next.realloc(old, size);
    hl_place = HL_IN_AGENT;
    if (block)
        fill(block, event.old_written);
    event.address = (uint64_t)block;
    hl_end_resize(walker, &event, HL_CALLER);
    return block;
}

RECORDING void *record_realloc(void *old, size_t size)
{
    HlPlace outer = hl_enter();
    if (hl_takes_resize(outer, old, size)) {
        void *block = resize(old, size);
        hl_place = outer;
        return block;
    }
    note_free(outer, old);
    /* What the old block held must not be filled over. */
    return leave_with(outer, hl_next.realloc(old, size), size, old != NULL);
}

HL_EXPORT void *realloc(void *old, size_t size)
{
    return hl_heap_agent.has_shortcut && !hl_sampling_may_hold(old) && hl_sampling_skips(size)
               ? hl_next.realloc(old, size)
               : record_realloc(old, size);
}

HL_EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
    size_t total;
    return realloc(old, __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total);
}

#define DEFINE_OWN(name) extern __typeof__(name) hl_own_##name __attribute__((alias(#name)));
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmissing-attributes"
#endif
HL_MALLOC_FAMILY(DEFINE_OWN)
