/* The user's cache folder: a category for each kind of thing, each bounded by dropping what was used longest
 * ago. */
#pragma once

#include <glib.h>

/* Where the file or folder `name` belongs on a category. If it is there it counts as used now; if not, room
 * is made for it. Nothing is created. */
char *hl_cache_entry(const char *category, const char *name);

/* Bytes that can be worked out again. So nothing here fails: what is missing, damaged or cannot be written
 * is only not found. Any thread may call these. */
GBytes *hl_cache_load(const char *key);
void hl_cache_store(const char *key, GBytes *bytes);
