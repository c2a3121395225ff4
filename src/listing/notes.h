/* A note is something that people look for in a listing, such as vector instructions or a bounds check. */
#pragma once

#include "listing/listing.h"

typedef struct {
    guint bounds_checks; /* calls that report an index out of range */
    guint panics;        /* other calls that report a failed check */
    guint loop_divisions;
    guint vector_bits; /* of the widest register on whose lanes it computes; 0 for none */
} HlNotes;

HlNotes hl_listing_notes(const HlListing *listing);

/* Whether it does nothing but put constants in place, which is all that is left of a call that the compiler
 * has worked out. */
gboolean hl_listing_is_remnant(const HlListing *listing);
