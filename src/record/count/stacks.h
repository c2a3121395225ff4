/* Makes stacks from Callgrind's call graph. */
#pragma once

#include "record/count/places.h"

/* Adds all the costs as samples. The profile must have a metric for each event. */
void hl_callgrind_add_samples(HlPlaces *places);
