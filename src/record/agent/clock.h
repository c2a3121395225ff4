/* Turns the times that agents put on their events into the profile's. */
#pragma once

#include <glib.h>

typedef struct {
    gboolean has_counter; /* agents count the processor's cycles, not nanoseconds */
    guint64 first_ticks;
    guint64 first_now;
    guint64 last_ticks;  /* at `duration` */
    guint64 duration;    /* the profile's time at the last calibration */
    guint64 ns_per_tick; /* in units of 2^-32 */
    guint64 latest;      /* the last time given out */
} HlAgentClock;

void hl_agent_clock_init(HlAgentClock *clock);

/* Measures the rate of the ticks anew, and gives the time since `start`, which is by hl_now(). */
guint64 hl_agent_clock_calibrate(HlAgentClock *clock, guint64 start);

/* Never earlier than the last, nor later than the calibration: a program may have a clock of its own, such as
 * libfaketime's. */
static inline guint64 hl_agent_clock_time(HlAgentClock *clock, guint64 ticks)
{
    guint64 ticks_ago = clock->last_ticks - MIN(ticks, clock->last_ticks);
    guint64 ago = (guint64)((unsigned __int128)ticks_ago * clock->ns_per_tick >> 32);
    guint64 time = clock->duration - MIN(ago, clock->duration);
    clock->latest = MAX(clock->latest, time);
    return clock->latest;
}
