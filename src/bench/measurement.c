/* From timings to summaries and verdicts. */
#include "bench/measurement.h"

#include <math.h>

/* The clocks count in steps, so a very short run can show as none. */
#define SHORTEST_TIME 1e-6
#define MOST_RUNS_ADVISED 5000

static void clear_count_change(gpointer change)
{
    g_free(((HlCountChange *)change)->name);
}

static void free_result(gpointer data)
{
    HlResult *result = data;
    g_free(result->name);
    g_free(result->title);
    g_free(result->variant);
    g_free(result->family);
    g_free(result->label);
    g_ptr_array_unref(result->parameters);
    g_array_unref(result->timings);
    g_array_unref(result->count_changes);
    g_free(result);
}

HlMeasurement *hl_measurement_new(HlClock clock, double margin)
{
    HlMeasurement *measurement = g_new(HlMeasurement, 1);
    *measurement = (HlMeasurement){clock,
                                   margin,
                                   g_ptr_array_new_with_free_func(free_result),
                                   hl_array_new(HlComparison),
                                   .missing = g_ptr_array_new_with_free_func(g_free),
                                   .references = g_ptr_array_new_with_free_func(free_result),
                                   .ratios = hl_array_new(HlComparison)};
    return measurement;
}

void hl_measurement_free(HlMeasurement *measurement)
{
    g_ptr_array_unref(measurement->results);
    g_array_unref(measurement->comparisons);
    g_ptr_array_unref(measurement->references);
    g_array_unref(measurement->ratios);
    g_clear_pointer(&measurement->changes, g_array_unref);
    g_ptr_array_unref(measurement->missing);
    if (measurement->gate) {
        g_ptr_array_unref(measurement->gate->regressions);
        g_ptr_array_unref(measurement->gate->blind_spots);
    }
    g_free(measurement->gate);
    g_free(measurement);
}

void hl_measurement_add_gate(HlMeasurement *measurement)
{
    measurement->gate = g_new(HlGate, 1);
    *measurement->gate =
        (HlGate){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
}

gboolean hl_measurement_passes(const HlMeasurement *measurement)
{
    g_autofree char *gaps = hl_measurement_gaps(measurement);
    return !gaps && measurement->gate->regressions->len == 0;
}

HlResult *hl_measurement_add(HlMeasurement *measurement, const char *name, const char *variant)
{
    HlResult *result = g_new(HlResult, 1);
    *result = (HlResult){g_strdup(name),
                         g_strdup(name),
                         g_strdup(variant),
                         .size = NAN,
                         .parameters = g_ptr_array_new_with_free_func(g_free),
                         .timings = hl_array_new(HlTiming),
                         .growth = NAN,
                         .allocations = NAN,
                         .allocated = NAN,
                         .count_changes = hl_array_new(HlCountChange)};
    g_array_set_clear_func(result->count_changes, clear_count_change);
    g_ptr_array_add(measurement->results, result);
    return result;
}

HlResult *hl_measurement_add_reference(HlMeasurement *measurement, const char *name, const HlResult *of)
{
    HlResult *reference = hl_measurement_add(measurement, name, of->variant);
    reference->reference_of = of;
    g_ptr_array_add(measurement->references,
                    g_ptr_array_steal_index(measurement->results, measurement->results->len - 1));
    return reference;
}

void hl_result_set_label(HlResult *result, const char *label)
{
    result->label = g_strdup(label);
    g_free(result->title);
    result->title = g_strdup_printf("%s (%s)", result->name, label);
}

void hl_result_read_size(HlResult *result)
{
    const char *slash = strrchr(result->name, '/');
    guint64 size;
    if (slash && g_ascii_string_to_unsigned(slash + 1, 10, 0, G_MAXUINT64, &size, NULL)) {
        result->family = g_strndup(result->name, (gsize)(slash - result->name));
        result->size = (double)size;
    }
}

static double *sorted_field(const HlResult *result, glong offset)
{
    double *values = g_new(double, result->timings->len);
    for (guint i = 0; i < result->timings->len; i++)
        values[i] = G_STRUCT_MEMBER(double, hl_at(result->timings, HlTiming, i), offset);
    hl_sort_doubles(values, result->timings->len);
    return values;
}

void hl_result_summarise(HlResult *result, HlClock clock)
{
    guint count = result->timings->len;
    g_autofree double *walls = sorted_field(result, G_STRUCT_OFFSET(HlTiming, wall));
    g_autofree double *cpus = sorted_field(result, G_STRUCT_OFFSET(HlTiming, cpu));
    g_autofree double *sizes = sorted_field(result, G_STRUCT_OFFSET(HlTiming, rss));
    g_autofree double *counts = sorted_field(result, G_STRUCT_OFFSET(HlTiming, instructions));
    gboolean is_counted = clock == HL_CLOCK_INSTRUCTIONS;
    const double *times = is_counted ? counts : clock == HL_CLOCK_CPU ? cpus : walls;
    result->instructions = is_counted ? hl_quantile(counts, count, 0.5) : NAN;
    result->time = is_counted ? (HlEstimate){result->instructions, counts[0], counts[count - 1]}
                              : hl_estimate_median(times, count, HL_RISK);
    result->time.low = MAX(result->time.low, 0);
    result->wall = hl_quantile(walls, count, 0.5);
    result->cpu = hl_quantile(cpus, count, 0.5);
    result->rss = hl_quantile(sizes, count, 0.5);
    result->least = times[0];
    result->outliers = is_counted ? 0 : hl_count_outliers(times, count);
}

static double least_change_of_count(const HlResult *result)
{
    return MAX(HL_LEAST_CHANGE_OF_COUNT * result->time.value, result->slack);
}

gboolean hl_result_repeats(const HlResult *result)
{
    return result->time.high - result->time.low <= least_change_of_count(result) / 4;
}

/* Counts need no statistics: a verdict must hold between any count of one side and any of the other. */
static HlComparison compare_counts(const HlResult *baseline, const HlResult *candidate, double margin)
{
    HlEstimate old = baseline->time;
    HlEstimate new = candidate->time;
    HlComparison comparison = {
        baseline,
        candidate,
        {new.value / MAX(old.value, 1), new.low / MAX(old.high, 1), new.high / MAX(old.low, 1)}};
    double least = MAX(least_change_of_count(baseline), candidate->slack);
    double widest = MAX(new.high - old.low, old.high - new.low);
    if (new.low - old.high > least)
        comparison.verdict = HL_SLOWER;
    else if (old.low - new.high > least)
        comparison.verdict = HL_FASTER;
    else if (widest <= MAX(least, margin * old.value))
        comparison.verdict = HL_SAME;
    return comparison;
}

static HlEstimate paired_ratio(const HlResult *baseline, const HlResult *candidate, HlClock clock,
                               double risk)
{
    guint count = candidate->timings->len;
    g_autofree double *logs = g_new(double, count);
    for (guint i = 0; i < count; i++)
        logs[i] = log(MAX(hl_timing_by(hl_at(candidate->timings, HlTiming, i), clock), SHORTEST_TIME) /
                      MAX(hl_timing_by(hl_at(baseline->timings, HlTiming, i), clock), SHORTEST_TIME));
    hl_sort_doubles(logs, count);
    HlEstimate shift = hl_estimate_median(logs, count, risk);
    return (HlEstimate){exp(shift.value), exp(shift.low), exp(shift.high)};
}

/* An interval narrows with the root of the runs. It must come to clear one of the two bounds. */
static guint runs_to_settle(HlEstimate ratio, double margin, guint runs, double risk)
{
    if (!isfinite(ratio.high))
        return MAX(hl_fewest_values(risk), runs + 1);
    double change = fabs(ratio.value - 1);
    double room = MAX(change - HL_LEAST_CHANGE, margin - change);
    double shrinking = log(ratio.high / ratio.low) / 2 / room;
    return (guint)MIN(ceil(runs * MAX(shrinking * shrinking, 2)), MOST_RUNS_ADVISED);
}

HlComparison hl_compare(const HlMeasurement *measurement, const HlResult *baseline, const HlResult *candidate,
                        double risk)
{
    if (measurement->clock == HL_CLOCK_INSTRUCTIONS)
        return compare_counts(baseline, candidate, measurement->margin);
    HlEstimate old = baseline->time;
    HlEstimate new = candidate->time;
    HlEstimate ratio = baseline->is_stored
                           ? (HlEstimate){new.value / old.value, new.low / old.high, new.high / old.low}
                           : paired_ratio(baseline, candidate, measurement->clock, risk);
    HlComparison comparison = {baseline, candidate, ratio};
    if (ratio.high < 1 - HL_LEAST_CHANGE)
        comparison.verdict = HL_FASTER;
    else if (ratio.low > 1 + HL_LEAST_CHANGE)
        comparison.verdict = HL_SLOWER;
    else if (ratio.low >= 1 - measurement->margin && ratio.high <= 1 + measurement->margin)
        comparison.verdict = HL_SAME;
    else
        comparison.runs_needed = runs_to_settle(ratio, measurement->margin, candidate->timings->len, risk);
    return comparison;
}

gboolean hl_results_are_kin(const HlResult *a, const HlResult *b)
{
    return a->family && a->timings->len && b->timings->len && g_strcmp0(a->family, b->family) == 0 &&
           g_strcmp0(a->variant, b->variant) == 0;
}

void hl_measurement_set_growth(HlMeasurement *measurement)
{
    for (guint i = 0; i < measurement->results->len; i++) {
        HlResult *result = measurement->results->pdata[i];
        double nearest = 0;
        for (guint j = 0; j < measurement->results->len; j++) {
            const HlResult *other = measurement->results->pdata[j];
            if (other->size > nearest && other->size < result->size && hl_results_are_kin(result, other)) {
                nearest = other->size;
                result->growth =
                    log(result->time.value / other->time.value) / log(result->size / other->size);
            }
        }
    }
}

const HlComparison *hl_measurement_comparison_of(const HlMeasurement *measurement, const HlResult *candidate)
{
    for (guint i = 0; i < measurement->comparisons->len; i++)
        if (hl_at(measurement->comparisons, HlComparison, i)->candidate == candidate)
            return hl_at(measurement->comparisons, HlComparison, i);
    return NULL;
}

const char *hl_verdict_name(HlVerdict verdict)
{
    static const char *const names[] = {"unclear", "same", "faster", "slower"};
    return names[verdict];
}

char *hl_measurement_gaps(const HlMeasurement *measurement)
{
    if (measurement->is_interrupted)
        return g_strdup("the end of the run");
    if (measurement->failures)
        return g_strdup_printf("%u that failed", measurement->failures);
    gboolean is_blind = measurement->gate && measurement->gate->blind_spots->len > 0;
    return is_blind ? g_strdup("a comparison that the gate needs") : NULL;
}

const HlMetric *hl_clock_metric(HlClock clock)
{
    if (clock == HL_CLOCK_INSTRUCTIONS)
        return &hl_instructions_metric;
    return clock == HL_CLOCK_CPU ? &hl_cpu_metric : &hl_wall_metric;
}
