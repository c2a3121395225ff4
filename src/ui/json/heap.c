/* The keys "findings" and "heap". */
#include "ui/json/heap.h"

#include "profile/containers.h"
#include "ui/json/managed.h"

#define SITES_ON_TIMELINE 8

static void add_place(json_object *item, const HlReading *reading, const HlSitePlace *place)
{
    hl_json_text(item, "function", hl_reading_name(reading, place->function));
    hl_json_place(item, place->file, place->line);
    hl_json_text(item, "via", place->via == HL_NO_ID ? NULL : hl_reading_name(reading, place->via));
}

static void add_classes(json_object *object, const char *key, const guint64 *counts, const guint64 *limits)
{
    json_object *list = hl_json_list(object, key);
    for (guint i = 0; i < HL_HEAP_CLASSES; i++) {
        if (counts[i] == 0)
            continue;
        json_object *item = hl_json_item(list);
        hl_json_set(item, "up_to", i + 1 < HL_HEAP_CLASSES ? hl_json_new_number((double)limits[i]) : NULL);
        hl_json_number(item, "count", (double)counts[i]);
    }
}

static void add_figures(json_object *object, const HlSites *sites, const HlSite *site)
{
    static const char *const keys[HL_HEAP_METRICS] = {[HL_HEAP_SHORT_LIVED] = "short_lived",
                                                      [HL_HEAP_INDIRECT] = "unreachable_indirectly",
                                                      [HL_HEAP_STOPPED] = "live_at_stop"};
    for (guint i = 0; i < HL_HEAP_METRICS; i++)
        hl_json_set(object, keys[i] ? keys[i] : hl_heap_metrics[i].name,
                    hl_sites_know(sites, i) ? hl_json_new_number(site->figures[i]) : NULL);
    hl_json_number(object, "largest", (double)site->shape.largest);
    hl_json_number(object, "growths", (double)site->shape.growths);
    add_classes(object, "sizes", site->shape.sizes, hl_heap_size_limits);
    add_classes(object, "lifetimes", site->shape.lifetimes, hl_heap_lifetime_limits);
}

static void add_point(json_object *list, guint64 time, double bytes)
{
    json_object *point = json_object_new_array_ext(2);
    json_object_array_add(point, hl_json_new_number((double)time));
    json_object_array_add(point, hl_json_new_number(bytes));
    json_object_array_add(list, point);
}

/* The sites' timelines all have the same times, so that they can be stacked. */
static gboolean any_rises_within(const GPtrArray *sites, guint interval)
{
    for (guint i = 0; i < sites->len; i++) {
        const HlSite *site = sites->pdata[i];
        if (site->most[interval] > MAX(site->live[interval], interval ? site->live[interval - 1] : 0))
            return TRUE;
    }
    return FALSE;
}

static void add_timelines(json_object *heap, const HlSites *sites)
{
    GArray *timeline = sites->heap->timeline;
    json_object *live = hl_json_list(heap, "timeline");
    json_object *resident = hl_json_list(heap, "rss");
    for (guint i = 0; i < timeline->len; i++) {
        const HlHeapInterval *interval = hl_at(timeline, HlHeapInterval, i);
        if (interval->most > interval->live)
            add_point(live, interval->time_of_most, (double)interval->most);
        add_point(live, interval->end, (double)interval->live);
        if (interval->resident)
            add_point(resident, interval->end, (double)interval->resident);
    }
    json_object *list = hl_json_list(heap, "site_timelines");
    g_autoptr(GPtrArray) top = hl_sites_on_timeline(sites, SITES_ON_TIMELINE);
    for (guint i = 0; i < top->len; i++) {
        const HlSite *site = top->pdata[i];
        json_object *item = hl_json_item(list);
        add_place(item, sites->reading, &site->place);
        json_object *points = hl_json_list(item, "timeline");
        for (guint j = 0; j < timeline->len; j++) {
            const HlHeapInterval *interval = hl_at(timeline, HlHeapInterval, j);
            if (any_rises_within(top, j))
                add_point(points, interval->time_of_most, (double)site->most[j]);
            add_point(points, interval->end, (double)site->live[j]);
        }
    }
}

static json_object *new_heap(const HlSites *sites)
{
    json_object *heap = json_object_new_object();
    hl_json_flag(heap, "watched", !(sites->heap->flags & HL_HEAP_IS_BLIND));
    hl_json_flag(heap, "stopped", (sites->heap->flags & HL_HEAP_WAS_STOPPED) != 0);
    guint64 period = hl_heap_sample_period(sites->reading->profile);
    hl_json_flag(heap, "sampled", period > 0);
    hl_json_set(heap, "sample_bytes", period ? hl_json_new_number((double)period) : NULL);
    add_figures(heap, sites, &sites->total);
    add_timelines(heap, sites);
    hl_json_managed_heap(heap, sites);
    json_object *list = hl_json_list(heap, "sites");
    for (guint i = 0; i < sites->sites->len; i++) {
        const HlSite *site = hl_at(sites->sites, HlSite, i);
        json_object *item = hl_json_item(list);
        add_place(item, sites->reading, &site->place);
        g_autofree char *type = hl_site_type(sites, site);
        hl_json_text(item, "type", type);
        add_figures(item, sites, site);
        hl_json_flag(item, "kept_growing", site->kept_growing);
    }
    return heap;
}

void hl_json_findings_and_heap(json_object *result, const HlReading *reading)
{
    g_autoptr(HlSites) sites = hl_sites_new(reading);
    g_autoptr(GArray) findings = hl_findings(reading, sites);
    json_object *list = hl_json_list(result, "findings");
    for (guint i = 0; i < findings->len; i++) {
        const HlFinding *finding = hl_at(findings, HlFinding, i);
        json_object *item = hl_json_item(list);
        hl_json_text(item, "kind", finding->kind);
        add_place(item, reading, &finding->place);
        hl_json_text(item, "text", finding->text);
    }
    if (sites)
        hl_json_set(result, "heap", new_heap(sites));
}

void hl_json_budgets(json_object *result, GArray *budgets)
{
    json_object *list = hl_json_list(result, "budgets");
    for (guint i = 0; i < budgets->len; i++) {
        const HlBudget *budget = hl_at(budgets, HlBudget, i);
        json_object *item = hl_json_item(list);
        hl_json_text(item, "metric", budget->metric->name);
        hl_json_number(item, "limit", budget->limit);
        hl_json_number(item, "value", budget->value);
        hl_json_flag(item, "exceeded", budget->is_exceeded);
    }
}
