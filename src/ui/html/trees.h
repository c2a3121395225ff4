/* The call trees of a page. There is one for each way of reading frames, and each says at which of its nodes
 * every stack of the page ends. */
#pragma once

#include "ui/html/sums.h"

/* Sets "leaves", "ups" and "frames", which web/model.js reads. `readings` are those of `sums`, but may read
 * frames in another way. If not all stacks fit, the lightest keep only their innermost frame, under the
 * function `elided`. Gives how many those are. */
guint hl_page_tree_add_to(json_object *tree, const HlPageSums *sums, GPtrArray *readings, guint32 elided);
