/* The tables and trees of `report`, and the summary that `cpu` prints. */
#pragma once

#include "profile/table.h"
#include "profile/tree.h"
#include "ui/text/page.h"

/* `rows` holds HlTableRow; at most `limit` are shown, and the rest summed in one line. */
void hl_text_functions(HlPage *page, const HlReading *reading, GArray *rows, guint limit);
void hl_text_lines(HlPage *page, const HlReading *reading, GArray *rows, guint limit);
void hl_text_groups(HlPage *page, const HlReading *reading, GArray *groups, guint limit);

/* Leaves out branches below `least_share`; if that is above 0, it also folds runs of library frames, and
 * stops at a great depth. */
void hl_text_tree(HlPage *page, const HlReading *reading, GArray *tree, gboolean is_of_callers,
                  double least_share);

/* `file` is how the next commands must name the recording, or NULL if they need not. */
void hl_text_summary(HlPage *page, const HlReading *reading, const char *file);
