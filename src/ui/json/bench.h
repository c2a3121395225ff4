/* A Measurement as JSON. */
#pragma once

#include "bench/measurement.h"
#include "ui/json/json.h"

void hl_json_bench(json_object *object, const HlMeasurement *measurement);

/* "parameters", if the result has any. */
void hl_json_parameters(json_object *object, const HlResult *result);
