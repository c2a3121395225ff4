/* A Measurement as JSON. */
#pragma once

#include "bench/bench.h"
#include "ui/json/json.h"

void hl_json_bench(json_object *object, const HlMeasurement *measurement);

/* "parameters", if the result has any. */
void hl_json_parameters(json_object *object, const HlResult *result);

/* "profile_diff". */
void hl_json_profile_diff(json_object *result, const HlProfileDiff *diff);

/* "benchmarks": only their names. */
void hl_json_benchmarks(json_object *result, const HlBench *bench);
