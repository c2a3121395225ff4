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

static inline guint64 hl_agent_clock_duration(const HlAgentClock *clock, guint64 ticks)
{
    return (guint64)((unsigned __int128)ticks * clock->ns_per_tick >> 32);
}

/* Never later than the calibration: a program may have a clock of its own, such as libfaketime's. */
static inline guint64 hl_agent_clock_convert(const HlAgentClock *clock, guint64 ticks)
{
    guint64 ago = hl_agent_clock_duration(clock, clock->last_ticks - MIN(ticks, clock->last_ticks));
    return clock->duration - MIN(ago, clock->duration);
}

/* Likewise, and never earlier than the last. */
static inline guint64 hl_agent_clock_time(HlAgentClock *clock, guint64 ticks)
{
    clock->latest = MAX(clock->latest, hl_agent_clock_convert(clock, ticks));
    return clock->latest;
}
