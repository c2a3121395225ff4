/* Tells which functions were edited between two builds, by a digest of each one's source text. */
#pragma once

#include "module/module.h"

#include <json-c/json.h>

/* Adds to `digests` a number for each of the user's functions in the module, under its lasting name. A
 * function has none if its source is missing, or is newer than the module. */
void hl_add_source_digests(json_object *digests, HlModule *module);

/* FALSE also if either side has no digest of it. */
gboolean hl_was_edited(json_object *old_digests, json_object *new_digests, const char *name);
