/* What a page says about where its figures come from, in the words of the text output. */
#pragma once

#include "profile/reading.h"
#include "ui/json/json.h"

/* Sets "heading", its end as "circumstances", and "filters". */
void hl_html_add_heading(json_object *object, const HlReading *reading);
