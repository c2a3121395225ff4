/* How the instructions of a benchmark's iterations are told from all else in its process.
 *
 * Every harness reads a clock just before and after what it times. Under Callgrind that clock is replaced by
 * one that goes a second forward at each reading, and each reading ends a *step*: a part of Callgrind's file.
 * So
 *
 * - the iterations fill whole steps, and the set-up that the harness leaves out of its time lies in others;
 * - the harness sees the same times in each run, and so chooses the same numbers of iterations;
 * - the time that it reports, in seconds, is the number of steps that it has timed.
 *
 * Each runner knows which steps those are. It never takes the first iteration, which also initialises things.
 */
#pragma once

#include "bench/steps_protocol.h"
#include "record/count/callgrind.h"

typedef struct {
    const HlCallgrind *counts; /* its last part is what follows the last reading */
    const char *output;        /* what the program printed */
} HlSteppedRun;

/* `count` steps, each `stride` before the next. */
typedef struct {
    gint64 last;
    double count; /* as worked out from a reported time, so perhaps no whole number */
    guint stride;
    double iterations; /* in all of them */
} HlTimedSteps;

typedef struct {
    gint64 first;
    gint64 last; /* both are -1 if there is none */
} HlStepRange;

/* The steps in which a function ran whose name matches the wildcard. */
HlStepRange hl_steps_with_function(const HlSteppedRun *run, const char *wildcard);

/* The step that the last reading ends. */
static inline gint64 hl_last_whole_step(const HlSteppedRun *run)
{
    return (gint64)run->counts->parts - 2;
}

/* Whether they exist, and are a whole number. */
gboolean hl_timed_steps_are_valid(const HlTimedSteps *steps);

gboolean hl_timed_steps_have(const HlTimedSteps *steps, guint32 step);
