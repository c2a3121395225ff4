/* The start and the end of the agent. */
#include "export.h"
#include "next.h"
#include "seccomp.h"
#include "trace.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

const bool hl_agent_waits_for_room = true;

void (*const hl_probe_handler)(void) = hl_hit_handler;

static bool has_recorder;

void hl_agent_prepare_for_filter(void)
{
}

static void probe_new_modules(void *unused)
{
    (void)unused;
    hl_loader_probe_new_modules();
}

void hl_loader_scan(void)
{
    uint64_t start = hl_ticks();
    hl_run_sheltered(probe_new_modules, NULL);
    hl_send(HL_AGENT_PAUSE, &(HlPauseEvent){hl_ticks() - start});
    hl_loader_announce(hl_send);
}

/* The library is marked to start before all others, whose constructors are then traced too. The C library has
 * no `environ` yet. */
static void start(int count, char **arguments, char **environment)
{
    (void)count;
    (void)arguments;
    hl_next_find_all();
    has_recorder = hl_system_set_up() && hl_connection_set_up(environment) && hl_connection_is_open();
    if (!has_recorder)
        return;
    hl_hits_set_up();
    hl_loader_set_up();
    hl_loader_scan();
}

/* Not marked as a constructor, as link-time optimization calls those without their arguments. */
__attribute__((used, section(".init_array"))) static __typeof__(start) *start_entry = start;

static void check_owner(void *is_own)
{
    *(bool *)is_own = hl_connection_is_own();
}

/* Calls that are still open end at the time of this event. */
__attribute__((destructor)) static void end(void)
{
    bool is_own = false;
    if (has_recorder)
        hl_run_sheltered(check_owner, &is_own);
    if (is_own)
        hl_send(HL_AGENT_EXIT, NULL);
}

HL_EXPORT int sigaltstack(const stack_t *stack, stack_t *before)
{
    int result = HL_NEXT(sigaltstack)(stack, before);
    if (result == 0 && stack)
        hl_note_signal_stack(stack->ss_sp, stack->ss_flags & SS_DISABLE ? 0 : stack->ss_size);
    return result;
}

HL_EXPORT void _exit(int status)
{
    end();
    HL_NEXT(_exit)(status);
    __builtin_unreachable();
}

HL_EXPORT void _Exit(int status)
{
    _exit(status);
}
