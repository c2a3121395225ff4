/* The end of the process. The recorder then looks into the blocks that are still live, and for pointers to
 * them, so the process waits until that is done.
 *
 * The frames of the exit code lie where those of the program lay before, and their unused slots hold stale
 * pointers, which would hide leaks. So the stack counts only from where the program called exit, and not at
 * all if main has returned. */
#include "heap/calls.h"

#include <unistd.h>

static size_t tls_size;
static long first_pid;

/* Where the thread's stack was when it called exit, with the registers that callees keep saved above it. */
static __thread uint64_t stack_at_exit;

void hl_prepare_for_exit(void)
{
    void (*get_tls_size)(size_t * size, size_t * alignment) =
        hl_find_symbol(RTLD_NEXT, "_dl_get_tls_static_info");
    size_t alignment;
    if (get_tls_size)
        get_tls_size(&tls_size, &alignment);
    if (hl_heap_agent.has_recorder)
        first_pid = hl_connection->pid;
}

/* 0 if any frame but the outermost, which is _start, is the program's. */
HL_IN_ENTRY uint64_t stack_after_main(void)
{
    HlPooledWalker *pooled = hl_walker_borrow();
    HlLiveStack stack = hl_walk_from_call(&pooled->walker, HL_CALLER);
    pooled->sent = 0;
    bool has_returned = !stack.is_truncated && stack.depth > 0;
    for (uint32_t i = 1; i < stack.depth; i++) {
        uint64_t address = stack.addresses[i];
        bool is_ours =
            address >= hl_connection->arena->agent_start && address < hl_connection->arena->agent_end;
        has_returned &= is_ours || hl_is_in_loader(address) || hl_is_of_libc((const void *)address);
    }
    uint64_t outermost = pooled->walker.frames[0].sp;
    hl_walker_return(pooled);
    return has_returned ? outermost : 0;
}

/* `stack` is 0 if the program did not call exit by that name, as err() and a return from main do not. */
static __attribute__((noinline)) void end(uint64_t stack)
{
    __builtin_unwind_init();
    HlPlace outer = hl_enter();
    hl_place = HL_IN_AGENT;
    if (outer == HL_IN_PROGRAM && hl_heap_agent.has_recorder && hl_connection_is_own()) {
        volatile uint64_t here = stack ? stack : stack_after_main();
        HlRootsEvent roots = {here ? here : (uint64_t)&here, (uint64_t)__builtin_thread_pointer(), tls_size,
                              hl_connection->pid != first_pid};
        hl_write_plain_event(HL_AGENT_ROOTS, &roots);
        hl_connection_pause_until_read();
    }
    hl_place = outer;
}

__attribute__((destructor)) static void end_by_exit(void)
{
    end(stack_at_exit);
}

HL_EXPORT void exit(int status)
{
    __builtin_unwind_init();
    volatile uint64_t here = 0;
    stack_at_exit = (uint64_t)&here;
    hl_place = hl_enter();
    hl_next.exit(status);
    __builtin_unreachable();
}

HL_EXPORT void _exit(int status)
{
    __builtin_unwind_init();
    volatile uint64_t here = 0;
    end((uint64_t)&here);
    hl_next._exit(status);
    __builtin_unreachable();
}

HL_EXPORT void _Exit(int status)
{
    _exit(status);
}
