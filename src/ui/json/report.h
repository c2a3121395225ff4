/* A Reading as JSON. */
#pragma once

#include "profile/table.h"
#include "profile/tree.h"
#include "ui/json/json.h"

/* The metric, the totals and the facts of the run. */
void hl_json_totals(json_object *result, const HlReading *reading);

/* The totals, "functions", "findings", and for a heap profile "heap". */
void hl_json_report(json_object *result, const HlReading *reading);

void hl_json_lines(json_object *result, const HlReading *reading, GArray *rows);
void hl_json_groups(json_object *result, const HlReading *reading, GArray *groups);

/* A flat list in depth-first order, as deep recursion would outrun the nesting that parsers allow. */
void hl_json_tree(json_object *result, const char *key, const HlReading *reading, GArray *tree);
