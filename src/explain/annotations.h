/* The findings of `explain`, as the annotations of a listing. */
#pragma once

#include "listing/listing.h"

/* For a listing with the `costs` of that reading. Nothing is built or run for this, so the findings that need
 * the compiler's remarks are among them only once `explain` has got those. */
void hl_annotate_findings(HlListing *listing, const HlReading *reading, const HlCosts *costs,
                          HlDisassembler *disassembler);
