/* What a reader must know before trusting a profile. */
#pragma once

#include "profile/reading.h"

/* Warns of too few, lost or cut samples, an unfinished recording, and missing debug info. */
void hl_reading_warn(const HlReading *reading, HlSink *sink);
