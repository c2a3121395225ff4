/* Sums a metric, and judges it. */
#include "profile/budget.h"

#include "profile/completeness.h"
#include "profile/heap.h"

gboolean hl_budget_check(HlBudget *budget, const HlProfile *profile, GError **error)
{
    g_autofree char *gaps = hl_profile_gaps(profile);
    if (gaps)
        return hl_fail(
            error, HL_ERROR_FAILED,
            "--%s cannot be checked, as the run was not fully seen (missing: %s)\nthe warnings above give "
            "the cause",
            budget->option, gaps);
    guint32 id = hl_profile_find_metric(profile, budget->metric->name);
    if (id == HL_NO_ID)
        return hl_fail(error, HL_ERROR_FAILED, "--%s cannot be checked, as this run did not measure `%s`",
                       budget->option, budget->metric->name);
    if (!hl_profile_metric(profile, id)->is_exact)
        return hl_fail(error, HL_ERROR_FAILED, "--%s cannot be checked, as this run only estimated `%s`",
                       budget->option, budget->metric->name);
    if (!hl_heap_check_known(profile, budget->metric, error)) {
        g_prefix_error(error, "--%s cannot be checked: ", budget->option);
        return FALSE;
    }
    budget->value = hl_profile_total(profile, id);
    budget->is_exceeded = budget->value > budget->limit;
    return TRUE;
}
