/* Stands in for the malloc family: forwards each call to the allocator that the program would have used, and
 * tells the recorder. A block is told of after it is allocated and before it is freed, so each address's
 * events have their true order. */
#include "heap/heap.h"
#include "modules.h"
#include "seccomp.h"
#include "walkers.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

const bool hl_agent_waits_for_room = true;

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
static bool has_recorder;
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
    return _dl_find_object && _dl_find_object(function, &its) == 0 &&
           _dl_find_object(next.malloc, &allocator) == 0 && its.dlfo_link_map == allocator.dlfo_link_map;
}

/* libc has all these, and dlsym allocates only when it fails. */
static void find_allocator(void)
{
#define FIND(name) next.name = hl_find_symbol(RTLD_NEXT, #name)
    FIND(malloc), FIND(calloc), FIND(realloc), FIND(free), FIND(memalign), FIND(aligned_alloc);
    FIND(posix_memalign), FIND(valloc), FIND(pvalloc), FIND(malloc_usable_size), FIND(mmap), FIND(_exit);
}

/* The first call is before any second thread, as starting one allocates. A sanitizer's may even be before
 * libc has its environment, and then the connection has to wait for a later one. That may come from inside
 * dlsym, so every symbol is looked up in the first. */
static __attribute__((noinline)) void set_up(void)
{
    int saved = errno;
    if (!next.malloc) {
        find_allocator();
        hl_system_set_up();
    }
    if (environ && place == IN_PROGRAM) {
        place = IN_ALLOCATOR;
        has_recorder = hl_connection_set_up(environ) && hl_connection_is_open() && hl_walkers_set_up();
        fills = has_recorder && hl_plan.fills_blocks && hl_is_of_allocator(next.malloc_usable_size);
        is_set_up = true;
        place = IN_PROGRAM;
    }
    errno = saved;
}

/* Once the program runs, the heap agent can do without any system call. */
void hl_agent_prepare_for_filter(void)
{
}

/* Gives the place to go back to: IN_PROGRAM if this call is to be recorded. */
static inline Place enter(void)
{
    if (!is_set_up)
        set_up();
    Place outer = place;
    if (outer == IN_AGENT && has_recorder)
        hl_connection_count_loss();
    place = IN_ALLOCATOR;
    return outer;
}

static inline bool records(Place outer)
{
    if (outer != IN_PROGRAM || !has_recorder)
        return false;
    place = IN_AGENT;
    return hl_connection_is_open();
}

/* What takes the caller's position must be part of the function that the program called. */
#define IN_ENTRY static inline __attribute__((always_inline))

IN_ENTRY void write_with_stack(HlAgentEventKind kind, const void *payload)
{
    HlPooledWalker *walker = hl_walker_borrow();
    hl_walker_send(walker, hl_walk_from_call(&walker->walker, HL_CALLER), kind, payload);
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
    if (block && records(outer)) {
        if (!is_zeroed)
            fill(block, 0);
        write_with_stack(HL_AGENT_ALLOCATE, &(HlAllocateEvent){(uint64_t)block, size});
    }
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

static inline void write_free(void *block)
{
    hl_write_plain_event(HL_AGENT_FREE, &(HlFreeEvent){(uint64_t)block, written_length(block)});
}

HL_EXPORT void free(void *block)
{
    if (!block)
        return;
    Place outer = enter();
    if (records(outer)) {
        hl_modules_notice_free(block, __builtin_return_address(0));
        write_free(block);
    }
    place = IN_ALLOCATOR;
    next.free(block);
    place = outer;
}

IN_ENTRY void *resize(void *old, size_t size)
{
    HlPooledWalker *walker = hl_walker_borrow();
    HlResizeEvent event = {{(uint64_t)old, walker->number}, written_length(old), .size = size};
    if (hl_is_threaded())
        hl_write_plain_event(HL_AGENT_BEGIN_RESIZE, &event.begin);
    place = IN_ALLOCATOR;
    void *block = next.realloc(old, size);
    place = IN_AGENT;
    if (block)
        fill(block, event.old_written);
    event.address = (uint64_t)block;
    hl_walker_send(walker, hl_walk_from_call(&walker->walker, HL_CALLER), HL_AGENT_RESIZE, &event);
    hl_walker_return(walker);
    return block;
}

HL_EXPORT void *realloc(void *old, size_t size)
{
    Place outer = enter();
    if (old && records(outer)) {
        if (size > 0) {
            void *block = resize(old, size);
            place = outer;
            return block;
        }
        write_free(old);
    }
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
    if (memory != MAP_FAILED && flags & MAP_ANONYMOUS && protection != PROT_NONE && records(outer))
        write_with_stack(HL_AGENT_MAP_MEMORY, &(HlMapMemoryEvent){size});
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
    place = enter();
    hl_find_operators();
}

/* With --unused, the recorder then looks into the blocks that are still live, so they must stay as they are.
 */
__attribute__((destructor)) static void end(void)
{
    Place outer = enter();
    place = IN_AGENT;
    if (outer == IN_PROGRAM && has_recorder && hl_connection_is_own()) {
        hl_write_plain_event(HL_AGENT_EXIT, NULL);
        if (fills)
            hl_connection_pause_until_read();
    }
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
