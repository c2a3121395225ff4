/* hotloupe heap: runs a program, and says which of its lines allocate, and what to change. */
#include "ui/text/heap.h"
#include "base/units.h"
#include "cli/recording.h"
#include "record/heap/collector.h"
#include "ui/json/report.h"

#define NO_BUDGET G_MAXUINT64

typedef struct {
    const char *option;
    HlHeapMetric metric;
    guint64 limit;
} Budget;

/* Budgets are for the whole run, whatever the filters select. */
static gboolean check_budget(HlCli *cli, const HlProfile *profile, const Budget *budget, json_object *list,
                             GError **error)
{
    if (profile->heap->flags & HL_HEAP_IS_BLIND)
        return hl_fail(error, HL_ERROR_FAILED,
                       "--%s cannot be checked, as the program's allocations were not seen", budget->option);
    const HlMetric *metric = hl_at(profile->metrics, HlMetric, budget->metric);
    double value = 0;
    for (guint i = 0; i < metric->values->len; i++)
        value += *hl_at(metric->values, double, i);
    gboolean is_exceeded = value > (double)budget->limit;
    if (list) {
        json_object *item = hl_json_item(list);
        hl_json_text(item, "metric", metric->name);
        hl_json_number(item, "limit", (double)budget->limit);
        hl_json_number(item, "value", value);
        hl_json_flag(item, "exceeded", is_exceeded);
    }
    if (!is_exceeded)
        return TRUE;
    hl_putf(cli->page, HL_HOT, "Over budget: %s %s, which is %s more than --%s %s", metric->name,
            hl_format_value(value, metric->unit).text,
            hl_format_value(value - (double)budget->limit, metric->unit).text, budget->option,
            hl_format_value((double)budget->limit, metric->unit).text);
    hl_end_line(cli->page);
    if (cli->status == HL_EXIT_DONE)
        cli->status = HL_EXIT_BUDGET;
    return TRUE;
}

static gboolean run(HlCli *cli, GError **error)
{
    HlRecordingOptions options = {0};
    g_auto(HlProfileView) view = {0};
    gboolean measures_unused = FALSE;
    double most_allocations = -1;
    Budget budgets[] = {{"max-peak", HL_HEAP_PEAK, NO_BUDGET},
                        {"max-allocations", HL_HEAP_ALLOCATIONS, NO_BUDGET},
                        {"max-leaked", HL_HEAP_LEAKED, NO_BUDGET}};
    const HlOption own[] = {
        {"unused", 0, NULL, "also measure how much of the peak is never written", HL_OPTION_FLAG,
         &measures_unused},
        {budgets[0].option, 0, "BYTES", "exit with 3 if more than this is ever live: 10MB", HL_OPTION_BYTES,
         &budgets[0].limit},
        {budgets[1].option, 0, "N", "exit with 3 if there are more allocations", HL_OPTION_NUMBER,
         &most_allocations},
        {budgets[2].option, 0, "BYTES", "exit with 3 if more is leaked", HL_OPTION_BYTES, &budgets[2].limit},
    };
    hl_cli_add_options(cli, own);
    hl_recording_options_add(&options, cli);
    hl_profile_view_add_options(&view, cli);
    if (!hl_cli_parse(cli, G_MAXUINT, error))
        return FALSE;
    if (most_allocations >= 0)
        budgets[1].limit = (guint64)MIN(most_allocations, (double)G_MAXINT64);

    g_autoptr(HlHeapCollector) collector = hl_heap_collector_new(measures_unused);
    if (!hl_cli_record(cli, &options, &hl_heap_collector, collector, &view, error))
        return FALSE;
    g_autoptr(HlSites) sites = hl_sites_new(view.reading);
    hl_text_heap_summary(cli->page, sites, options.output);
    if (cli->json)
        hl_json_report(cli->json, view.reading);
    json_object *list = cli->json ? hl_json_list(cli->json, "budgets") : NULL;
    for (guint i = 0; i < G_N_ELEMENTS(budgets); i++)
        if (budgets[i].limit != NO_BUDGET && !check_budget(cli, view.profile, &budgets[i], list, error))
            return FALSE;
    return TRUE;
}

const HlCommand hl_heap_command = {
    .name = "heap",
    .operands = "[TARGET [ARG...]]",
    .summary = "run a program, and show which of its lines allocate, and what to change",
    .examples = "hotloupe heap ./program input.txt        # options go before the program\n"
                "hotloupe heap --unused ./program         # with capacity that is never used\n"
                "hotloupe heap --duration 60 ./server     # what keeps growing\n"
                "hotloupe heap --max-peak 10MB --max-leaked 0 ./program",
    .runs_program = TRUE,
    .run = run,
};
