/* A survey is the search for all of the user's functions, in each of a target's main builds. */
#pragma once

#include "search/search.h"

typedef struct {
    const HlMatch *match;
    const HlSearchResult *result; /* that holds it */
} HlSurveyEntry;

typedef struct {
    GArray *entries; /* HlSurveyEntry: each function once, from the most faithful build; never empty */
    gboolean are_benchmarks; /* they are only the target's benchmarks, whose code is what the user wants */
    GPtrArray *results;
} HlSurvey;

/* With `wants_all`, a program is rebuilt too, for the functions that its real build lacks. */
HlSurvey *hl_survey_new(HlTarget *target, const HlSearchOptions *options, gboolean wants_all, GError **error);
void hl_survey_free(HlSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSurvey, hl_survey_free)
