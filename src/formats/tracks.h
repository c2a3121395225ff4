/* For the JSON formats that have a track for each thread. */
#pragma once

#include "profile/reading.h"

#include <json-c/json.h>

/* One thread's samples that pass the reading's filters. */
typedef struct {
    const HlThread *thread; /* NULL if the profile tells none apart */
    GArray *samples;        /* guint: indexes, in order */
} HlTrack;

/* HlTrack, the busiest first; at least one. */
GArray *hl_tracks(const HlReading *reading);

const char *hl_track_name(const HlReading *reading, const HlTrack *track);

/* As valid UTF-8; NULL gives null. */
json_object *hl_json_string(const char *text);

/* Appends the object's text to `out`, and frees the object. */
void hl_json_append(GString *out, json_object *object);
