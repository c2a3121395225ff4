/* A budget is a limit on the total of one metric, for the whole run, whatever filters select. */
#pragma once

#include "profile/profile.h"

typedef struct {
    const char *option; /* that set it, for messages */
    const HlMetric *metric;
    double limit;
    double value; /* from hl_budget_check */
    gboolean is_exceeded;
} HlBudget;

/* Fails if the run was not fully seen, as the true value is unknown then. */
gboolean hl_budget_check(HlBudget *budget, const HlProfile *profile, GError **error);
