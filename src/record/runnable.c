/* Each look stands for the time since the one before. */
#include "record/runnable.h"

#include "base/units.h"
#include "process/live.h"

#define SHORTEST_INTERVAL (20 * HL_NS_PER_MS)

/* A look reads the state of every thread that waits, so its interval grows to keep its share of a core. */
#define INTERVAL_PER_COST 200

static gboolean has_runnable_process(const HlRecording *recording)
{
    g_autoptr(GArray) pids = hl_machine_processes(recording->machine);
    for (guint i = 0; i < pids->len; i++)
        if (hl_live_has_runnable_thread(*hl_at(pids, guint32, i)))
            return TRUE;
    return FALSE;
}

void hl_watch_runnable(HlRunnableWatch *watch, const HlRecording *recording)
{
    HlRun *run = &recording->profile->run;
    guint64 now = run->duration;
    if (now < watch->next_look)
        return;
    guint64 began = hl_own_cpu_time();
    if (has_runnable_process(recording))
        run->runnable_time += now - watch->last_look;
    guint64 cost = hl_own_cpu_time() - began;
    watch->last_look = now;
    watch->next_look = now + MAX(SHORTEST_INTERVAL, INTERVAL_PER_COST * cost);
}
