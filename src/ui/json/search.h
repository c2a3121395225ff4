/* What a search found, other than listings, as JSON. */
#pragma once

#include "search/survey.h"
#include "ui/json/json.h"

/* "functions". */
void hl_json_survey(json_object *object, const HlSurvey *survey);

/* "excerpts". */
void hl_json_excerpts(json_object *object, const HlSearchResult *result);
