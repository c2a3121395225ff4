/* What an edit did to a function: its copies in this build, against those of the build that was listed
 * before. */
#pragma once

#include "listing/compare.h"
#include "search/search.h"

typedef struct {
    GPtrArray *listings; /* HlListing: of the copies that are compared, which are the first */
    GPtrArray *outlines; /* HlOutline, for each listing */
    GPtrArray
        *earlier; /* HlOutline: those of the previous build that no copy has taken; NULL if there was none */
} HlFunctionHistory;

/* Remembers the function for the next time, in the user's cache, and recalls the time before. */
HlFunctionHistory *hl_function_history_new(const HlTarget *target, const HlSearchResult *result,
                                           const HlMatch *match, HlLister *lister, HlSyntax syntax,
                                           GError **error);
void hl_function_history_free(HlFunctionHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlFunctionHistory, hl_function_history_free)

/* Takes out of `earlier` the counterpart of a copy, which is empty for a new one. NULL without a previous
 * build. */
HlOutline *hl_function_history_take(HlFunctionHistory *history, guint copy);
