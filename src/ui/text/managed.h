/* The parts of a heap report that only a managed heap has. */
#pragma once

#include "profile/managed.h"
#include "ui/text/page.h"

void hl_text_managed_totals(HlPage *page, const HlSites *sites);
void hl_text_types(HlPage *page, const HlSites *sites, guint limit);
