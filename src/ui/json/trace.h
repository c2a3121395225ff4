/* The keys that the report of a trace has beside those of any report. */
#pragma once

#include "profile/calls.h"
#include "ui/json/json.h"

/* Adds to a function's entry its calls, their durations, and the slowest of them. */
void hl_json_calls(json_object *function, const HlCallTable *table, const HlCallRow *row);

/* Adds "trace", "untraced" and "rebuilt". */
void hl_json_trace(json_object *result, const HlCallTable *table);
