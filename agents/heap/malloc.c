/* Stands in for the malloc family: forwards each call to the allocator that the program would have used, and
 * tells the collector. A block is told of after it is allocated and before it is freed, so the ring has
 * each address's events in their true order. */
#include "heap/heap.h"
#include "modules.h"
#include "stack.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <unistd.h>

/* A call from within the allocator is its own affair. One from within the agent is a signal handler's. */
typedef enum { IN_PROGRAM, IN_ALLOCATOR, IN_AGENT } Place;

static __thread volatile Place place;

static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    void *(*memalign)(size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    void *(*valloc)(size_t);
    void *(*pvalloc)(size_t);
    size_t (*malloc_usable_size)(void *);
    void *(*mmap)(void *, size_t, int, int, int, off_t);
    void (*_exit)(int);
} next;

static atomic_bool is_set_up;
static bool has_collector;
static bool fills;

void *hl_find_symbol(void *handle, const char *name)
{
    Place outer = place;
    place = IN_ALLOCATOR;
    void *symbol = dlsym(handle, name);
    /* The first call hands out the message, and the second frees it. */
    while (!symbol && dlerror())
        continue;
    place = outer;
    return symbol;
}

bool hl_is_of_allocator(void *function)
{
    struct dl_find_object its;
    struct dl_find_object allocator;
    return _dl_find_object(function, &its) == 0 &&
           _dl_find_object(hl_find_symbol(RTLD_NEXT, "malloc"), &allocator) == 0 &&
           its.dlfo_link_map == allocator.dlfo_link_map;
}

/* libc has all these, and dlsym allocates only when it fails. */
static void set_up(void)
{
#define FIND(name) next.name = hl_find_symbol(RTLD_NEXT, #name)
    int saved = errno;
    FIND(malloc), FIND(calloc), FIND(realloc), FIND(free), FIND(memalign), FIND(aligned_alloc);
    FIND(posix_memalign), FIND(valloc), FIND(pvalloc), FIND(malloc_usable_size), FIND(mmap), FIND(_exit);
    has_collector = hl_ring_set_up(true) && hl_stack_set_up();
    fills = has_collector && getenv(HL_AGENT_UNUSED_VARIABLE) && hl_is_of_allocator(next.malloc_usable_size);
    is_set_up = true;
    errno = saved;
}

/* Gives the place to go back to: IN_PROGRAM if this call is to be recorded. */
static inline Place enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_set_up)
        pthread_once(&once, set_up);
    Place outer = place;
    if (outer == IN_AGENT && has_collector)
        hl_ring_count_loss();
    place = IN_ALLOCATOR;
    return outer;
}

static inline bool records(Place outer)
{
    if (outer != IN_PROGRAM || !has_collector)
        return false;
    place = IN_AGENT;
    return hl_ring_is_open();
}

/* What takes the caller's position must be part of the function that the program called. */
#define IN_ENTRY static inline __attribute__((always_inline))

IN_ENTRY void write_with_stack(HlAgentEvent event)
{
    HlWalker *walker = hl_walker_borrow();
    hl_walker_write(walker, event, HL_CALLER);
    hl_walker_return(walker);
}

/* To the usable end, as the size that was asked for is not known when the block is freed. */
static void fill(void *block, size_t from)
{
    size_t size = fills ? next.malloc_usable_size(block) : 0;
    if (from < size && size <= HL_LARGEST_FILLED)
        memset((char *)block + from, HL_FILL_BYTE, size - from);
}

static uint64_t written_length(void *block)
{
    return fills ? hl_written_length(block, next.malloc_usable_size(block)) : 0;
}

IN_ENTRY void *leave_with(Place outer, void *block, size_t size, bool is_zeroed)
{
    int saved = errno;
    if (block && records(outer)) {
        if (!is_zeroed)
            fill(block, 0);
        write_with_stack((HlAgentEvent){HL_AGENT_ALLOCATE, .address = (uint64_t)block, .size = size});
    }
    errno = saved;
    place = outer;
    return block;
}

HL_EXPORT void *malloc(size_t size)
{
    Place outer = enter();
    return leave_with(outer, next.malloc(size), size, false);
}

HL_EXPORT void *calloc(size_t count, size_t size)
{
    Place outer = enter();
    return leave_with(outer, next.calloc(count, size), count * size, true);
}

HL_EXPORT void *memalign(size_t alignment, size_t size)
{
    Place outer = enter();
    return leave_with(outer, next.memalign(alignment, size), size, false);
}

HL_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    Place outer = enter();
    return leave_with(outer, next.aligned_alloc(alignment, size), size, false);
}

HL_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    Place outer = enter();
    int cause = next.posix_memalign(block, alignment, size);
    leave_with(outer, cause ? NULL : *block, size, false);
    return cause;
}

HL_EXPORT void *valloc(size_t size)
{
    Place outer = enter();
    return leave_with(outer, next.valloc(size), size, false);
}

HL_EXPORT void *pvalloc(size_t size)
{
    Place outer = enter();
    return leave_with(outer, next.pvalloc(size), size, false);
}

static void write_free(void *block, uint64_t written)
{
    hl_ring_write((HlAgentEvent){HL_AGENT_FREE, .address = (uint64_t)block, .size = written}, NULL);
}

HL_EXPORT void free(void *block)
{
    if (!block)
        return;
    Place outer = enter();
    int saved = errno;
    if (records(outer)) {
        hl_modules_notice_free(block, __builtin_return_address(0));
        write_free(block, written_length(block));
    }
    errno = saved;
    place = IN_ALLOCATOR;
    next.free(block);
    place = outer;
}

IN_ENTRY void *resize(void *old, size_t size, int *cause)
{
    HlWalker *walker = hl_walker_borrow();
    HlAgentEvent event = {HL_AGENT_RESIZE, .size = size, .old_address = (uint64_t)old,
                          .written = written_length(old)};
    if (!__libc_single_threaded)
        hl_ring_write(
            (HlAgentEvent){HL_AGENT_BEGIN_RESIZE, hl_walker_number(walker), .address = (uint64_t)old}, NULL);
    place = IN_ALLOCATOR;
    errno = *cause;
    void *block = next.realloc(old, size);
    *cause = errno;
    place = IN_AGENT;
    if (block)
        fill(block, event.written);
    event.address = (uint64_t)block;
    hl_walker_write(walker, event, HL_CALLER);
    hl_walker_return(walker);
    return block;
}

HL_EXPORT void *realloc(void *old, size_t size)
{
    Place outer = enter();
    int cause = errno;
    if (old && records(outer)) {
        if (size > 0) {
            void *block = resize(old, size, &cause);
            errno = cause;
            place = outer;
            return block;
        }
        write_free(old, written_length(old));
    }
    errno = cause;
    place = IN_ALLOCATOR;
    return leave_with(outer, next.realloc(old, size), size, false);
}

HL_EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
    size_t total;
    return realloc(old, __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total);
}

HL_EXPORT void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    Place outer = enter();
    void *memory = next.mmap(address, size, protection, flags, fd, offset);
    int saved = errno;
    if (memory != MAP_FAILED && flags & MAP_ANONYMOUS && protection != PROT_NONE && records(outer))
        write_with_stack((HlAgentEvent){HL_AGENT_MAP_MEMORY, .size = size});
    errno = saved;
    place = outer;
    return memory;
}

HL_EXPORT void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
    return mmap(address, size, protection, flags, fd, offset);
}

/* Also a program that never allocates must be known to have had the agent. */
__attribute__((constructor)) static void begin(void)
{
    Place outer = enter();
    int saved = errno;
    records(outer);
    errno = saved;
    place = outer;
}

/* Lets the collector look into the blocks that are still live. */
__attribute__((destructor)) static void end(void)
{
    Place outer = enter();
    place = IN_AGENT;
    if (outer == IN_PROGRAM && has_collector)
        hl_ring_write_exit(fills);
    place = outer;
}

HL_EXPORT void _exit(int status)
{
    end();
    next._exit(status);
    __builtin_unreachable();
}

HL_EXPORT void _Exit(int status)
{
    _exit(status);
}
