/* Sorts threads into lanes, and shares each interval out among the steps that it spans. */
#include "profile/lanes.h"

#include "profile/waits.h"

/* Less of a cell than this does not outshine idle. */
#define LEAST_VISIBLE_SHARE 0.05

#define STEPS_FOR_IDLE_SHARE 1000

static void clear_lane(gpointer data)
{
    HlThreadLane *lane = data;
    g_free(lane->name);
    g_free(lane->cells);
    g_array_unref(lane->threads);
}

/* All but its idle time. */
static double busy_time(const HlThreadLane *lane)
{
    double sum = 0;
    for (guint shade = 0; shade < HL_SHADES; shade++)
        sum += shade == HL_SHADE_IDLE ? 0 : lane->totals[shade];
    return sum;
}

/* Makes the lanes with their threads and totals, but without cells. */
static void make_lanes(HlLanes *lanes, HlGrouping grouping)
{
    const HlProfile *profile = lanes->reading->profile;
    g_auto(HlIdMap) names = {0};
    g_auto(HlIdMap) groups = {0};
    g_autofree guint32 *lane_numbers = g_new0(guint32, profile->threads->len); /* from 1 */
    for (guint i = 0; i < profile->samples->len; i++) {
        const HlSample *sample = hl_at(profile->samples, HlSample, i);
        double value = hl_reading_sample_value(lanes->reading, i);
        if (value == 0 || sample->thread == HL_NO_ID)
            continue;
        if (!lane_numbers[sample->thread]) {
            guint32 id;
            const char *name = hl_group_of_thread(profile, sample->thread, grouping, &id);
            guint32 name_id = hl_id_map_intern(&names, GPOINTER_TO_SIZE(name), (guint32)names.count);
            guint32 index = hl_id_map_intern(&groups, hl_id_pair(name_id, id), lanes->lanes->len);
            if (index == lanes->lanes->len)
                hl_push(lanes->lanes, HlThreadLane, g_strdup(name ? name : "[unknown]"), id,
                        hl_at(profile->threads, HlThread, sample->thread)->pid, hl_array_new(guint32),
                        G_MAXUINT32);
            g_array_append_vals(hl_at(lanes->lanes, HlThreadLane, index)->threads, &sample->thread, 1);
            lane_numbers[sample->thread] = index + 1;
        }
        HlThreadLane *lane = hl_at(lanes->lanes, HlThreadLane, lane_numbers[sample->thread] - 1);
        lane->tid = MIN(lane->tid, hl_at(profile->threads, HlThread, sample->thread)->tid);
        lane->totals[hl_activity_shade(hl_profile_activity(profile, i))] += value;
    }
}

static int busiest_first(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(busy_time(b), busy_time(a));
}

static void merge_least_busy(GArray *lanes, guint limit)
{
    if (lanes->len <= limit)
        return;
    g_array_sort(lanes, busiest_first);
    HlThreadLane *rest = hl_at(lanes, HlThreadLane, limit - 1);
    for (guint i = limit; i < lanes->len; i++) {
        const HlThreadLane *lane = hl_at(lanes, HlThreadLane, i);
        g_array_append_vals(rest->threads, lane->threads->data, lane->threads->len);
        for (guint shade = 0; shade < HL_SHADES; shade++)
            rest->totals[shade] += lane->totals[shade];
    }
    g_free(rest->name);
    rest->name = g_strdup("[all others]");
    rest->id = 0;
    rest->is_rest = TRUE;
    g_array_set_size(lanes, limit);
}

/* `data` holds the rank of each process, by its id. */
static int by_process_and_thread(gconstpointer a, gconstpointer b, gpointer data)
{
    const HlThreadLane *left = a;
    const HlThreadLane *right = b;
    if (left->is_rest != right->is_rest)
        return HL_COMPARE(left->is_rest, right->is_rest);
    if (left->pid != right->pid)
        return HL_COMPARE(hl_id_map_get(data, left->pid), hl_id_map_get(data, right->pid));
    return HL_COMPARE(left->tid, right->tid);
}

/* A profile lists its threads in the order in which they were first seen. Neither process ids, which wrap
 * around, nor the times of first samples, which a parent may get after its child, give that order. */
static void put_in_order(GArray *lanes, const HlProfile *profile)
{
    g_auto(HlIdMap) ranks = {0};
    for (guint i = 0; i < profile->threads->len; i++)
        hl_id_map_intern(&ranks, hl_at(profile->threads, HlThread, i)->pid, i);
    g_array_sort_with_data(lanes, by_process_and_thread, &ranks);
}

static guint64 step_length(const HlLanes *lanes)
{
    return MIN((lanes->time.end - lanes->time.start) / lanes->steps, G_MAXUINT64 / lanes->steps - 1) + 1;
}

HlRange hl_lanes_step_time(const HlLanes *lanes, guint step)
{
    guint64 start = lanes->time.start + step * step_length(lanes);
    return (HlRange){start, start + step_length(lanes)};
}

static guint step_at(const HlLanes *lanes, guint64 time)
{
    return (guint)MIN((time - MIN(time, lanes->time.start)) / step_length(lanes), lanes->steps - 1);
}

static void fill_cells(HlLanes *lanes)
{
    const HlProfile *profile = lanes->reading->profile;
    g_autofree HlLaneCell **cells_of_thread = g_new0(HlLaneCell *, profile->threads->len);
    for (guint i = 0; i < lanes->lanes->len; i++) {
        HlThreadLane *lane = hl_at(lanes->lanes, HlThreadLane, i);
        lane->cells = g_new0(HlLaneCell, lanes->steps);
        for (guint j = 0; j < lane->threads->len; j++)
            cells_of_thread[*hl_at(lane->threads, guint32, j)] = lane->cells;
    }
    double largest = 0;
    for (guint i = 0; i < profile->samples->len; i++) {
        const HlSample *sample = hl_at(profile->samples, HlSample, i);
        HlLaneCell *cells = sample->thread == HL_NO_ID ? NULL : cells_of_thread[sample->thread];
        guint64 duration = MIN(hl_profile_interval(profile, i).duration, G_MAXUINT64 - sample->time);
        guint shade = hl_activity_shade(hl_profile_activity(profile, i));
        guint last = step_at(lanes, sample->time + duration);
        for (guint step = step_at(lanes, sample->time); cells && step <= last; step++) {
            float *value = &cells[step].values[shade];
            double part = hl_reading_sample_value_in(lanes->reading, i, hl_lanes_step_time(lanes, step));
            /* A file may hold values beyond a float's range, and a share of infinity is no number. */
            *value = (float)CLAMP(*value + part, -G_MAXFLOAT, G_MAXFLOAT);
            largest = MAX(largest, *value);
        }
    }
    lanes->full = lanes->reading->metric->unit == HL_UNIT_NS ? (double)step_length(lanes) : largest;
}

/* An imported profile may not know its duration. */
static HlRange time_to_show(const HlReading *reading)
{
    const HlProfile *profile = reading->profile;
    HlRange time = {0, profile->run.duration};
    for (guint i = 0; i < profile->samples->len; i++)
        time.end = MAX(time.end, hl_at(profile->samples, HlSample, i)->time);
    if (reading->query.has_time)
        time = (HlRange){MIN(time.end, reading->query.time.start), MIN(time.end, reading->query.time.end)};
    return time;
}

HlLanes *hl_lanes_new(const HlReading *reading, HlGrouping grouping, guint steps, guint limit, GError **error)
{
    if (!reading->profile->run.has_times || reading->profile->threads->len == 0) {
        hl_fail(error, HL_ERROR_FAILED,
                "this profile has no timeline, as its samples lack times or threads\n"
                "recordings of `hotloupe cpu`, `wall` and `trace` have one");
        return NULL;
    }
    HlLanes *lanes = g_new(HlLanes, 1);
    *lanes = (HlLanes){hl_reading_of_lifetimes(reading, HL_FRAMES_ALL), time_to_show(reading), steps,
                       .lanes = hl_array_new(HlThreadLane)};
    g_array_set_clear_func(lanes->lanes, clear_lane);
    make_lanes(lanes, grouping);
    merge_least_busy(lanes->lanes, limit);
    put_in_order(lanes->lanes, reading->profile);
    fill_cells(lanes);
    return lanes;
}

void hl_lanes_free(HlLanes *lanes)
{
    hl_reading_free(lanes->reading);
    g_array_unref(lanes->lanes);
    g_free(lanes);
}

double hl_share_of_time_all_idle(const HlReading *reading)
{
    g_autoptr(HlLanes) lanes = hl_lanes_new(reading, HL_BY_THREAD, STEPS_FOR_IDLE_SHARE, 1, NULL);
    if (!lanes || lanes->lanes->len == 0)
        return 0;
    const HlThreadLane *all = hl_at(lanes->lanes, HlThreadLane, 0);
    double idle_steps = 0;
    for (guint step = 0; step < lanes->steps; step++) {
        const float *values = all->cells[step].values;
        double busy = 0;
        for (guint shade = 0; shade < HL_SHADES; shade++)
            busy += shade == HL_SHADE_IDLE ? 0 : values[shade];
        idle_steps += CLAMP(lanes->full - busy, 0, values[HL_SHADE_IDLE]) / lanes->full;
    }
    return idle_steps / lanes->steps;
}

HlLaneLook hl_lane_look(const HlLanes *lanes, const HlThreadLane *lane, guint step)
{
    const float *values = lane->cells[step].values;
    guint shade = HL_SHADE_RUNNING;
    for (guint other = 0; other < HL_SHADES; other++)
        if (other != HL_SHADE_IDLE && values[other] > values[shade])
            shade = other;
    if (values[shade] < LEAST_VISIBLE_SHARE * lanes->full && values[HL_SHADE_IDLE] > values[shade])
        shade = HL_SHADE_IDLE;
    return (HlLaneLook){shade, values[shade] > 0 ? MIN(1, values[shade] / lanes->full) : 0};
}
