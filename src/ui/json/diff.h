/* Two profiles' difference as JSON. */
#pragma once

#include "profile/diff.h"
#include "ui/json/json.h"

void hl_json_diff(json_object *result, const HlDiff *diff);
