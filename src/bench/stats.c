/* Order statistics, and the distribution that says which ones bound an interval. */
#include "bench/stats.h"

#include "base/arrays.h"

#include <math.h>
#include <stdlib.h>

#define FENCE 1.5

static int compare_doubles(const void *a, const void *b)
{
    double left = *(const double *)a;
    double right = *(const double *)b;
    return isnan(left) || isnan(right) ? !isnan(right) - !isnan(left) : HL_COMPARE(left, right);
}

void hl_sort_doubles(double *values, guint count)
{
    if (count)
        qsort(values, count, sizeof *values, compare_doubles);
}

guint hl_fewest_values(double risk)
{
    return (guint)ceil(log2(2 / risk));
}

double hl_quantile(const double *sorted, guint count, double share)
{
    double position = share * (count - 1);
    guint below = (guint)position;
    return sorted[below] + (position - below) * (sorted[MIN(below + 1, count - 1)] - sorted[below]);
}

guint hl_count_outliers(const double *sorted, guint count)
{
    double lower = hl_quantile(sorted, count, 0.25);
    double upper = hl_quantile(sorted, count, 0.75);
    guint outliers = 0;
    for (guint i = 0; i < count; i++)
        outliers += MAX(lower - sorted[i], sorted[i] - upper) > FENCE * (upper - lower);
    return outliers;
}

HlEstimate hl_estimate_median(const double *sorted, guint count, double risk)
{
    guint rank = 0;
    double log_chance = -(double)count * G_LN2;
    double tail = exp(log_chance);
    while (tail <= risk / 2) {
        log_chance += log((double)(count - rank) / (rank + 1));
        tail += exp(log_chance);
        rank++;
    }
    return (HlEstimate){hl_quantile(sorted, count, 0.5), rank ? sorted[rank - 1] : -INFINITY,
                        rank ? sorted[count - rank] : INFINITY};
}
