/* Stands in for mmap and its relatives. Memory that the program maps for itself is no part of the heap, but
 * it may hold pointers to blocks, and it explains resident memory. */
#include "heap/calls.h"

#include <stdarg.h>
#include <sys/mman.h>

/* An allocator also maps memory outside its entry points, as in its constructor. */
HL_IN_ENTRY bool is_recorded(HlPlace outer)
{
    return !hl_is_of_allocator(__builtin_return_address(0)) && hl_records(outer);
}

static void write_range(const void *address, size_t size, bool is_mapped)
{
    hl_write_plain_event(HL_AGENT_OWN_MEMORY, &(HlOwnMemoryEvent){(uint64_t)address, size, is_mapped});
    hl_place = HL_IN_ALLOCATOR;
}

HL_EXPORT void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    HlPlace outer = hl_enter();
    void *memory = hl_next.mmap(address, size, protection, flags, fd, offset);
    if (memory != MAP_FAILED && is_recorded(outer)) {
        if (flags & MAP_ANONYMOUS && protection != PROT_NONE)
            hl_write_with_stack(HL_AGENT_MAP_MEMORY, &(HlMapMemoryEvent){size}, HL_CALLER);
        write_range(memory, size, true);
    }
    hl_place = outer;
    return memory;
}

HL_EXPORT __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

HL_EXPORT int munmap(void *address, size_t size)
{
    HlPlace outer = hl_enter();
    if (is_recorded(outer))
        write_range(address, size, false);
    int result = hl_next.munmap(address, size);
    hl_place = outer;
    return result;
}

HL_EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    HlPlace outer = hl_enter();
    if (!(flags & MREMAP_DONTUNMAP) && is_recorded(outer))
        write_range(old, old_size, false);
    void *memory = hl_next.mremap(old, old_size, size, flags, wanted);
    if (is_recorded(outer))
        write_range(memory == MAP_FAILED ? old : memory, memory == MAP_FAILED ? old_size : size, true);
    hl_place = outer;
    return memory;
}
