/* Builds the timeline in bounded space: when there are too many intervals, neighbours are joined. */
#pragma once

#include "profile/heap.h"

typedef struct {
    GArray *intervals; /* HlHeapInterval: those that are over */
    HlHeapInterval open;
    guint64 length; /* of an interval */
} HlTimeline;

void hl_timeline_init(HlTimeline *timeline);
void hl_timeline_clear(HlTimeline *timeline);

/* Ends the open interval with `changes`, which it takes, and goes on to the one that holds `time`. */
void hl_timeline_advance(HlTimeline *timeline, guint64 time, GArray *changes);

/* Appends all intervals to `copy`, the open one as ending at `time` with `changes`, which it takes. */
void hl_timeline_copy(const HlTimeline *timeline, guint64 time, GArray *changes, GArray *copy);

/* Gives whether that is the most of the open interval. */
static inline gboolean hl_timeline_set_live(HlTimeline *timeline, guint64 time, guint64 live)
{
    timeline->open.live = live;
    if (live <= timeline->open.most)
        return FALSE;
    timeline->open.most = live;
    timeline->open.time_of_most = time;
    return TRUE;
}
