/* Chooses the agents' clock, and measures its rate. */
#include "record/agent/clock.h"

#include "base/units.h"
#include "record/agent/protocol.h"

#define CLOCK_SOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

void hl_agent_clock_init(HlAgentClock *clock)
{
    /* The kernel takes the counter for its clock only if it is steady, and the same on all cores. */
    g_autofree char *source = NULL;
    gboolean has_counter =
        g_file_get_contents(CLOCK_SOURCE, &source, NULL, NULL) && strcmp(source, "tsc\n") == 0;
    *clock = (HlAgentClock){has_counter, hl_agent_ticks(has_counter, clock_gettime), hl_now()};
}

guint64 hl_agent_clock_calibrate(HlAgentClock *clock, guint64 start)
{
    guint64 ticks = hl_agent_ticks(clock->has_counter, clock_gettime);
    guint64 now = hl_now();
    clock->ns_per_tick =
        (guint64)(((unsigned __int128)(now - clock->first_now) << 32) / MAX(1, ticks - clock->first_ticks));
    clock->last_ticks = ticks;
    clock->duration = now - start;
    return clock->duration;
}
