/* What the commands about hotloupe itself say, as JSON. */
#pragma once

#include "doctor/checks.h"
#include "ui/json/json.h"

/* "checks", from HlCheckOutcome. */
void hl_json_checks(json_object *result, GArray *outcomes);

/* Adds one setting to "settings", which must be there. */
void hl_json_setting(json_object *result, const HlSettings *settings, const char *key);

/* "file": what a command has written. */
void hl_json_written_file(json_object *result, const char *path);
