/* What the commands about hotloupe itself say, as text. */
#pragma once

#include "doctor/checks.h"
#include "ui/text/page.h"

/* `outcomes` holds HlCheckOutcome. */
void hl_text_checks(HlPage *page, GArray *outcomes);

/* The value; `in_full`, also the key, and where it was set or what it means. */
void hl_text_setting(HlPage *page, const HlSettings *settings, const HlSetting *setting, gboolean in_full);
