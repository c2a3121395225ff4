/* Draws what a search found, other than single listings. */
#pragma once

#include "search/generated.h"
#include "search/survey.h"
#include "ui/text/listing.h"

/* The names of the functions. */
void hl_text_survey(HlPage *page, const HlSurvey *survey);

void hl_text_excerpts(HlPage *page, const HlSearchResult *result);

/* Side by side, if there are several. */
void hl_text_variants(HlPage *page, const HlVariantListings *all, const HlListingStyle *style);
