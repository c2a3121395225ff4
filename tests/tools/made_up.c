/* made_up FILE: writes a recording of a kind and of metrics that hotloupe has never heard of. In a run of ten
 * seconds:
 *
 *   thread  stack           interval   simmering  pots
 *   cook    dinner;soup     1 to 7 s   6 s        2
 *   cook    dinner;pasta    8 to 9 s   1 s        1
 *   baker   dinner;bread    0 to 3 s   3 s        4
 *
 * It then reads the file back, and prints each sample's duration and state. */
#include "store/reader.h"
#include "store/writer.h"

#include <stdio.h>

static void add(HlProfile *profile, guint32 thread, const char *dish, HlRange seconds, double pots,
                HlThreadState state)
{
    guint32 dinner = hl_profile_intern_stack(profile, HL_NO_ID, hl_profile_intern_name(profile, "dinner"));
    guint32 stack = hl_profile_intern_stack(profile, dinner, hl_profile_intern_name(profile, dish));
    guint64 duration = (seconds.end - seconds.start) * HL_NS_PER_SECOND;
    hl_profile_add_sample(profile, (HlSample){seconds.start * HL_NS_PER_SECOND, stack, thread},
                          (double[]){(double)duration, pots});
    hl_profile_set_interval(profile, (HlInterval){duration, state});
}

int main(int argc, char **argv)
{
    g_autoptr(HlSink) sink = hl_sink_new(NULL, NULL);
    g_autoptr(HlSettings) settings = hl_settings_new();
    HlContext context = {sink, settings};
    g_autoptr(HlProfile) profile = hl_profile_new("kitchen");
    profile->run = (HlRun){"kitchen",    "dinner",          .duration = 10 * HL_NS_PER_SECOND,
                           .samples = 3, .has_times = TRUE, .complete = TRUE};
    hl_profile_add_metric(
        profile, (HlMetric){"simmering", HL_UNIT_NS, "on the stove", .is_exact = TRUE, .accrues = TRUE});
    hl_profile_add_metric(profile, (HlMetric){"pots", HL_UNIT_COUNT, "pots used", .is_exact = TRUE});
    guint32 cook = hl_profile_add_thread(profile, (HlThread){1, 1, "cook"});
    guint32 baker = hl_profile_add_thread(profile, (HlThread){1, 2, "baker"});
    add(profile, cook, "pasta", (HlRange){8, 9}, 1, HL_THREAD_READY);
    add(profile, cook, "soup", (HlRange){1, 7}, 2, HL_THREAD_WAITING);
    add(profile, baker, "bread", (HlRange){0, 3}, 4, HL_THREAD_RUNNING);
    g_autoptr(HlDestination) destination = argc > 1 ? hl_destination_new_unlisted(argv[1]) : NULL;
    HlWriter *writer = destination ? hl_writer_new(destination, profile, FALSE, &context) : NULL;
    g_autoptr(HlProfile) read =
        writer && hl_writer_finish(writer, NULL) ? hl_recording_read(argv[1], &context, NULL) : NULL;
    for (guint i = 0; read && i < read->samples->len; i++)
        printf("%" G_GUINT64_FORMAT " %d\n", hl_profile_interval(read, i).duration,
               hl_profile_interval(read, i).state);
    return read == NULL;
}
