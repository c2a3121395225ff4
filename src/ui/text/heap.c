/* Draws a heap profile's totals and sites. */
#include "ui/text/heap.h"

#include "base/files.h"
#include "base/units.h"
#include "profile/containers.h"
#include "ui/text/managed.h"
#include "ui/text/parts.h"

#define SUMMARY_SITES 6
#define SUMMARY_SHARE 0.003
#define MIN_SITE_WIDTH 30
#define MIN_TYPE_WIDTH 12

static const char *title_of(const HlSites *sites, HlHeapMetric metric)
{
    if (metric == HL_HEAP_LEAKED && sites->heap->flags & HL_HEAP_WAS_STOPPED)
        return "live at stop";
    if (metric == HL_HEAP_STOPPED)
        return "live at stop";
    return metric == HL_HEAP_PEAK ? "at peak" : hl_heap_metrics[metric].name;
}

static HlFigure figure_of(const HlSite *site, HlHeapMetric metric)
{
    return hl_format_value(site->figures[metric], hl_heap_metrics[metric].unit);
}

static void put_reach(HlPage *page, const HlSites *sites)
{
    const HlSite *total = &sites->total;
    gboolean was_to_be_searched =
        hl_profile_find_metric(sites->reading->profile, hl_heap_metrics[HL_HEAP_UNREACHABLE].name) !=
        HL_NO_ID;
    if (!was_to_be_searched || total->figures[HL_HEAP_LEAKED] == 0 ||
        sites->heap->flags & HL_HEAP_WAS_STOPPED)
        return;
    if (!hl_sites_know(sites, HL_HEAP_UNREACHABLE))
        hl_put(page, HL_PLAIN, " (unknown how much is unreachable)");
    else if (total->figures[HL_HEAP_UNREACHABLE] == 0)
        hl_put(page, HL_PLAIN, " (all still reachable)");
    else
        hl_putf(page, HL_HOT, " (%s unreachable)", figure_of(total, HL_HEAP_UNREACHABLE).text);
}

static void put_totals(HlPage *page, const HlSites *sites)
{
    static const struct {
        HlHeapMetric metric;
        const char *words;
    } others[] = {{HL_HEAP_REALLOCS, "reallocs"},
                  {HL_HEAP_COPIED, "copied"},
                  {HL_HEAP_SHORT_LIVED, "short-lived"},
                  {HL_HEAP_KEPT, "kept by the runtime"},
                  {HL_HEAP_STOPPED, "live at stop in child processes"},
                  {HL_HEAP_MAPPED, "mmap"}};
    const HlSite *total = &sites->total;
    hl_put(page, HL_BOLD, figure_of(total, HL_HEAP_PEAK).text);
    hl_put(page, HL_PLAIN, " at the peak");
    if (hl_sites_know(sites, HL_HEAP_UNUSED))
        hl_putf(page, HL_PLAIN, " (%s never written)", figure_of(total, HL_HEAP_UNUSED).text);
    if (!hl_sites_know(sites, HL_HEAP_ALLOCATIONS)) {
        hl_end_line(page);
        return;
    }
    hl_putf(page, HL_BOLD, ", %s", figure_of(total, HL_HEAP_ALLOCATIONS).text);
    hl_putf(page, HL_PLAIN, " allocation%s of %s in all, ",
            hl_plural(total->figures[HL_HEAP_ALLOCATIONS] == 1), figure_of(total, HL_HEAP_BYTES).text);
    hl_put(page, HL_BOLD, figure_of(total, HL_HEAP_LEAKED).text);
    hl_putf(page, HL_PLAIN, " %s", title_of(sites, HL_HEAP_LEAKED));
    put_reach(page, sites);
    hl_end_line(page);
    guint64 period = hl_heap_sample_period(sites->reading->profile);
    if (period) {
        hl_putf(page, HL_PLAIN, "These figures are estimates, from one allocation in about every %s.",
                hl_format_bytes((double)period).text);
        hl_end_line(page);
    }
    for (guint i = 0; i < G_N_ELEMENTS(others); i++)
        if (total->figures[others[i].metric] != 0)
            hl_putf(page, HL_DIM, "%s%s: %s", page->column ? ", " : "", others[i].words,
                    figure_of(total, others[i].metric).text);
    if (page->column)
        hl_end_line(page);
}

static void put_sites(HlPage *page, const HlSites *sites, guint limit)
{
    guint widths[HL_HEAP_METRICS] = {0};
    hl_end_line(page);
    for (guint i = 0; i < HL_HEAP_METRICS; i++) {
        gboolean is_main = (i <= HL_HEAP_LEAKED || i == HL_HEAP_REALLOCS || i == HL_HEAP_UNREACHABLE ||
                            i >= HL_HEAP_STOPPED) &&
                           hl_sites_know(sites, i);
        if (strcmp(sites->reading->metric->name, hl_heap_metrics[i].name) == 0 ||
            (is_main && sites->total.figures[i] != 0)) {
            widths[i] = 2 + MAX(MAX(hl_text_width(title_of(sites, i)),
                                    hl_text_width(figure_of(&sites->total, i).text)),
                                (guint)strlen("1.00 MB"));
            hl_put_right(page, HL_DIM, title_of(sites, i), widths[i]);
        }
    }
    hl_put(page, HL_DIM, "  site");
    hl_end_line(page);
    for (guint row = 0; row < MIN(limit, sites->sites->len); row++) {
        const HlSite *site = hl_at(sites->sites, HlSite, row);
        for (guint i = 0; i < HL_HEAP_METRICS; i++)
            if (widths[i])
                hl_put_right(page, HL_PLAIN, site->figures[i] != 0 ? figure_of(site, i).text : "", widths[i]);
        g_autofree char *text = hl_site_text(sites->reading, &site->place);
        hl_pad_to(page, page->column + 2);
        hl_put_head(page, hl_profile_is_own(sites->reading->profile, site->place.function) ? HL_BOLD : HL_DIM,
                    text, MAX(page->width, page->column + MIN_SITE_WIDTH) - page->column);
        g_autofree char *type =
            page->column + MIN_TYPE_WIDTH < page->width ? hl_site_type(sites, site) : NULL;
        if (type) {
            hl_put(page, HL_DIM, ", of ");
            hl_put_head(page, HL_DIM, type, page->width - page->column);
        }
        hl_end_line(page);
    }
    if (sites->sites->len > limit) {
        guint rest = sites->sites->len - limit;
        hl_putf(page, HL_DIM, "  and %s more site%s", hl_format_count(rest).text, hl_plural(rest));
        hl_end_line(page);
    }
}

void hl_text_heap(HlPage *page, const HlSites *sites, guint limit)
{
    const HlReading *reading = sites->reading;
    gboolean is_managed = hl_heap_is_managed(sites->heap);
    gboolean was_seen = sites->sites->len > 0 || !(sites->heap->flags & HL_HEAP_IS_BLIND);
    if (was_seen && is_managed)
        hl_text_managed_totals(page, sites);
    else if (was_seen)
        put_totals(page, sites);
    hl_text_timeline(page, sites);
    if (sites->sites->len > 0)
        put_sites(page, sites, limit);
    if (sites->sites->len > 0 && is_managed)
        hl_text_types(page, sites, limit);
    hl_text_findings(page, reading, sites);
}

/* The summary ends with the last of its sites that leaks, or has a part worth a look. */
static guint count_notable(const HlSites *sites)
{
    guint count = 1;
    for (guint i = 0; i < MIN(SUMMARY_SITES, sites->sites->len); i++) {
        const double *figures = hl_at(sites->sites, HlSite, i)->figures;
        for (guint metric = 0; metric <= HL_HEAP_LEAKED; metric++)
            if (figures[metric] > SUMMARY_SHARE * sites->total.figures[metric])
                count = i + 1;
        if (figures[HL_HEAP_UNREACHABLE] > 0)
            count = i + 1;
    }
    return count;
}

void hl_text_heap_summary(HlPage *page, const HlSites *sites, const char *file)
{
    const HlReading *reading = sites->reading;
    const HlRun *run = &reading->profile->run;
    hl_put_head(page, HL_BOLD, run->command ? run->command : "several programs", page->width / 2);
    hl_putf(page, HL_PLAIN, ": the heap in a run of %s%s", hl_format_time((double)run->duration).text,
            reading->total != reading->unfiltered_total ? ", selected stacks only" : "");
    hl_put_gaps(page, reading->profile);
    hl_end_line(page);
    hl_text_heap(page, sites, count_notable(sites));
    if (sites->sites->len == 0)
        return;
    g_autofree char *word = file ? hl_shell_word(file) : NULL;
    hl_end_line(page);
    hl_put(page, HL_PLAIN, "Next: ");
    gboolean has_peak = hl_sites_know(sites, HL_HEAP_PEAK);
    hl_putf(page, HL_COMMAND, "hotloupe report%s%s --tree%s", file ? " " : "", file ? word : "",
            has_peak ? " --metric peak" : "");
    hl_put(page, HL_DIM, has_peak ? "  # who holds the memory" : "  # who allocates");
    hl_end_line(page);
}

void hl_text_budget(HlPage *page, const HlBudget *budget)
{
    if (!budget->is_exceeded)
        return;
    const HlMetric *metric = budget->metric;
    hl_putf(page, HL_HOT, "Over budget: %s %s, which is %s more than --%s %s", metric->name,
            hl_metric_figure(metric, budget->value).text,
            hl_metric_figure(metric, budget->value - budget->limit).text, budget->option,
            hl_metric_figure(metric, budget->limit).text);
    hl_end_line(page);
}
