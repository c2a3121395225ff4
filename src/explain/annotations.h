/* The findings of `explain`, as annotations for the views that draw code.
 *
 * Nothing is built or run for these. So a finding that needs the compiler's remarks is among them only once
 * `explain` has got those, and has left them in the cache. */
#pragma once

#include "listing/listing.h"

/* Adds to the listing's annotations. */
void hl_annotate_listing(const HlReading *reading, const HlCosts *costs, HlListing *listing);

/* The annotations (HlAnnotation) of a function's source, from all its `copies` (HlCostedCopy). */
GArray *hl_annotate_source(const HlReading *reading, const HlCosts *costs, GArray *copies);
