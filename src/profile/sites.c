/* Sums a heap profile's stacks into sites. */
#include "profile/sites.h"

#include "profile/managed.h"

HlReading *hl_reading_in_full(const HlReading *reading, const char *metric)
{
    HlQuery query = reading->query;
    query.frames = HL_FRAMES_ALL;
    query.metric = metric;
    query.begins_at_site = FALSE;
    return hl_reading_new(reading->profile, &query, NULL);
}

typedef gboolean IsSiteFunc(const HlProfile *profile, guint32 function);

static gboolean find_innermost(const HlReading *reading, guint32 path, IsSiteFunc *is_site,
                               HlSitePlace *place)
{
    guint32 via = HL_NO_ID;
    for (guint32 at = path; at != HL_NO_ID; at = hl_reading_path(reading, at)->parent) {
        const HlPathNode *node = hl_reading_path(reading, at);
        if (is_site(reading->profile, node->function)) {
            *place = (HlSitePlace){node->function, node->file, node->line, via};
            return TRUE;
        }
        if (!hl_allocated_type_of(reading->profile, node->function).name)
            via = node->function;
    }
    return FALSE;
}

HlSitePlace hl_site_of_path(const HlReading *reading, guint32 path)
{
    HlSitePlace place;
    if (find_innermost(reading, path, hl_profile_is_own, &place) ||
        find_innermost(reading, path, hl_profile_is_dependency, &place))
        return place;
    const HlPathNode *leaf = hl_reading_path(reading, path);
    if (hl_allocated_type_of(reading->profile, leaf->function).name && leaf->parent != HL_NO_ID)
        leaf = hl_reading_path(reading, leaf->parent);
    return (HlSitePlace){leaf->function, leaf->file, leaf->line, HL_NO_ID};
}

guint32 hl_site_id(HlSiteIds *ids, const HlSitePlace *place)
{
    guint32 file = hl_id_map_intern(&ids->files, GPOINTER_TO_SIZE(place->file), (guint32)ids->files.count);
    guint32 home =
        hl_id_map_intern(&ids->homes, hl_id_pair(place->function, file), (guint32)ids->homes.count);
    return hl_id_map_intern(&ids->lines, hl_id_pair(home, place->line), (guint32)ids->lines.count);
}

void hl_site_ids_clear(HlSiteIds *ids)
{
    hl_id_map_clear(&ids->files);
    hl_id_map_clear(&ids->homes);
    hl_id_map_clear(&ids->lines);
}

/* NULL if there is no such metric. */
static HlReading *read_from_sites(const HlReading *reading, HlHeapMetric metric)
{
    HlQuery query = reading->query;
    query.frames = HL_FRAMES_ALL;
    query.metric = hl_heap_metrics[metric].name;
    query.begins_at_site = TRUE;
    return hl_reading_new(reading->profile, &query, NULL);
}

/* Gives each stack's site plus one, or 0. A site that makes several calls is shown with its most frequent. */
static guint32 *place_stacks(HlSites *sites)
{
    /* Sampling estimates the bytes of a managed heap much better than its objects. */
    HlHeapMetric weight = hl_heap_is_managed(sites->heap) ? HL_HEAP_BYTES : HL_HEAP_ALLOCATIONS;
    const HlHeapMetric events[] = {weight, HL_HEAP_MAPPED, HL_HEAP_PEAK};
    guint32 *site_of_stack = g_new0(guint32, sites->reading->profile->stacks->len);
    g_auto(HlSiteIds) ids = {0};
    g_autoptr(GArray) most = hl_array_new(double);
    for (guint i = 0; i < G_N_ELEMENTS(events); i++) {
        /* Massif's files have only the peak. */
        if (events[i] == HL_HEAP_PEAK && hl_sites_know(sites, HL_HEAP_ALLOCATIONS))
            continue;
        g_autoptr(HlReading) reading = read_from_sites(sites->reading, events[i]);
        for (guint j = 0; reading && j < reading->leaves->len; j++) {
            const HlLeaf *leaf = hl_at(reading->leaves, HlLeaf, j);
            HlSitePlace place = hl_site_of_path(reading, leaf->path);
            guint32 id = hl_site_id(&ids, &place);
            if (id == sites->sites->len)
                g_array_set_size(most, hl_push(sites->sites, HlSite, place, leaf->stack)->len);
            if (events[i] == weight && leaf->value > *hl_at(most, double, id)) {
                *hl_at(most, double, id) = leaf->value;
                hl_at(sites->sites, HlSite, id)->place = place;
                hl_at(sites->sites, HlSite, id)->main_stack = leaf->stack;
            }
            site_of_stack[leaf->stack] = id + 1;
        }
    }
    return site_of_stack;
}

static HlSite *site_at(const HlSites *sites, guint32 id_plus_one)
{
    return id_plus_one ? hl_at(sites->sites, HlSite, id_plus_one - 1) : NULL;
}

static void add_figures(HlSites *sites, const guint32 *site_of_stack)
{
    const HlProfile *profile = sites->reading->profile;
    for (guint metric = 0; metric < HL_HEAP_METRICS; metric++) {
        guint32 id = hl_profile_find_metric(profile, hl_heap_metrics[metric].name);
        for (guint i = 0; id != HL_NO_ID && i < profile->samples->len; i++) {
            HlSite *site = site_at(sites, site_of_stack[hl_at(profile->samples, HlSample, i)->stack]);
            double value = hl_profile_values(profile, id)[i];
            if (site) {
                site->figures[metric] += value;
                sites->total.figures[metric] += value;
            }
        }
    }
    for (guint i = 0; i < sites->heap->stacks->len; i++) {
        const HlHeapStack *entry = hl_at(sites->heap->stacks, HlHeapStack, i);
        HlSite *site = site_at(sites, site_of_stack[entry->stack]);
        if (site) {
            hl_heap_shape_add(&site->shape, hl_heap_shape_of(sites->heap, entry));
            hl_heap_shape_add(&sites->total.shape, hl_heap_shape_of(sites->heap, entry));
        }
    }
}

static gboolean kept_growing(const gint64 *live, guint length)
{
    for (guint quarter = 1; quarter < 4; quarter++)
        if (live[(length - 1) * (quarter + 1) / 4] <= live[(length - 1) * quarter / 4])
            return FALSE;
    return TRUE;
}

/* Sums of a damaged file may overflow, which does no harm. */
static gint64 plus(gint64 a, gint64 b)
{
    return (gint64)((guint64)a + (guint64)b);
}

/* What a site holds while one interval is added. */
typedef struct {
    gint64 live;
    gint64 at_most;   /* when the whole heap was at its most */
    gint64 unchanged; /* in the stacks that have no change */
    gint64 highest;   /* the most of any one of the other stacks */
} Holding;

/* Each candidate for the site's most is what it really held at some moment, or less. The greatest is the true
 * most if only one of its stacks changed, or if the whole heap was at its most then too. */
static void add_interval(HlSites *sites, guint index, const guint32 *site_of_stack, gint64 *live_of_stack,
                         Holding *holdings)
{
    GArray *timeline = sites->heap->timeline;
    GArray *changes = hl_at(timeline, HlHeapInterval, index)->changes;
    for (guint i = 0; i < sites->sites->len; i++)
        holdings[i] = (Holding){holdings[i].live, holdings[i].live, holdings[i].live};
    for (guint i = 0; i < changes->len; i++) {
        const HlHeapChange *change = hl_at(changes, HlHeapChange, i);
        HlSite *site = site_at(sites, site_of_stack[change->stack]);
        if (!site)
            continue;
        if (!site->live) {
            site->live = g_new0(gint64, timeline->len);
            site->most = g_new0(gint64, timeline->len);
        }
        Holding *holding = &holdings[site_of_stack[change->stack] - 1];
        gint64 before = live_of_stack[change->stack];
        live_of_stack[change->stack] = plus(before, change->bytes);
        *holding = (Holding){plus(holding->live, change->bytes), plus(holding->at_most, change->at_most),
                             (gint64)((guint64)holding->unchanged - (guint64)before),
                             MAX(holding->highest, plus(before, change->rise))};
    }
    for (guint i = 0; i < sites->sites->len; i++) {
        HlSite *site = hl_at(sites->sites, HlSite, i);
        const Holding *holding = &holdings[i];
        if (!site->live)
            continue;
        site->live[index] = holding->live;
        site->most[index] =
            MAX(MAX(holding->live, holding->at_most), plus(holding->unchanged, holding->highest));
    }
}

static void add_timelines(HlSites *sites, const guint32 *site_of_stack)
{
    GArray *timeline = sites->heap->timeline;
    g_autofree gint64 *live_of_stack = g_new0(gint64, sites->reading->profile->stacks->len);
    g_autofree Holding *holdings = g_new0(Holding, sites->sites->len);
    for (guint i = 0; i < timeline->len && holdings; i++) {
        if (hl_at(timeline, HlHeapInterval, i)->starts_run)
            memset(holdings, 0, sites->sites->len * sizeof *holdings);
        add_interval(sites, i, site_of_stack, live_of_stack, holdings);
    }
    for (guint i = 0; i < sites->sites->len; i++) {
        HlSite *site = hl_at(sites->sites, HlSite, i);
        site->kept_growing = site->live && kept_growing(site->live, timeline->len);
    }
}

static int compare_sites(gconstpointer a, gconstpointer b, gpointer metric)
{
    const double *left = ((const HlSite *)a)->figures;
    const double *right = ((const HlSite *)b)->figures;
    int order = HL_COMPARE(right[GPOINTER_TO_UINT(metric)], left[GPOINTER_TO_UINT(metric)]);
    return order ? order : HL_COMPARE(right[HL_HEAP_BYTES], left[HL_HEAP_BYTES]);
}

static void clear_site(gpointer site)
{
    g_free(((HlSite *)site)->live);
    g_free(((HlSite *)site)->most);
}

HlSites *hl_sites_new(const HlReading *reading)
{
    const HlHeap *heap = reading->profile->heap;
    if (!heap)
        return NULL;
    HlSites *sites = g_new(HlSites, 1);
    *sites = (HlSites){reading, heap, .sites = hl_array_new(HlSite)};
    g_array_set_clear_func(sites->sites, clear_site);
    g_autofree guint32 *site_of_stack = place_stacks(sites);
    add_figures(sites, site_of_stack);
    add_timelines(sites, site_of_stack);
    guint metric = HL_HEAP_METRICS - 1;
    while (metric > 0 && strcmp(hl_heap_metrics[metric].name, reading->metric->name) != 0)
        metric--;
    g_array_sort_with_data(sites->sites, compare_sites, GUINT_TO_POINTER(metric));
    return sites;
}

void hl_sites_free(HlSites *sites)
{
    g_array_unref(sites->sites);
    g_free(sites);
}

gint64 hl_site_most_live(const HlSites *sites, const HlSite *site)
{
    gint64 most = 0;
    for (guint i = 0; site->most && i < sites->heap->timeline->len; i++)
        most = MAX(most, site->most[i]);
    return most;
}

static int compare_most_live(gconstpointer a, gconstpointer b, gpointer sites)
{
    gint64 left = hl_site_most_live(sites, *(const HlSite *const *)a);
    gint64 right = hl_site_most_live(sites, *(const HlSite *const *)b);
    return HL_COMPARE(right, left);
}

GPtrArray *hl_sites_on_timeline(const HlSites *sites, guint limit)
{
    GPtrArray *top = g_ptr_array_new();
    for (guint i = 0; i < sites->sites->len; i++)
        if (hl_at(sites->sites, HlSite, i)->live)
            g_ptr_array_add(top, hl_at(sites->sites, HlSite, i));
    g_ptr_array_sort_with_data(top, compare_most_live, (gpointer)sites);
    g_ptr_array_set_size(top, (gint)MIN(limit, top->len));
    return top;
}

gboolean hl_sites_know(const HlSites *sites, HlHeapMetric metric)
{
    return hl_heap_knows(sites->reading->profile, metric);
}
