/* A timeline: a lane for each thread, or for each group of threads, cut into equal steps of time. A cell
 * holds how much of each activity fell into its step. It obeys a Reading's filters, but has the idle waits.
 */
#pragma once

#include "profile/activity.h"
#include "profile/table.h"

typedef struct {
    float values[HL_SHADES]; /* by hl_activity_shade */
} HlLaneCell;

typedef struct {
    char *name;
    guint32 id;      /* of its thread or process; 0 for a group by name, and for the rest */
    guint32 pid;     /* of its first thread */
    GArray *threads; /* guint32: the profile's ids */
    guint32 tid;     /* the lowest of its threads */
    double totals[HL_SHADES];
    HlLaneCell *cells;
    gboolean is_rest; /* it holds all that had no room for a lane of their own */
} HlThreadLane;

typedef struct {
    HlReading *reading; /* that the values are of */
    HlRange time;
    guint steps;
    double full;   /* the value of a cell in which one thread is busy throughout */
    GArray *lanes; /* HlThreadLane: by process, in the order in which they began */
} HlLanes;

/* At most `limit` lanes, of which the last may be the rest. `grouping` is not HL_BY_MODULE. Fails for a
 * profile without times or threads. */
HlLanes *hl_lanes_new(const HlReading *reading, HlGrouping grouping, guint steps, guint limit,
                      GError **error);
void hl_lanes_free(HlLanes *lanes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlLanes, hl_lanes_free)

HlRange hl_lanes_step_time(const HlLanes *lanes, guint step);

/* About what share of the time there were threads, and all of them were idle. */
double hl_share_of_time_all_idle(const HlReading *reading);

/* How a cell is drawn. */
typedef struct {
    guint shade;
    double fill; /* from 0, for an empty cell, to 1 */
} HlLaneLook;

/* The activity that has the most of the cell. Idle shows only where there is next to nothing else. */
HlLaneLook hl_lane_look(const HlLanes *lanes, const HlThreadLane *lane, guint step);
