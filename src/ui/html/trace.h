/* What the page of a trace has beside that of any profile. */
#pragma once

#include "profile/reading.h"
#include "ui/json/json.h"

/* Sets "traced" and "single_calls", which web/calls.js and web/flame_chart.js read. Does nothing unless the
 * profile is a trace. */
void hl_html_add_calls(json_object *page, const HlReading *reading);
