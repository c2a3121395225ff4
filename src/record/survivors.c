/* A recording ends with its program: to wait for all that the program has started could take for ever. */
#include "record/survivors.h"

#include "base/units.h"
#include "process/live.h"

/* A daemon forks twice, and the first child may not have got to that yet. Other children are about to end. */
#define SETTLING_TIME (200 * HL_NS_PER_MS)
#define LOOK_INTERVAL_US 5000

#define MOST_NAMED 5

/* Those of the processes (guint32) that still run, but for the program itself. */
static GArray *find_survivors(const HlRecording *recording, const GArray *known)
{
    GArray *pids = hl_array_new(guint32);
    for (guint i = 0; i < known->len; i++) {
        guint32 pid = *hl_at(known, guint32, i);
        if (pid != (guint32)recording->subject->pid && hl_live_is_running(pid))
            g_array_append_val(pids, pid);
    }
    return pids;
}

static gboolean knows_only(HlMachine *machine, const GArray *known)
{
    g_autoptr(GArray) now = hl_machine_processes(machine);
    return now->len == known->len &&
           (now->len == 0 || memcmp(now->data, known->data, now->len * sizeof(guint32)) == 0);
}

/* A process may fork and end between a drain and our look at it. So there are no survivors only if a look
 * finds none, and the drain after it brings no news. */
static GArray *settle(const HlCollector *collector, gpointer state, HlRecording *recording)
{
    guint64 deadline = hl_now() + SETTLING_TIME;
    for (gboolean has_drained = FALSE;; has_drained = TRUE) {
        g_autoptr(GArray) known = hl_machine_processes(recording->machine);
        g_autoptr(GArray) pids = find_survivors(recording, known);
        if (has_drained && hl_now() >= deadline)
            return g_steal_pointer(&pids);
        if (pids->len > 0)
            g_usleep(LOOK_INTERVAL_US);
        recording->profile->run.duration = hl_now() - recording->start;
        collector->drain(state, recording);
        if (pids->len == 0 && knows_only(recording->machine, known))
            return g_steal_pointer(&pids);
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
