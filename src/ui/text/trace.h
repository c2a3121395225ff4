/* The tables of a trace. Each follows the heading, and shows at most `limit` functions. */
#pragma once

#include "profile/calls.h"
#include "ui/text/page.h"

/* Each function's calls and times, and the calls that took far longer than their like. */
void hl_text_calls(HlPage *page, const HlCallTable *table, guint limit);

void hl_text_slowest_calls(HlPage *page, const HlCallTable *table, guint limit);

/* By reason; `limit` is for each. */
void hl_text_untraced(HlPage *page, const HlTrace *trace, guint limit);
