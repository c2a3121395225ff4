/* Finds the code of a target on which the disassemblers are to be compared, and compares them. */
#pragma once

#include "listing/cross_check.h"
#include "search/search.h"

/* The function that the target's request names. If it names none, the real build, with no `matches`. */
HlSearchResult *hl_search_code_to_check(HlTarget *target, const HlSearchOptions *options, GError **error);

/* Checks every copy of the `chosen` matches, or all of the build if the result has no `matches`. */
HlCrossCheck *hl_search_cross_check(const HlSearchResult *result, HlRange chosen, const HlContext *context,
                                    HlSyntax syntax, GError **error);
