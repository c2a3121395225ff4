/* Draws listings beside each other, what changed in one, and who uses a function. */
#pragma once

#include "listing/calls.h"
#include "listing/compare.h"
#include "listing/cross_check.h"
#include "ui/text/listing.h"

/* One column for each HlListing, under its entry in `titles`. */
void hl_text_columns(HlPage *page, GPtrArray *listings, GPtrArray *titles, const HlListingStyle *style);

/* The changed rows with a few around them, and a count. */
void hl_text_changes(HlPage *page, const HlChanges *changes);

/* `callers` holds HlCaller. */
void hl_text_callers(HlPage *page, const HlFunction *function, GArray *callers);

void hl_text_cross_check(HlPage *page, const HlCrossCheck *check);
