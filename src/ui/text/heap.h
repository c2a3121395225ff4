/* Heap profiles and findings as text. */
#pragma once

#include "profile/budget.h"
#include "profile/findings.h"
#include "ui/text/page.h"

/* The totals, the timeline, at most `limit` sites, and the findings. */
void hl_text_heap(HlPage *page, const HlSites *sites, guint limit);

/* That, and what to run next. `file` is as for hl_text_summary. */
void hl_text_heap_summary(HlPage *page, const HlSites *sites, const char *file);

void hl_text_timeline(HlPage *page, const HlSites *sites);

/* Nothing if there are none. `sites` is as for hl_findings. */
void hl_text_findings(HlPage *page, const HlReading *reading, const HlSites *sites);

/* "src/lib.rs:9  grow via String::push" */
char *hl_site_text(const HlReading *reading, const HlSitePlace *place);

/* A line if it is exceeded. */
void hl_text_budget(HlPage *page, const HlBudget *budget);
