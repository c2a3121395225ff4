/* Names the copies of a function that are not listed, so that the user can ask for one. */
#pragma once

#include "ui/text/listing.h"

/* A few of the `copies` (HlCopy) from `first` on, each with its text in `figures`. */
void hl_text_other_copies(HlPage *page, GArray *copies, GPtrArray *figures, guint first);

/* The first copy of each instance of a generic function, if there are several instances. */
void hl_text_instances(HlPage *page, GArray *copies);
