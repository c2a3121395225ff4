/* Finding and choosing steps. */
#include "bench/steps.h"

#include "base/spelling.h"

#include <math.h>

/* Harnesses round the times that they report. */
#define ROUNDING 0.01

HlStepRange hl_steps_with_function(const HlSteppedRun *run, const char *wildcard)
{
    const HlCallgrind *counts = run->counts;
    g_autofree gboolean *matches = g_new(gboolean, counts->functions->len);
    for (guint32 i = 0; i < counts->functions->len; i++)
        matches[i] = hl_wildcard_matches(wildcard, hl_callgrind_function(counts, i)->name);
    HlStepRange range = {-1, -1};
    for (guint i = 0; i < counts->costs->len; i++) {
        const HlCallgrindCost *cost = hl_at(counts->costs, HlCallgrindCost, i);
        if (matches[cost->place.function])
            range = (HlStepRange){range.first < 0 ? cost->part : range.first, cost->part};
    }
    return range;
}

gboolean hl_timed_steps_are_valid(const HlTimedSteps *steps)
{
    double count = round(steps->count);
    gboolean follows_reading = (double)steps->last - (count - 1) * steps->stride >= 1;
    return count >= 1 && fabs(steps->count - count) < ROUNDING && steps->iterations >= 1 && follows_reading;
}

gboolean hl_timed_steps_have(const HlTimedSteps *steps, guint32 step)
{
    gint64 distance = steps->last - step;
    return distance >= 0 && distance % steps->stride == 0 && distance / steps->stride < llround(steps->count);
}
