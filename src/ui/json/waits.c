/* The keys that a wall profile and --timeline add to `report --json`. */
#include "ui/json/waits.h"

#include "profile/waits.h"

static void add_times(json_object *object, const HlTimeShares *time)
{
    hl_json_number(object, "cpu", time->running);
    hl_json_number(object, "waiting", time->ready + time->blocked + time->idle);
    hl_json_number(object, "ready", time->ready);
    hl_json_number(object, "idle", time->idle);
}

static void add_place(json_object *object, const HlReading *reading, const HlSitePlace *place)
{
    hl_json_text(object, "function", hl_reading_name(reading, place->function));
    hl_json_place(object, place->file, place->line);
}

/* The names of its functions, innermost first. */
static void add_stack(json_object *object, const HlReading *reading, guint32 stack)
{
    const HlProfile *profile = reading->profile;
    json_object *list = hl_json_list(object, "stack");
    for (; stack != HL_NO_ID; stack = hl_at(profile->stacks, HlStackNode, stack)->parent) {
        const HlLocation *location = hl_profile_stack_location(profile, stack);
        for (guint depth = 0; depth < location->frame_count; depth++) {
            const HlProfileFrame *frame = hl_profile_frame(profile, location, depth);
            add_place(hl_json_item(list), reading, &(HlSitePlace){frame->function, frame->file, frame->line});
        }
    }
}

static json_object *new_holder(const HlReading *reading, const HlHolding *holding)
{
    if (holding->value == 0)
        return NULL;
    const HlThread *thread = hl_at(reading->profile->threads, HlThread, holding->thread);
    json_object *object = json_object_new_object();
    hl_json_number(object, "thread", thread->tid);
    hl_json_text(object, "thread_name", thread->name);
    hl_json_number(object, "value", holding->value);
    hl_json_flag(object, "inferred", holding->is_inferred);
    if (holding->stack == HL_NO_ID)
        return object;
    add_place(object, reading, &holding->place);
    hl_json_text(object, "state", hl_shade_name(hl_activity_shade(holding->activity)));
    add_stack(object, reading, holding->stack);
    return object;
}

void hl_json_waits(json_object *result, const HlReading *reading)
{
    g_autoptr(HlWaits) waits = hl_waits_new(reading);
    if (!waits)
        return;
    json_object *time = json_object_new_object();
    add_times(time, &waits->time);
    hl_json_set(result, "time", time);

    json_object *list = hl_json_list(result, "waits");
    for (guint i = 0; i < waits->rows->len; i++) {
        const HlWaitRow *row = hl_at(waits->rows, HlWaitRow, i);
        json_object *item = hl_json_item(list);
        add_place(item, waits->reading, &row->place);
        hl_json_text(item, "reason", hl_wait_reason_name(row->activity.reason));
        hl_json_flag(item, "idle", row->activity.is_idle);
        hl_json_number(item, "value", row->value);
        hl_json_number(item, "threads", row->threads);
        hl_json_text(item, "object", row->object);
        hl_json_set(item, "holder", new_holder(waits->reading, &row->holding));
    }

    list = hl_json_list(result, "threads");
    for (guint i = 0; i < waits->threads->len; i++) {
        const HlThreadTime *entry = hl_at(waits->threads, HlThreadTime, i);
        const HlThread *thread = hl_at(reading->profile->threads, HlThread, entry->thread);
        json_object *item = hl_json_item(list);
        hl_json_number(item, "id", thread->tid);
        hl_json_text(item, "name", thread->name);
        hl_json_number(item, "pid", thread->pid);
        add_times(item, &entry->time);
    }
}

/* Neighbouring steps that look alike make one span. */
static void add_spans(json_object *object, const HlLanes *lanes, const HlThreadLane *lane)
{
    json_object *list = hl_json_list(object, "spans");
    for (guint step = 0, end; step < lanes->steps; step = end) {
        HlLaneLook look = hl_lane_look(lanes, lane, step);
        guint tenths = (guint)(look.fill * 10 + 0.5);
        for (end = step + 1; end < lanes->steps; end++) {
            HlLaneLook next = hl_lane_look(lanes, lane, end);
            if (next.shade != look.shade || (guint)(next.fill * 10 + 0.5) != tenths ||
                (next.fill == 0) != (look.fill == 0))
                break;
        }
        if (look.fill == 0)
            continue;
        json_object *span = hl_json_item(list);
        hl_json_number(span, "from", step);
        hl_json_number(span, "to", end);
        hl_json_text(span, "state", hl_shade_name(look.shade));
        hl_json_number(span, "fill", MAX(tenths, 1) / 10.0);
    }
}

json_object *hl_json_new_timeline(const HlLanes *lanes)
{
    const HlProfile *profile = lanes->reading->profile;
    json_object *timeline = json_object_new_object();
    hl_json_number(timeline, "start", (double)lanes->time.start);
    hl_json_number(timeline, "end", (double)lanes->time.end);
    hl_json_number(timeline, "steps", lanes->steps);
    json_object *list = hl_json_list(timeline, "lanes");
    for (guint i = 0; i < lanes->lanes->len; i++) {
        const HlThreadLane *lane = hl_at(lanes->lanes, HlThreadLane, i);
        json_object *item = hl_json_item(list);
        hl_json_text(item, "name", lane->name);
        hl_json_set(item, "id", lane->id ? json_object_new_int64(lane->id) : NULL);
        hl_json_number(item, "running", lane->totals[HL_SHADE_RUNNING]);
        json_object *threads = hl_json_list(item, "threads");
        for (guint j = 0; j < lane->threads->len; j++) {
            const HlThread *thread = hl_at(profile->threads, HlThread, *hl_at(lane->threads, guint32, j));
            json_object_array_add(threads, json_object_new_int64(thread->tid));
        }
        add_spans(item, lanes, lane);
    }
    return timeline;
}
