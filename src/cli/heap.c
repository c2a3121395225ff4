/* hotloupe heap: runs a program, and says which of its lines allocate, and what to change. */
#include "ui/text/heap.h"
#include "base/units.h"
#include "cli/pushing.h"
#include "record/heap/collector.h"
#include "record/managed/collector.h"
#include "ui/json/heap.h"
#include "ui/json/report.h"

#define NO_LIMIT G_MAXUINT64
#define LONGEST_PERIOD G_GUINT64_CONSTANT(1000000000000)

static void add_budget(GArray *budgets, const char *option, HlHeapMetric metric, guint64 limit)
{
    if (limit != NO_LIMIT)
        hl_push(budgets, HlBudget, option, &hl_heap_metrics[metric], (double)limit);
}

static gboolean show_budgets(HlCli *cli, GArray *budgets, const HlProfile *profile, GError **error)
{
    for (guint i = 0; i < budgets->len; i++) {
        HlBudget *budget = hl_at(budgets, HlBudget, i);
        if (!hl_budget_check(budget, profile, error))
            return FALSE;
        hl_text_budget(cli->page, budget);
        if (budget->is_exceeded && cli->status == HL_EXIT_DONE)
            cli->status = HL_EXIT_BUDGET;
    }
    if (cli->json)
        hl_json_budgets(cli->json, budgets);
    return TRUE;
}

static gboolean run(HlCli *cli, GError **error)
{
    HlRecordingOptions options = {0};
    g_auto(HlProfileView) view = {0};
    g_auto(HlPushOptions) push = {0};
    HlHeapOptions heap = {0};
    guint64 sample_period = NO_LIMIT;
    double most_allocations = -1;
    guint64 most_live = NO_LIMIT;
    guint64 most_leaked = NO_LIMIT;
    guint64 most_unreachable = NO_LIMIT;
    const HlOption own[] = {
        {"unused", 0, NULL, "also measure how much of the memory held at the peak is never written",
         HL_OPTION_FLAG, &heap.measures_unused},
        {"sample", 0, "BYTES",
         "record only about one allocation per BYTES, such as 512KiB, and estimate the figures",
         HL_OPTION_BYTES, &sample_period},
        {"native", 0, NULL, "C#: record the calls of malloc instead of the managed heap", HL_OPTION_FLAG,
         &heap.is_only_native},
        {"max-peak", 0, "BYTES", "exit with status 3 if the heap ever holds more than BYTES, such as 10MB",
         HL_OPTION_BYTES, &most_live},
        {"max-allocations", 0, "N", "exit with status 3 if there are more than N allocations",
         HL_OPTION_NUMBER, &most_allocations},
        {"max-leaked", 0, "BYTES", "exit with status 3 if more than BYTES are never freed", HL_OPTION_BYTES,
         &most_leaked},
        {"max-unreachable", 0, "BYTES",
         "exit with status 3 if more than BYTES are never freed and have no pointer to them", HL_OPTION_BYTES,
         &most_unreachable},
    };
    hl_cli_add_options(cli, own);
    hl_recording_options_add(&options, cli);
    hl_profile_view_add_options(&view, cli);
    hl_push_options_add_for_windows(&push, cli);
    if (!hl_cli_parse(cli, G_MAXUINT, error))
        return FALSE;
    g_autoptr(GArray) budgets = hl_array_new(HlBudget);
    add_budget(budgets, "max-peak", HL_HEAP_PEAK, most_live);
    add_budget(budgets, "max-allocations", HL_HEAP_ALLOCATIONS,
               most_allocations < 0 ? NO_LIMIT : (guint64)MIN(most_allocations, (double)G_MAXINT64));
    add_budget(budgets, "max-leaked", HL_HEAP_LEAKED, most_leaked);
    add_budget(budgets, "max-unreachable", HL_HEAP_UNREACHABLE, most_unreachable);
    if (sample_period == 0 || (sample_period != NO_LIMIT && sample_period > LONGEST_PERIOD))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--sample must be between 1 byte and 1TB\n512KiB suits most servers");
    heap.sample_period = sample_period == NO_LIMIT ? 0 : sample_period;
    if ((heap.sample_period || push.url) && (budgets->len > 0 || heap.measures_unused))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--%s needs a recording of every allocation, so it cannot be combined with --%s",
                       budgets->len > 0 ? hl_at(budgets, HlBudget, 0)->option : "unused",
                       heap.sample_period ? "sample" : "push");

    g_autoptr(HlHeapCollector) collector = hl_heap_collector_new(heap);
    if (push.url)
        return hl_cli_record_and_push(cli, &options, &push, &hl_heap_collector, collector, error);
    g_autoptr(HlManagedCollector) managed = hl_managed_collector_new();
    if (!heap.is_only_native && !heap.measures_unused && !heap.sample_period)
        options.on_dotnet = (HlStandIn){&hl_managed_collector, managed};
    view.shows_only_sites = !cli->json;
    if (!hl_cli_record(cli, &options, &hl_heap_collector, collector, &view, error))
        return FALSE;
    g_autoptr(HlSites) sites = hl_sites_new(view.reading);
    hl_text_heap_summary(cli->page, sites, options.output);
    if (cli->json)
        hl_json_report(cli->json, view.reading);
    return show_budgets(cli, budgets, view.profile, error);
}

const HlCommand hl_heap_command = {
    .name = "heap",
    .operands = "[TARGET [ARG...]]",
    .summary = "run a program, and show which lines allocate memory and what to change",
    .examples = "hotloupe heap ./program input.txt        # options go before the program\n"
                "hotloupe heap --unused ./program         # also find capacity that is never used\n"
                "hotloupe heap --duration 60 ./server     # find what keeps growing\n"
                "hotloupe heap --sample 512KiB ./server   # estimate, and hardly slow the program\n"
                "hotloupe heap App.csproj                 # .NET's managed heap, by site and type\n"
                "hotloupe heap --max-peak 10MB --max-unreachable 0 ./program",
    .runs_program = TRUE,
    .run = run,
};
