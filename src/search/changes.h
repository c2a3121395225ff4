/* What an edit did to a function: its copies in this build, against those of the build that was listed
 * before. Builds are remembered in the user's cache. */
#pragma once

#include "listing/compare.h"
#include "search/search.h"

/* Only keeps the function for a later comparison. A cache that cannot be written is no error here. */
void hl_function_remember(const HlTarget *target, const HlSearchResult *result, const HlMatch *match,
                          HlLister *lister, HlSyntax syntax);

typedef struct {
    GPtrArray *listings; /* HlListing: of the copies that are compared, which are the first */
    GPtrArray *changes;  /* HlChanges, for each listing; NULL if there was no previous build */
    /* HlOutline, which the changes borrow: one for each listing, then the earlier ones. */
    GPtrArray *outlines;
} HlFunctionChanges;

/* Compares the function with the time before, and keeps it for the next. Warns of copies that are not
 * compared. */
HlFunctionChanges *hl_function_changes_new(const HlTarget *target, const HlSearchResult *result,
                                           const HlMatch *match, HlLister *lister, HlSyntax syntax,
                                           GError **error);
void hl_function_changes_free(HlFunctionChanges *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlFunctionChanges, hl_function_changes_free)
