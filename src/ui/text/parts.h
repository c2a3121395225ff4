/* Small pieces that several text views share. */
#pragma once

#include "profile/table.h"
#include "ui/text/page.h"

#define HL_SHARE_WIDTH 6

/* A share in HL_SHARE_WIDTH columns, coloured by its size; blank for 0. */
void hl_put_share(HlPage *page, double part, double whole);

/* The part of a label to show in a box of `width` columns: it loses its outer scopes first. */
const char *hl_label_within(const char *label, guint width);

/* A function's name in at most `width` columns. It loses its parameters first, then its scopes from the left,
 * and only then the end of the function's own name. */
void hl_put_name(HlPage *page, HlStyle style, const char *name, guint width);

/* A bar in `width` columns. */
void hl_put_bar(HlPage *page, HlStyle style, double part, double whole, guint width);

/* "src/main.rs:9"; empty without a file. */
char *hl_place_text(const char *file, guint32 line);

/* Such a text in at most `width` columns. It loses its inner folders first, as the first names the package.
 */
void hl_put_place(HlPage *page, const char *place, guint width);

/* The source line of a finding, behind a bar. Nothing for NULL. */
void hl_put_quoted_line(HlPage *page, const char *line, guint indent);

/* A function's short name. */
char *hl_function_label(const HlReading *reading, guint32 function);

/* The end of a headline, if the run was not fully seen. */
void hl_put_gaps(HlPage *page, const HlProfile *profile);

/* What follows the total in a heading: the length of the run, its samples, and what is missing. */
void hl_put_circumstances(HlPage *page, const HlReading *reading);

/* A line that says what was recorded, and how much of it the reading holds. */
void hl_put_heading(HlPage *page, const HlReading *reading);

/* The place of a row in the source; of a library's function, its module. */
char *hl_row_place_text(const HlReading *reading, const HlTableRow *row);

/* "12% in this code, and 30% in what it calls" */
void hl_put_shares_of_code(HlPage *page, double self, double callees, double total);
