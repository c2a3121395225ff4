/* Draws what `hotloupe explain` found. */
#pragma once

#include "explain/explanation.h"
#include "explain/trial.h"
#include "ui/text/page.h"

/* With `shows_remarks`, the compiler's own words follow each plain reason. */
void hl_text_explanation(HlPage *page, const HlExplanation *explanation, const HlTrial *trial,
                         gboolean shows_remarks);
