/* The data goes in compressed and in base64, so no name or source line is ever parsed as HTML. */
#include "ui/html/page.h"

#include "base/compressed.h"
#include "ui/assets.h"

GString *hl_html_page(const char *view, const char *json)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    hl_append_gzip(packed, json, strlen(json));
    g_autofree char *data = g_base64_encode((const guchar *)packed->str, packed->len);
    GString *page = g_string_new("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                                 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                                 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                                 "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
                                 "<link rel=\"icon\" href=\"data:,\">\n<title>hotloupe</title>\n");
    g_string_append_printf(
        page,
        "<style>\n%s</style>\n<body data-view=\"%s\">\n<noscript>This page needs JavaScript.</noscript>\n"
        "<script id=\"data\" type=\"text/plain\">%s</script>\n<script "
        "type=\"module\">\n%s</script>\n</html>\n",
        hl_asset_page_style, view, data, hl_asset_page_script);
    return page;
}

void hl_html_note(json_object *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_object *notes = json_object_object_get(result, "notes");
    json_object_array_add(notes ? notes : hl_json_list(result, "notes"), json_object_new_string(text));
}

void hl_html_add_measurement(json_object *result, const HlMeasurement *measurement)
{
    hl_json_number(result, "confidence", 1 - HL_RISK);
    json_object *list = hl_json_list(result, "series");
    for (guint i = 0; i < measurement->results->len; i++) {
        const HlResult *one = measurement->results->pdata[i];
        const HlComparison *comparison = hl_measurement_comparison_of(measurement, one);
        if (one->timings->len == 0)
            continue;
        json_object *item = hl_json_item(list);
        hl_json_text(item, "name", one->name);
        hl_json_text(item, "variant", one->variant);
        hl_json_text(item, "family", one->family);
        hl_json_number(item, "size", one->size);
        hl_json_text(item, "unit", hl_value_unit_name(hl_clock_metric(measurement->clock)->unit));
        hl_json_number(item, "median", one->time.value);
        hl_json_text(item, "verdict", comparison ? hl_verdict_name(comparison->verdict) : NULL);
        const HlResult *baseline = comparison ? comparison->baseline : NULL;
        hl_json_text(item, "baseline",
                     !baseline           ? NULL
                     : baseline->variant ? baseline->variant
                                         : baseline->name);
        hl_json_number(item, "allocations", one->allocations);
        hl_json_number(item, "bytes", one->allocated);
        json_object *ratio = hl_json_list(item, "ratio");
        for (guint j = 0; comparison && j < 3; j++)
            json_object_array_add(ratio, hl_json_new_number(j == 0   ? comparison->ratio.low
                                                            : j == 1 ? comparison->ratio.value
                                                                     : comparison->ratio.high));
        json_object *times = hl_json_list(item, "times");
        for (guint j = 0; j < one->timings->len; j++)
            json_object_array_add(times, hl_json_new_number(hl_timing_by(hl_at(one->timings, HlTiming, j),
                                                                         measurement->clock)));
    }
}

/* A page also has a heap's other metrics, and the counts of calls that were too short to take any time. */
static gboolean would_be_empty(const HlReading *reading)
{
    const HlProfile *profile = reading->profile;
    if (reading->leaves->len > 0)
        return FALSE;
    gboolean has_only_counts = profile->trace && reading->unfiltered_total == 0;
    return profile->samples->len == 0 || !(profile->heap || has_only_counts);
}

gboolean hl_html_check_profile(const HlReading *reading, GError **error)
{
    return !would_be_empty(reading) ||
           hl_fail(error, HL_ERROR_FAILED, "the page would be empty, as there is no sample to show");
}

gboolean hl_html_check_diff(const HlDiff *diff, GError **error)
{
    return diff->rows->len > 0 || hl_fail(error, HL_ERROR_FAILED,
                                          "the page would be empty, as neither profile has a sample to show");
}
