/* Findings and heap figures as JSON. */
#pragma once

#include "profile/budget.h"
#include "profile/findings.h"
#include "ui/json/json.h"

/* "findings", and for a heap profile "heap". */
void hl_json_findings_and_heap(json_object *result, const HlReading *reading);

/* "budgets". `budgets` holds HlBudget, checked. */
void hl_json_budgets(json_object *result, GArray *budgets);
