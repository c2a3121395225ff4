/* Gives each thread an alternate stack for its samples. The kernel's signal frame and the handler need
 * several kilobytes, which a thread or a fiber may not have to spare.
 *
 * A thread has only one alternate stack. If the program installs one with room for both of us, that is used.
 * Otherwise ours stays, and the program is told that it has what it asked for. */
#include "next.h"
#include "system.h"
#include "timer/timer.h"

#include <sys/mman.h>

/* The program's own handlers may run here too. Only what they touch takes memory. */
#define SIZE ((size_t)128 * 1024)

#define ROOM_FOR_BOTH ((size_t)32 * 1024)
#define KERNELS_MINIMUM 2048

static __thread struct {
    stack_t ours;     /* without memory if the thread has none */
    stack_t programs; /* what the program believes to be installed, while ours is */
} thread;

void *hl_signal_stack_new(void)
{
    return hl_map_memory(SIZE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1);
}

void hl_signal_stack_free(void *memory)
{
    hl_unmap_memory(memory, SIZE);
}

static bool is_ours(const stack_t *installed)
{
    return !(installed->ss_flags & SS_DISABLE) && installed->ss_sp == thread.ours.ss_sp;
}

/* What the kernel would refuse is passed on to it. */
static bool needs_ours(const stack_t *wanted)
{
    return wanted->ss_flags == SS_DISABLE ||
           (wanted->ss_flags == 0 && wanted->ss_size >= KERNELS_MINIMUM && wanted->ss_size < ROOM_FOR_BOTH);
}

void hl_signal_stack_install(void *memory)
{
    thread.ours = (stack_t){.ss_sp = memory, .ss_size = SIZE};
    if (HL_SYSTEM_CALL(sigaltstack, 0, (long)&thread.programs) == 0 && needs_ours(&thread.programs))
        HL_SYSTEM_CALL(sigaltstack, (long)&thread.ours);
}

void hl_signal_stack_remove(void)
{
    stack_t installed;
    if (!thread.ours.ss_sp || HL_SYSTEM_CALL(sigaltstack, 0, (long)&installed) != 0)
        return;
    if (is_ours(&installed) && HL_SYSTEM_CALL(sigaltstack, (long)&thread.programs) != 0)
        return;
    hl_signal_stack_free(thread.ours.ss_sp);
    thread.ours.ss_sp = NULL;
}

HL_EXPORT int sigaltstack(const stack_t *wanted, stack_t *old)
{
    bool keeps_ours = thread.ours.ss_sp && wanted && needs_ours(wanted);
    stack_t before;
    if (HL_NEXT(sigaltstack)(keeps_ours ? &thread.ours : wanted, &before) != 0)
        return -1;
    if (thread.ours.ss_sp && is_ours(&before)) {
        int running_on_it = before.ss_flags & SS_ONSTACK;
        before = thread.programs;
        if (!(before.ss_flags & SS_DISABLE))
            before.ss_flags |= running_on_it;
    }
    if (keeps_ours)
        thread.programs = wanted->ss_flags == SS_DISABLE ? (stack_t){.ss_flags = SS_DISABLE} : *wanted;
    if (old)
        *old = before;
    return 0;
}
