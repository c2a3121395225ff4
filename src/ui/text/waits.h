/* The views of a wall profile, and the timeline of any profile. */
#pragma once

#include "profile/lanes.h"
#include "profile/waits.h"
#include "ui/text/page.h"

/* How the threads' time divides, in one line; and a second for idle time, if there is any. */
void hl_text_time_shares(HlPage *page, const HlWaits *waits, gboolean has_idle);

/* The longest waits: at most `limit`, and none below `least_share` of the time. */
void hl_text_waits(HlPage *page, const HlWaits *waits, gboolean has_idle, guint limit, double least_share);

/* How many steps of time fit on a page of this width. */
guint hl_text_lane_steps(guint page_width);

/* The steps in `chosen` are marked on the axis. Each lane's line is marked with its number. */
void hl_text_lanes(HlPage *page, const HlLanes *lanes, HlRange chosen);
