/* Sums a metric, and judges it. */
#include "profile/budget.h"

#include "profile/completeness.h"

gboolean hl_budget_check(HlBudget *budget, const HlProfile *profile, GError **error)
{
    g_autofree char *gaps = hl_profile_gaps(profile);
    if (gaps)
        return hl_fail(
            error, HL_ERROR_FAILED,
            "--%s cannot be checked, as the run was not fully seen (missing: %s)\nthe warnings above give "
            "the cause",
            budget->option, gaps);
    budget->value = hl_profile_total(profile, hl_profile_find_metric(profile, budget->metric->name));
    budget->is_exceeded = budget->value > budget->limit;
    return TRUE;
}
