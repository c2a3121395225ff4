/* The source lines of a listing, and of a function over all its copies. */
#pragma once

#include "listing/listing.h"

/* Fills in `listing->lines`. */
void hl_listing_gather_lines(HlListing *listing);

/* HlListedLine: the source of a function, with the reading's own figures for each line. Code without a line
 * comes last, as line 0. `copies` (HlCostedCopy) tell how far the function runs. */
GArray *hl_source_of_function(const HlReading *reading, guint32 function, GArray *copies);
