/* A metric is one kind of figure, such as CPU time or bytes allocated.
 *
 * It describes itself. Views, exports and `diff` read the description, and never test a metric's name or the
 * kind of its run, so a new recorder needs no change to them. Profiles and Measurements use the same
 * descriptions. */
#pragma once

#include "base/units.h"

/* What a metric tells the use of, where advice or a foreign format depends on that. These values are stored.
 */
typedef enum {
    HL_RESOURCE_OTHER,
    HL_RESOURCE_CPU_TIME,
    HL_RESOURCE_MEMORY,
    HL_RESOURCE_INSTRUCTIONS, /* so the value at an address is how often that instruction ran */
    HL_RESOURCES,
} HlResource;

typedef struct {
    const char *name; /* for --metric and JSON */
    HlValueUnit unit;
    /* What follows a figure in a sentence: "1.2 s of CPU time", "3 MB allocated". NULL derives it from the
     * name. */
    const char *wording;
    HlResource resource;
    gboolean is_exact; /* every event was counted; otherwise the figures are estimated from samples */
    /* What one sample stands for, if each entry sums many. With 0 it follows from the run's count of samples.
     */
    double sample_weight;
    /* The value of an interval accrues evenly over its duration, as time does. Otherwise it belongs to its
     * start. */
    gboolean accrues;
} HlMetric;

extern const HlMetric hl_cpu_metric;
extern const HlMetric hl_wall_metric;
extern const HlMetric hl_waiting_metric;      /* the part of wall time in which a thread did not run */
extern const HlMetric hl_instructions_metric; /* counted, by Callgrind */

/* Of files that hold only a count for each stack. */
extern const HlMetric hl_samples_metric;

/* The metric of a sampled event other than a clock, such as cache misses. It borrows `name`. */
HlMetric hl_event_metric(const char *name);

/* Whether the figures of the two may be compared. */
gboolean hl_metrics_are_alike(const HlMetric *a, const HlMetric *b);

static inline HlFigure hl_metric_figure(const HlMetric *metric, double value)
{
    return hl_format_value(value, metric->unit);
}
