/* One function as each of several compilers, or sets of flags, builds it. */
#pragma once

#include "search/search.h"

/* Opens the request's target as it is built `with` one of them, and searches it for the function alone.
 * Unless `inputs` is NULL, it gets the paths on which the target depends, also if the search fails. The
 * result owns the target. */
HlSearchResult *hl_search_with(const HlTargetRequest *request, const char *with, HlSearchOptions options,
                               const HlContext *context, GPtrArray *inputs, GError **error);
