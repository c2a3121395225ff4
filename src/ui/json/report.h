/* A Reading as JSON. */
#pragma once

#include "formats/feed.h"
#include "profile/table.h"
#include "profile/tree.h"
#include "ui/json/json.h"

/* The metric, the totals and the facts of the run. */
void hl_json_totals(json_object *result, const HlReading *reading);

/* The totals, "functions", "findings", and what a heap or a wall profile adds. */
void hl_json_report(json_object *result, const HlReading *reading);

void hl_json_lines(json_object *result, const HlReading *reading, GArray *rows);
void hl_json_groups(json_object *result, const HlReading *reading, GArray *groups);

/* A flat list in depth-first order, as deep recursion would outrun the nesting that parsers allow. */
void hl_json_tree(json_object *result, const char *key, const HlReading *reading, GArray *tree);

/* The metric's name under `name_key`, and "unit", "wording" and "exact". */
void hl_json_metric(json_object *object, const char *name_key, const HlMetric *metric);

/* "samples", "lost" and "truncated". */
void hl_json_sample_counts(json_object *result, const HlRun *run);

/* "pushed" and "dropped". */
void hl_json_push(json_object *result, HlFeedCounts counts);
