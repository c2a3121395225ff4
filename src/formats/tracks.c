/* Splits samples by thread. */
#include "formats/tracks.h"

static void clear_track(gpointer track)
{
    g_array_unref(((HlTrack *)track)->samples);
}

static int compare_tracks(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const HlTrack *)b)->samples->len, ((const HlTrack *)a)->samples->len);
}

static int compare_times(gconstpointer a, gconstpointer b, gpointer samples)
{
    return HL_COMPARE(hl_at((GArray *)samples, HlSample, *(const guint *)a)->time,
                      hl_at((GArray *)samples, HlSample, *(const guint *)b)->time);
}

GArray *hl_tracks(const HlReading *reading)
{
    const HlProfile *profile = reading->profile;
    GArray *tracks = hl_array_new(HlTrack);
    g_array_set_clear_func(tracks, clear_track);
    g_auto(HlIdMap) ids = {0};
    for (guint i = 0; i < profile->samples->len; i++) {
        guint32 thread = hl_at(profile->samples, HlSample, i)->thread;
        if (hl_reading_sample_value(reading, i) == 0)
            continue;
        guint32 id = hl_id_map_intern(&ids, thread, tracks->len);
        if (id == tracks->len)
            hl_push(tracks, HlTrack, thread == HL_NO_ID ? NULL : hl_at(profile->threads, HlThread, thread),
                    hl_array_new(guint));
        g_array_append_val(hl_at(tracks, HlTrack, id)->samples, i);
    }
    if (tracks->len == 0)
        hl_push(tracks, HlTrack, NULL, hl_array_new(guint));
    /* An interval is recorded when it ends, which may be after later ones have begun. */
    for (guint i = 0; profile->intervals->len > 0 && i < tracks->len; i++)
        g_array_sort_with_data(hl_at(tracks, HlTrack, i)->samples, compare_times, profile->samples);
    g_array_sort(tracks, compare_tracks);
    return tracks;
}

const char *hl_track_name(const HlReading *reading, const HlTrack *track)
{
    return track->thread && track->thread->name ? track->thread->name : reading->metric->name;
}

json_object *hl_json_string(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_object_new_string(valid) : NULL;
}

void hl_json_append(GString *out, json_object *object)
{
    g_string_append(out, json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(object);
}
