/* The start of the agent, and of each module that is loaded. */
#include "heap/calls.h"

#include "probes/probes.h"
#include "seccomp.h"

#include <errno.h>
#include <unistd.h>

const bool hl_agent_waits_for_room = true;

__attribute__((used)) __thread volatile HlPlace hl_place; /* handler.S reads it */
__thread HlWrapped hl_wrapped;
HlHeapAgent hl_heap_agent;

/* The first call is before any second thread, as starting one allocates. A sanitizer's may even be before
 * libc has its environment, and then the connection has to wait for a later one. That may come from inside
 * dlsym, so every symbol is looked up in the first. */
__attribute__((noinline)) void hl_set_up(void)
{
    int saved = errno;
    if (!hl_next.malloc) {
        hl_find_next_functions();
        hl_system_set_up();
    }
    if (environ && hl_place == HL_IN_PROGRAM) {
        hl_place = HL_IN_ALLOCATOR;
        bool has_recorder = hl_connection_set_up(environ) && hl_connection_is_open() && hl_walkers_set_up();
        hl_heap_agent.has_recorder = has_recorder;
        hl_heap_agent.fills =
            has_recorder && hl_plan.fills_blocks && hl_is_of_allocator(hl_next.malloc_usable_size);
        hl_heap_agent.is_set_up = true;
        hl_place = HL_IN_PROGRAM;
    }
    errno = saved;
}

/* Once the program runs, the heap agent can do without any system call. */
void hl_agent_prepare_for_filter(void)
{
}

__attribute__((noinline)) void hl_notice_free_by_loader(const void *block)
{
    hl_modules_notice_free(block);
    hl_loader_notice_free(block);
}

static void send_module(HlAgentEventKind kind, const void *payload)
{
    (void)kind;
    hl_write_plain_event(HL_AGENT_MODULE, payload);
}

static void probe_new_modules(void)
{
    static bool has_begun;
    HlPlace outer = hl_enter();
    if (hl_heap_agent.has_recorder && !has_begun) {
        has_begun = true;
        hl_loader_set_up();
        hl_redirect_libc_symbols();
    }
    if (hl_records(outer)) {
        hl_loader_probe_new_modules();
        hl_loader_announce(send_module);
        hl_heap_agent.has_shortcut =
            hl_plan.sample_period && hl_is_of_libc(hl_next.malloc) && !hl_loader_has_probed();
    }
    hl_place = outer;
}

/* The start-up code of every library calls this hook for profilers, if some module defines it. That is before
 * the library's constructors run, and while the loader holds its lock. */
HL_EXPORT void __gmon_start__(void);
void __gmon_start__(void)
{
    probe_new_modules();
}

/* Also a program that never allocates must be known to have had the agent. And one that is built with -pg has
 * a hook of its own. */
__attribute__((constructor)) static void begin(void)
{
    probe_new_modules();
    hl_find_operators();
    hl_prepare_for_exit();
}
