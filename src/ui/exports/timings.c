/* JSON and CSV are hyperfine's, with wall time in seconds. Markdown has the time that its verdicts judge. */
#include "ui/exports/timings.h"

#include "base/units.h"
#include "ui/exports/summary.h"
#include "ui/json/bench.h"

#include <math.h>

enum { MEAN, STDDEV, MEDIAN, USER, SYSTEM, LEAST, MOST, FIGURES };

static const char *const keys[FIGURES] = {"mean", "stddev", "median", "user", "system", "min", "max"};

typedef struct {
    const HlResult *result;
    char *command;
    double figures[FIGURES];
} Row;

static void clear_row(gpointer data)
{
    g_free(((Row *)data)->command);
}

static Row row_of(const HlResult *result, const char *title, HlClock clock)
{
    g_autofree char *name =
        result->variant ? g_strdup_printf("%s (%s)", title, result->variant) : g_strdup(title);
    double median = clock == HL_CLOCK_WALL ? result->wall : result->time.value;
    Row row = {result, g_utf8_make_valid(name, -1), {[MEDIAN] = median, [LEAST] = INFINITY}};
    double *figures = row.figures;
    guint count = result->timings->len;
    for (guint i = 0; i < count; i++) {
        const HlTiming *timing = hl_at(result->timings, HlTiming, i);
        double time = hl_timing_by(timing, clock);
        figures[MEAN] += time / count;
        figures[USER] += (timing->cpu - timing->system) / count;
        figures[SYSTEM] += timing->system / count;
        figures[LEAST] = MIN(figures[LEAST], time);
        figures[MOST] = MAX(figures[MOST], time);
    }
    for (guint i = 0; i < count; i++)
        figures[STDDEV] += pow(hl_timing_by(hl_at(result->timings, HlTiming, i), clock) - figures[MEAN], 2);
    figures[STDDEV] = count > 1 ? sqrt(figures[STDDEV] / (count - 1)) : NAN;
    for (guint i = 0; i < FIGURES; i++)
        figures[i] /= HL_NS_PER_SECOND;
    return row;
}

static void write_json(GString *text, GArray *rows, const HlMeasurement *measurement)
{
    g_autoptr(json_object) document = json_object_new_object();
    json_object *results = hl_json_list(document, "results");
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = hl_at(rows, Row, i);
        json_object *item = hl_json_item(results);
        hl_json_text(item, "command", row->command);
        for (guint j = 0; j < FIGURES; j++)
            hl_json_number(item, keys[j], row->figures[j]);
        json_object *times = hl_json_list(item, "times");
        json_object *codes = hl_json_list(item, "exit_codes");
        for (guint j = 0; j < row->result->timings->len; j++) {
            const HlTiming *timing = hl_at(row->result->timings, HlTiming, j);
            json_object_array_add(times, hl_json_new_number(timing->wall / HL_NS_PER_SECOND));
            json_object_array_add(codes, hl_json_new_number(timing->status));
        }
        hl_json_parameters(item, row->result);
    }
    g_string_printf(
        text, "%s\n",
        json_object_to_json_string_ext(document, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_NOSLASHESCAPE));
}

static void add_field(GString *text, const char *before, const char *value)
{
    g_autoptr(GString) field = g_string_new(before);
    g_string_append(field, value);
    g_string_replace(field, "\"", "\"\"", 0);
    g_string_append_printf(text, strpbrk(field->str, ",\"\r\n") ? "\"%s\"," : "%s,", field->str);
}

static void write_csv(GString *text, GArray *rows, const HlMeasurement *measurement)
{
    GPtrArray *named = rows->len ? hl_at(rows, Row, 0)->result->parameters : NULL;
    add_field(text, "", "command");
    for (guint j = 0; j < FIGURES; j++)
        add_field(text, "", keys[j]);
    for (guint j = 0; named && j < named->len; j += 2)
        add_field(text, "parameter_", named->pdata[j]);
    text->str[text->len - 1] = '\n';
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = hl_at(rows, Row, i);
        add_field(text, "", row->command);
        for (guint j = 0; j < FIGURES; j++)
            g_string_append_printf(text, isnan(row->figures[j]) ? "," : "%.12g,", row->figures[j]);
        for (guint j = 1; j < row->result->parameters->len; j += 2)
            add_field(text, "", row->result->parameters->pdata[j]);
        text->str[text->len - 1] = '\n';
    }
}

static void write_markdown(GString *text, GArray *rows, const HlMeasurement *measurement)
{
    static const char *const titles[] = {
        [HL_CLOCK_WALL] = "", [HL_CLOCK_CPU] = " CPU time", [HL_CLOCK_INSTRUCTIONS] = " instructions"};
    const HlMetric *metric = hl_clock_metric(measurement->clock);
    int decimals = metric->is_exact ? 4 : 3;
    hl_markdown_gate(text, measurement);
    g_string_append_printf(
        text, "| Command | Median%s | Min | Max | Relative | Verdict |\n|:---|---:|---:|---:|---:|:---|\n",
        titles[measurement->clock]);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = hl_at(rows, Row, i);
        const HlComparison *comparison = hl_measurement_comparison_of(measurement, row->result);
        const guint shown[] = {MEDIAN, LEAST, MOST};
        g_string_append(text, "| ");
        hl_markdown_code(text, row->command);
        for (guint j = 0; j < G_N_ELEMENTS(shown); j++)
            g_string_append_printf(text, " | %s",
                                   hl_metric_figure(metric, row->figures[shown[j]] * HL_NS_PER_SECOND).text);
        g_string_append_printf(text, " | %.*f", decimals, comparison ? comparison->ratio.value : 1);
        if (comparison && isfinite(comparison->ratio.high) && comparison->ratio.low < comparison->ratio.high)
            g_string_append_printf(text, " (%.*f to %.*f)", decimals, comparison->ratio.low, decimals,
                                   comparison->ratio.high);
        g_string_append_printf(text, " | %s%s |\n", comparison ? hl_verdict_name(comparison->verdict) : "",
                               comparison && comparison->baseline->is_stored ? ", against stored numbers"
                                                                             : "");
    }
    hl_markdown_details(text, measurement);
}

char *hl_export_timings(const HlMeasurement *measurement, HlTimingsFormat format)
{
    static void (*const writers[])(GString *, GArray *, const HlMeasurement *) = {write_json, write_csv,
                                                                                  write_markdown};
    gboolean is_for_people = format == HL_TIMINGS_MARKDOWN;
    HlClock clock = is_for_people ? measurement->clock : HL_CLOCK_WALL;
    g_autoptr(GArray) rows = hl_array_new(Row);
    g_array_set_clear_func(rows, clear_row);
    for (guint i = 0; i < measurement->results->len; i++) {
        const HlResult *result = measurement->results->pdata[i];
        if (result->timings->len)
            g_array_append_vals(
                rows, (Row[]){row_of(result, is_for_people ? result->title : result->name, clock)}, 1);
    }
    GString *text = g_string_new(NULL);
    writers[format](text, rows, measurement);
    return g_string_free(text, FALSE);
}
