/* Remembers, in the user's cache, what a function was in the last two builds in which it was listed. */
#pragma once

#include "listing/compare.h"

/* Notes the `outlines` (HlOutline) of the function that `key` names, as those of `build`. Gives those of the
 * build before it, or NULL if there was none; also NULL, with an error, if the cache cannot be written. */
GPtrArray *hl_history_exchange(const char *key, const char *build, GPtrArray *outlines, GError **error);
