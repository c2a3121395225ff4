/* Two profiles' difference as text. */
#pragma once

#include "profile/diff.h"
#include "ui/text/page.h"

/* The totals, and at most `limit` functions. */
void hl_text_diff(HlPage *page, const HlDiff *diff, guint limit);

/* What the two profiles are, and an empty line. */
void hl_text_diff_heading(HlPage *page, const HlDiff *diff);
