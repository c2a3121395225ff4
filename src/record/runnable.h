/* Estimates for how long a program could have run: that is, had a thread that ran or was ready to.
 *
 * A run that took much longer than its CPU time either waited or was kept from a core by other programs, and
 * the kernel's totals do not tell those apart. */
#pragma once

#include "record/recorder.h"

/* All zeros is the start of a run. Times count from there. */
typedef struct {
    guint64 last_look;
    guint64 next_look;
} HlRunnableWatch;

/* Call this often. Now and then it looks at the threads' states, and adds to the run's `runnable_time`. */
void hl_watch_runnable(HlRunnableWatch *watch, const HlRecording *recording);
