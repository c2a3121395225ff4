/* Changes and callers as JSON. */
#pragma once

#include "listing/calls.h"
#include "listing/compare.h"
#include "listing/cross_check.h"
#include "ui/json/json.h"

/* Adds "diff" to a listing's object; null if `changes` is NULL. */
void hl_json_changes(json_object *listing, const HlChanges *changes);

/* Appends each HlCaller of `function` to `list`. */
void hl_json_callers(json_object *list, const HlFunction *function, GArray *callers);

/* "disassemblers" and "disagreements". */
void hl_json_cross_check(json_object *result, const HlCrossCheck *check);
