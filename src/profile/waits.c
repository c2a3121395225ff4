/* Sums intervals by thread, and waits by line, reason and idleness. */
#include "profile/waits.h"

#include "profile/holders.h"
#include "profile/wait_names.h"

/* The time that one object or one holding has in one row. */
typedef struct {
    guint32 row;
    const char *object;
    HlHolding holding; /* its `value` is the sum, for an object too */
    double largest;    /* of the parts of that sum */
} Part;

typedef struct {
    HlWaits *waits;
    HlHolders *holders;
    HlSiteIds sites;
    HlIdMap rows;
    HlIdMap row_threads;
    HlIdMap object_names;
    HlIdMap object_ids;
    HlIdMap holding_ids;
    GArray *objects;  /* Part */
    GArray *holdings; /* Part */
    GArray *scratch;  /* HlHolding */
} Summing;

HlReading *hl_reading_of_lifetimes(const HlReading *reading, HlFrameMode frames)
{
    HlQuery query = reading->query;
    query.frames = frames;
    query.has_idle = TRUE;
    if (hl_profile_has_waits(reading->profile))
        query.metric = hl_wall_metric.name;
    return hl_reading_new(reading->profile, &query, NULL);
}

HlSitePlace hl_wait_site(const HlReading *reading, guint32 stack)
{
    guint32 path = reading->path_of_stack[stack];
    for (guint32 at = path; at != HL_NO_ID; at = hl_reading_path(reading, at)->parent) {
        const HlPathNode *node = hl_reading_path(reading, at);
        if (!hl_profile_is_own(reading->profile, node->function))
            continue;
        path = at;
        if (node->file || !hl_name_says_wait(hl_reading_name(reading, node->function)))
            break;
    }
    HlSitePlace place = hl_site_of_path(reading, path);
    place.via = HL_NO_ID;
    return place;
}

static void add_time(HlTimeShares *shares, HlActivity activity, double time)
{
    if (activity.is_idle)
        shares->idle += time;
    else if (!activity.is_waiting)
        shares->running += time;
    else if (activity.reason == HL_WAIT_SCHEDULER)
        shares->ready += time;
    else
        shares->blocked += time;
}

/* A number for a line together with what was done there. */
static guint32 key_of(Summing *summing, const HlSitePlace *place, HlActivity activity)
{
    guint32 site = hl_site_id(&summing->sites, place);
    guint32 what = activity.is_waiting ? activity.reason : HL_SHADE_RUNNING;
    return (site * HL_SHADES + what) * 2 + activity.is_idle;
}

static Part *find_part(GArray *parts, HlIdMap *ids, guint32 row, guint32 key)
{
    guint32 id = hl_id_map_intern(ids, hl_id_pair(row, key), parts->len);
    if (id == parts->len)
        hl_push(parts, Part, row);
    return hl_at(parts, Part, id);
}

static void add_object(Summing *summing, guint32 row, const char *object, double time)
{
    HlIdMap *names = &summing->object_names;
    guint32 key = hl_id_map_intern(names, GPOINTER_TO_SIZE(object), (guint32)names->count);
    Part *part = find_part(summing->objects, &summing->object_ids, row, key);
    part->object = object;
    part->holding.value += time;
}

/* A holder that is not blocked moves from line to line, so it counts by its function. */
static guint32 key_of_holding(Summing *summing, const HlHolding *holding)
{
    if (holding->stack == HL_NO_ID)
        return 2 * holding->thread + 1;
    HlSitePlace place = holding->place;
    HlActivity activity = holding->activity;
    if (!activity.is_waiting || activity.reason == HL_WAIT_SCHEDULER) {
        place = (HlSitePlace){place.function, .via = HL_NO_ID};
        activity = (HlActivity){0};
    }
    return 2 * key_of(summing, &place, activity);
}

static void add_holding(Summing *summing, guint32 row, HlHolding holding)
{
    guint32 key = key_of_holding(summing, &holding);
    Part *part = find_part(summing->holdings, &summing->holding_ids, row, key);
    double sum = part->holding.value + holding.value;
    if (holding.value > part->largest) {
        part->largest = holding.value;
        part->holding = holding;
    }
    part->holding.value = sum;
}

static void add_wait(Summing *summing, guint index, double time)
{
    const HlReading *reading = summing->waits->reading;
    const HlProfile *profile = reading->profile;
    const HlSample *sample = hl_at(profile->samples, HlSample, index);
    HlActivity activity = hl_profile_activity(profile, index);
    HlSitePlace place = hl_wait_site(reading, sample->stack);

    GArray *rows = summing->waits->rows;
    guint32 id = hl_id_map_intern(&summing->rows, key_of(summing, &place, activity), rows->len);
    if (id == rows->len)
        hl_push(rows, HlWaitRow, place, activity);
    HlWaitRow *row = hl_at(rows, HlWaitRow, id);
    row->value += time;
    if (hl_id_map_intern(&summing->row_threads, hl_id_pair(id, sample->thread), index) == index)
        row->threads++;

    const char *object = hl_profile_wait(profile, hl_profile_interval(profile, index).wait)->object;
    if (object)
        add_object(summing, id, object, time);
    hl_holders_explain(summing->holders, index, time, summing->scratch);
    for (guint i = 0; i < summing->scratch->len; i++)
        add_holding(summing, id, *hl_at(summing->scratch, HlHolding, i));
}

static int smallest_part_first(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const Part *)a)->holding.value, ((const Part *)b)->holding.value);
}

/* Each row is left with its largest parts, as they come last. */
static void give_parts_to_rows(Summing *summing)
{
    g_array_sort(summing->objects, smallest_part_first);
    g_array_sort(summing->holdings, smallest_part_first);
    for (guint i = 0; i < summing->objects->len; i++) {
        const Part *part = hl_at(summing->objects, Part, i);
        HlWaitRow *row = hl_at(summing->waits->rows, HlWaitRow, part->row);
        row->object = part->object;
        row->objects++;
    }
    for (guint i = 0; i < summing->holdings->len; i++) {
        const Part *part = hl_at(summing->holdings, Part, i);
        HlWaitRow *row = hl_at(summing->waits->rows, HlWaitRow, part->row);
        /* A thread that wakes at the right moment only now and then does so by chance. */
        if (!part->holding.is_inferred || part->holding.value >= row->value / 2)
            row->holding = part->holding;
    }
}

static int longest_first(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const HlWaitRow *)b)->value, ((const HlWaitRow *)a)->value);
}

static void sum_rows(HlWaits *waits)
{
    const HlProfile *profile = waits->reading->profile;
    g_autoptr(HlHolders) holders = hl_holders_new(waits->reading);
    g_autoptr(GArray) objects = hl_array_new(Part);
    g_autoptr(GArray) holdings = hl_array_new(Part);
    g_autoptr(GArray) scratch = hl_array_new(HlHolding);
    Summing summing = {waits, holders, .objects = objects, .holdings = holdings, .scratch = scratch};
    for (guint i = 0; i < profile->samples->len; i++) {
        double time = hl_reading_sample_value(waits->reading, i);
        if (time > 0 && hl_profile_activity(profile, i).is_waiting)
            add_wait(&summing, i, time);
    }
    give_parts_to_rows(&summing);
    g_array_sort(waits->rows, longest_first);
    hl_site_ids_clear(&summing.sites);
    hl_id_map_clear(&summing.rows);
    hl_id_map_clear(&summing.row_threads);
    hl_id_map_clear(&summing.object_names);
    hl_id_map_clear(&summing.object_ids);
    hl_id_map_clear(&summing.holding_ids);
}

static void sum_threads(HlWaits *waits)
{
    const HlProfile *profile = waits->reading->profile;
    g_autofree HlTimeShares *times = g_new0(HlTimeShares, profile->threads->len);
    for (guint i = 0; i < profile->samples->len; i++) {
        guint32 thread = hl_at(profile->samples, HlSample, i)->thread;
        double time = hl_reading_sample_value(waits->reading, i);
        add_time(&waits->time, hl_profile_activity(profile, i), time);
        if (thread != HL_NO_ID)
            add_time(&times[thread], hl_profile_activity(profile, i), time);
    }
    for (guint32 thread = 0; thread < profile->threads->len; thread++)
        if (hl_time_shares_sum(&times[thread]) > 0)
            hl_push(waits->threads, HlThreadTime, thread, times[thread]);
}

HlWaits *hl_waits_new(const HlReading *reading)
{
    if (!hl_profile_has_waits(reading->profile))
        return NULL;
    HlWaits *waits = g_new(HlWaits, 1);
    *waits = (HlWaits){hl_reading_of_lifetimes(reading, HL_FRAMES_ALL), .threads = hl_array_new(HlThreadTime),
                       .rows = hl_array_new(HlWaitRow)};
    sum_threads(waits);
    sum_rows(waits);
    return waits;
}

void hl_waits_free(HlWaits *waits)
{
    hl_reading_free(waits->reading);
    g_array_unref(waits->threads);
    g_array_unref(waits->rows);
    g_free(waits);
}
