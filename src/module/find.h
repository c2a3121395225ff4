/* A copy is one place where a source function ended up: a symbol of its own, or code inlined into another
 * function. This finds all copies of the functions that match a pattern. */
#pragma once

#include "module/module.h"
#include "module/pattern.h"

/* One source function, and where it ended up. */
typedef struct {
    const HlFunction *function;
    GArray *copies; /* HlCopy: physical ones first, then the largest */
    GArray *sizes;  /* guint64, for each copy */
} HlMatch;

/* The functions that answer best to `pattern`, as HlMatch, by name. Empty is not an error. */
GPtrArray *hl_module_find(HlModule *module, const HlPattern *pattern);

/* Every function that has code and an origin of at least `least`, as HlMatch, by name. */
GPtrArray *hl_module_list(HlModule *module, HlOrigin least);

/* The user's own functions; in a library that has none, the library's. */
GPtrArray *hl_module_list_own(HlModule *module);

/* Sets the error for a pattern that found nothing. */
void hl_module_fail_to_find(HlModule *module, const HlPattern *pattern, GError **error);
