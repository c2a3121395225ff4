/* Draws listings, and lists of functions. */
#pragma once

#include "listing/layout.h"
#include "module/find.h"
#include "ui/text/page.h"

typedef enum { HL_SHOW_MIXED, HL_SHOW_ASM, HL_SHOW_SOURCE } HlShow;

typedef struct {
    HlShow show;
    gboolean with_addresses;
    gboolean with_bytes;
    gboolean folds_cold;
    double total;        /* that shares are of, for a listing with costs */
    gboolean shows_runs; /* the costs are counts of instructions */
} HlListingStyle;

/* What the copy is, in two or three lines. `number` counts from 1. */
void hl_text_listing_heading(HlPage *page, const HlListing *listing, const HlListingStyle *style,
                             guint number, guint count);

void hl_text_listing(HlPage *page, const HlListing *listing, const HlListingStyle *style);

/* For a function that is shown as source alone, under that name. */
void hl_text_source_heading(HlPage *page, const char *name, const HlFunction *function);

/* `lines` holds HlListedLine of a function in `file`. Without costs, `total` is 0 and instructions are
 * counted. `annotations` holds HlAnnotation. */
void hl_text_source(HlPage *page, GArray *lines, GArray *annotations, const char *file, double total,
                    gboolean folds_cold);

/* In brief, and without ending the line. */
void hl_put_annotation(HlPage *page, const HlAnnotation *annotation);

/* Where a copy lies: "inlined into main at src/main.rs:20". */
char *hl_copy_text(HlCopy copy);

/* `matches` holds HlMatch. */
void hl_text_matches(HlPage *page, GPtrArray *matches);
