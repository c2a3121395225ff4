/* Waits and timelines as JSON. */
#pragma once

#include "profile/lanes.h"
#include "ui/json/json.h"

/* "time", "waits" and "threads", if the profile has waits. */
void hl_json_waits(json_object *result, const HlReading *reading);

/* An object with the times and the lanes of a timeline. */
json_object *hl_json_new_timeline(const HlLanes *lanes);
