/* A recording ends with its program: to wait for all that the program has started could take for ever. */
#include "record/survivors.h"

#include "base/units.h"
#include "process/live.h"

/* A daemon forks twice, and the first child may not have got to that yet. Other children are about to end. */
#define SETTLING_TIME (200 * HL_NS_PER_MS)
#define LOOK_INTERVAL_US 5000

#define MOST_NAMED 5

/* The ids (guint32) of the processes that the machine knows of, and that still run; in ascending order. */
static GArray *find_survivors(const HlRecording *recording)
{
    GArray *pids = hl_machine_processes(recording->machine);
    for (guint i = pids->len; i-- > 0;) {
        guint32 pid = *hl_at(pids, guint32, i);
        if (pid == (guint32)recording->subject->pid || !hl_live_is_running(pid))
            g_array_remove_index(pids, i);
    }
    return pids;
}

/* A process may fork and end between a drain and our look at it. So only a drain after a look that found none
 * proves that there are none. */
static GArray *settle(const HlCollector *collector, gpointer state, HlRecording *recording)
{
    guint64 deadline = hl_now() + SETTLING_TIME;
    gboolean found_none = FALSE;
    for (;;) {
        g_autoptr(GArray) pids = find_survivors(recording);
        if ((found_none && pids->len == 0) || hl_now() >= deadline)
            return g_steal_pointer(&pids);
        found_none = pids->len == 0;
        if (!found_none)
            g_usleep(LOOK_INTERVAL_US);
        recording->profile->run.duration = hl_now() - recording->start;
        collector->drain(state, recording);
    }
}

void hl_warn_of_survivors(const HlCollector *collector, gpointer state, HlRecording *recording)
{
    if (!recording->subject->is_ours || recording->subject->was_stopped)
        return;
    recording->seeks_survivors = TRUE;
    g_autoptr(GArray) pids = settle(collector, state, recording);
    for (guint i = 0; i < MIN(pids->len, MOST_NAMED); i++) {
        guint32 pid = *hl_at(pids, guint32, i);
        g_autofree char *command = hl_live_command(pid);
        hl_warn(recording->context->sink, "left-running",
                "the program has ended, but left process %u running, which is no longer recorded: %s\n"
                "record it with `hotloupe %s --pid %u`, or make the program stay in the foreground",
                pid, command ? command : "its command is unknown", recording->profile->run.kind, pid);
    }
    if (pids->len > MOST_NAMED)
        hl_warn(recording->context->sink, "left-running", "the program also left %u more running",
                pids->len - MOST_NAMED);
}
