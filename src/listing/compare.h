/* Compares two listings, whatever made them, without regard to addresses and the numbers of labels. */
#pragma once

#include "listing/listing.h"

/* A label or an instruction. */
typedef struct {
    char *text;
    char *key;     /* the text without what differs from build to build */
    guint32 label; /* that it is, or jumps to; or 0 */
    guint32 line;
    gboolean is_label;
} HlOutlineRow;

/* What is needed of a listing to compare it. It outlives the module, and so the build. */
typedef struct {
    char *copy;   /* tells the function's copies apart */
    GArray *rows; /* HlOutlineRow */
} HlOutline;

HlOutline *hl_outline_new(const char *copy);
HlOutline *hl_listing_outline(const HlListing *listing);
void hl_outline_free(HlOutline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlOutline, hl_outline_free)

typedef struct {
    char sign; /* ' ', '-' or '+' */
    const HlOutlineRow *row;
} HlEdit;

typedef struct {
    GArray *edits; /* HlEdit: every row of both */
    guint removed; /* instructions */
    guint added;
    gboolean has_changes;
} HlChanges;

/* It borrows the rows. */
HlChanges *hl_outline_compare(const HlOutline *before, const HlOutline *after);
void hl_changes_free(HlChanges *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlChanges, hl_changes_free)
