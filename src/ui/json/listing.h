/* Listings as JSON. */
#pragma once

#include "listing/listing.h"
#include "ui/json/json.h"

/* Appends to `list`, and gives the new item. */
json_object *hl_json_listing(json_object *list, const HlListing *listing);

/* Appends each HlListedLine to `list`. */
void hl_json_source(json_object *list, GArray *lines, gboolean has_costs);
