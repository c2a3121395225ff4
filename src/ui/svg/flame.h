/* A flame graph as one SVG file, which needs no script to be read. */
#pragma once

#include "profile/reading.h"

/* Callers below callees; or, inverted, the functions that take the time on top and their callers below. */
GString *hl_svg_flame(const HlReading *reading, gboolean is_inverted, guint width);
