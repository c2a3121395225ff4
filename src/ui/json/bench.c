/* The keys of `bench --json`. */
#include "ui/json/bench.h"

#include "ui/json/diff.h"

static void set_interval(json_object *object, HlEstimate estimate)
{
    json_object *ends = hl_json_list(object, "ci");
    json_object_array_add(ends, hl_json_new_number(estimate.low));
    json_object_array_add(ends, hl_json_new_number(estimate.high));
}

void hl_json_parameters(json_object *object, const HlResult *result)
{
    if (result->parameters->len == 0)
        return;
    json_object *parameters = json_object_new_object();
    hl_json_set(object, "parameters", parameters);
    for (guint i = 0; i < result->parameters->len; i += 2) {
        g_autofree char *name = g_utf8_make_valid(result->parameters->pdata[i], -1);
        g_autofree char *value = g_utf8_make_valid(result->parameters->pdata[i + 1], -1);
        json_object_object_add(parameters, name, json_object_new_string(value));
    }
}

static void add_result(json_object *item, const HlResult *result, HlClock clock)
{
    hl_json_text(item, "name", result->name);
    hl_json_text(item, "variant", result->variant);
    hl_json_text(item, "label", result->label ? result->label : result->title);
    hl_json_number(item, "median", result->time.value);
    set_interval(item, result->time);
    hl_json_number(item, "runs", result->timings->len);
    hl_json_number(item, "outliers", result->outliers);
    hl_json_number(item, "wall", result->wall);
    hl_json_number(item, "cpu", result->cpu);
    hl_json_number(item, "instructions", result->instructions);
    hl_json_number(item, "rss", result->rss);
    hl_json_number(item, "allocations", result->allocations);
    hl_json_number(item, "bytes", result->allocated);
    hl_json_number(item, "size", result->size);
    hl_json_number(item, "growth", result->growth);
    hl_json_flag(item, "stored", result->is_stored);
    hl_json_parameters(item, result);
    json_object *times = hl_json_list(item, "times");
    for (guint i = 0; i < result->timings->len; i++)
        json_object_array_add(times,
                              hl_json_new_number(hl_timing_by(hl_at(result->timings, HlTiming, i), clock)));
}

static void add_count_changes(json_object *item, GArray *changes)
{
    json_object *list = hl_json_list(item, "changed_counts");
    for (guint i = 0; i < changes->len; i++) {
        const HlCountChange *change = hl_at(changes, HlCountChange, i);
        json_object *function = hl_json_item(list);
        hl_json_text(function, "name", change->name);
        hl_json_number(function, "old", change->counts[HL_OLD]);
        hl_json_number(function, "new", change->counts[HL_NEW]);
    }
}

static void add_comparison(json_object *item, const HlComparison *comparison)
{
    hl_json_flag(item, "between_methods", comparison->baseline->reference_of != NULL);
    hl_json_text(item, "baseline", comparison->baseline->name);
    hl_json_text(item, "candidate", comparison->candidate->name);
    hl_json_text(item, "baseline_variant", comparison->baseline->variant);
    hl_json_text(item, "candidate_variant", comparison->candidate->variant);
    hl_json_number(item, "ratio", comparison->ratio.value);
    set_interval(item, comparison->ratio);
    hl_json_text(item, "verdict", hl_verdict_name(comparison->verdict));
    hl_json_flag(item, "raced", !comparison->baseline->is_stored);
    hl_json_set(item, "runs_needed",
                comparison->runs_needed ? hl_json_new_number(comparison->runs_needed) : NULL);
}

static void set_texts(json_object *object, const char *key, GPtrArray *texts)
{
    json_object *list = hl_json_list(object, key);
    for (guint i = 0; i < texts->len; i++) {
        g_autofree char *text = g_utf8_make_valid(texts->pdata[i], -1);
        json_object_array_add(list, json_object_new_string(text));
    }
}

static void set_gate(json_object *object, const HlMeasurement *measurement)
{
    json_object *gate = measurement->gate ? json_object_new_object() : NULL;
    hl_json_set(object, "gate", gate);
    if (!gate)
        return;
    hl_json_flag(gate, "passed", hl_measurement_passes(measurement));
    set_texts(gate, "regressions", measurement->gate->regressions);
    set_texts(gate, "blind_spots", measurement->gate->blind_spots);
}

void hl_json_bench(json_object *object, const HlMeasurement *measurement)
{
    hl_json_text(object, "clock", hl_clock_metric(measurement->clock)->name);
    hl_json_number(object, "margin", measurement->margin);
    hl_json_flag(object, "complete", !measurement->is_interrupted);
    g_autofree char *gaps = hl_measurement_gaps(measurement);
    hl_json_flag(object, "fully_seen", gaps == NULL);
    hl_json_text(object, "unseen", gaps);
    set_texts(object, "missing", measurement->missing);
    set_gate(object, measurement);
    json_object *results = hl_json_list(object, "results");
    for (guint i = 0; i < measurement->results->len; i++) {
        const HlResult *result = measurement->results->pdata[i];
        if (result->timings->len)
            add_result(hl_json_item(results), result, measurement->clock);
    }
    json_object *comparisons = hl_json_list(object, "comparisons");
    for (guint i = 0; i < measurement->comparisons->len; i++) {
        const HlComparison *comparison = hl_at(measurement->comparisons, HlComparison, i);
        json_object *item = hl_json_item(comparisons);
        add_comparison(item, comparison);
        if (measurement->clock == HL_CLOCK_INSTRUCTIONS &&
            comparison == hl_measurement_comparison_of(measurement, comparison->candidate))
            add_count_changes(item, comparison->candidate->count_changes);
    }
    for (guint i = 0; i < measurement->ratios->len; i++)
        add_comparison(hl_json_item(comparisons), hl_at(measurement->ratios, HlComparison, i));
    hl_json_flag(object, "layout_suspected", measurement->moved_by_layout != NULL);
    json_object *changes = measurement->changes ? json_object_new_array() : NULL;
    hl_json_set(object, "changed_functions", changes);
    for (guint i = 0; changes && i < measurement->changes->len; i++) {
        const HlCodeChange *change = hl_at(measurement->changes, HlCodeChange, i);
        json_object *item = hl_json_item(changes);
        hl_json_text(item, "name", change->name);
        hl_json_place(item, change->file, change->line);
        hl_json_number(item, "old_instructions", change->instructions[HL_OLD]);
        hl_json_number(item, "new_instructions", change->instructions[HL_NEW]);
        hl_json_flag(item, "edited", change->is_edited);
        hl_json_number(item, "share", change->share);
        set_texts(item, "also_changed", change->also_changed);
    }
}

void hl_json_profile_diff(json_object *result, const HlProfileDiff *diff)
{
    json_object *object = json_object_new_object();
    hl_json_set(result, "profile_diff", object);
    hl_json_text(object, "name", diff->name);
    hl_json_diff(object, diff->diff);
}

void hl_json_benchmarks(json_object *result, const HlBench *bench)
{
    json_object *list = hl_json_list(result, "benchmarks");
    for (guint i = 0; i < bench->races->len; i++)
        hl_json_text(hl_json_item(list), "name", hl_bench_race_name(bench, i));
}
