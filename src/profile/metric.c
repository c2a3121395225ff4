/* The metrics that several recorders and readers share. */
#include "profile/metric.h"

/* The letters that perf allows after an event's name, as in "cycles:u". */
#define PERF_MODIFIERS "ukhpPGHSDIWe"

const HlMetric hl_cpu_metric = {"cpu", HL_UNIT_NS, "of CPU time", HL_RESOURCE_CPU_TIME, .accrues = TRUE};
const HlMetric hl_wall_metric = {"wall", HL_UNIT_NS, "of wall time", .accrues = TRUE};
const HlMetric hl_waiting_metric = {"waiting", HL_UNIT_NS, "of waiting", .accrues = TRUE};
const HlMetric hl_instructions_metric = {"instructions", HL_UNIT_COUNT, .resource = HL_RESOURCE_INSTRUCTIONS,
                                         .is_exact = TRUE};
const HlMetric hl_samples_metric = {"samples", HL_UNIT_COUNT, .sample_weight = 1};

HlMetric hl_event_metric(const char *name)
{
    return (HlMetric){name, HL_UNIT_COUNT};
}

static size_t length_without_modifiers(const char *name)
{
    const char *colon = strrchr(name, ':');
    gboolean has_modifiers = colon && colon[1 + strspn(colon + 1, PERF_MODIFIERS)] == '\0';
    return has_modifiers ? (size_t)(colon - name) : strlen(name);
}

gboolean hl_metrics_are_alike(const HlMetric *a, const HlMetric *b)
{
    size_t length = length_without_modifiers(a->name);
    return a->unit == b->unit && length == length_without_modifiers(b->name) &&
           g_ascii_strncasecmp(a->name, b->name, length) == 0;
}
