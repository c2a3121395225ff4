/* The control flow of a listing. A block is a run of instructions that is entered only at its start, a label
 * names a block that is jumped to, and a loop is a jump back. */
#pragma once

#include "listing/listing.h"

/* `decoded` (HlDecoded) is the whole body, and `listed` gives each its index in the listing or HL_NO_ID.
 * Returns, for each listed instruction, the label to which it jumps, or 0. */
guint32 *hl_listing_trace_flow(HlListing *listing, GArray *decoded, const guint32 *listed,
                               HlDisassembler *disassembler);
