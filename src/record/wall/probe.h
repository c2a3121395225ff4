/* Finds out where a blocked thread stands and what it waits for, without waking it.
 *
 * The kernel shows a blocked thread's system call, stack pointer and instruction pointer. The stack is copied
 * from the process's memory. The copy counts only if the scheduler's counters prove that the thread did not
 * run from before the first of these reads until after the last. */
#pragma once

#include "record/recorder.h"
#include "record/wall/task.h"

/* Where a thread waits, and why: ids in the profile. */
typedef struct {
    guint32 stack;
    guint32 wait;
} HlWaitSite;

typedef struct {
    HlTaskState state; /* HL_TASK_RUNNABLE also if the thread moved while it was read */
    HlRange time;      /* the thread was blocked throughout this, by hl_now() */
    HlWaitSite site;
} HlProbe;

static inline gboolean hl_probe_is_blocked(const HlProbe *probe)
{
    return probe->state == HL_TASK_BLOCKED || probe->state == HL_TASK_BLOCKED_UNREADABLE;
}

typedef struct HlProber HlProber;

/* Borrows `recording`. With `reads_mappings`, no one else keeps the machine's mappings up to date. */
HlProber *hl_prober_new(HlRecording *recording, gboolean reads_mappings);
void hl_prober_free(HlProber *prober);

/* Probes are rationed, so that their cost and the number of samples are bounded. */
gboolean hl_prober_has_budget(HlProber *prober, guint64 now);

/* `counters` must have been read just before. */
HlProbe hl_probe(HlProber *prober, HlTask *task, const HlTaskCounters *counters);

/* The site of a wait that could not be probed. */
HlWaitSite hl_unread_site(HlProfile *profile);

/* Warns of the processes that could not be read. */
void hl_prober_report(const HlProber *prober);
