/* Puts labels and names in place of the addresses in a listing's instructions. */
#pragma once

#include "listing/listing.h"

/* `target_labels` has, for each instruction, the label to which it jumps, or 0. */
void hl_listing_name_operands(HlListing *listing, const guint32 *target_labels);

/* Whether a listing asks the module what this instruction's operand is. */
gboolean hl_names_address(const HlModule *module, const HlMeaning *meaning);
