/* The result of `explain --json`. */
#pragma once

#include "explain/inquiry.h"
#include "ui/json/json.h"

void hl_json_inquiry(json_object *result, const HlInquiry *inquiry);
