#include "bench/cores.h"

gboolean hl_pin_to_our_core(pid_t pid, cpu_set_t *allowed)
{
    int core = sched_getcpu();
    if (core < 0 || sched_getaffinity(pid, sizeof *allowed, allowed) != 0 || !CPU_ISSET(core, allowed))
        return FALSE;
    cpu_set_t ours;
    CPU_ZERO(&ours);
    CPU_SET(core, &ours);
    return sched_setaffinity(pid, sizeof ours, &ours) == 0;
}

void hl_unpin(pid_t pid, const cpu_set_t *allowed)
{
    sched_setaffinity(pid, sizeof *allowed, allowed);
}
