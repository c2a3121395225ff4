/* Order statistics, and the distributions that say which ones bound an interval. */
#include "bench/stats.h"

#include "base/arrays.h"

#include <math.h>
#include <stdlib.h>

/* Above this the normal curve stands in for the signed-rank distribution. It errs on the wide side. */
#define MOST_EXACT 200
#define FENCE 1.5
#define BISECTIONS 100

static int compare_doubles(const void *a, const void *b)
{
    return HL_COMPARE(*(const double *)a, *(const double *)b);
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
    for (double tail = exp(log_chance); tail <= risk / 2; tail += exp(log_chance)) {
        log_chance += log((double)(count - rank) / (rank + 1));
        rank++;
    }
    return (HlEstimate){hl_quantile(sorted, count, 0.5), rank ? sorted[rank - 1] : -INFINITY,
                        rank ? sorted[count - rank] : INFINITY};
}

/* How many of the lowest rank sums have a chance of at most `tail` together. */
static guint64 signed_rank_limit(guint count, double tail)
{
    double n = count;
    guint64 half = (guint64)count * (count + 1) / 4;
    guint64 limit = 0;
    if (count > MOST_EXACT) {
        double spread = sqrt(n * (n + 1) * (2 * n + 1) / 24);
        for (guint64 step = G_GUINT64_CONSTANT(1) << g_bit_storage(half); step; step /= 2)
            if (erfc((n * (n + 1) / 4 - (double)(limit + step) + 0.5) / spread / G_SQRT2) / 2 <= tail)
                limit += step;
        return limit;
    }
    g_autofree double *chances = g_new0(double, half + 1);
    chances[0] = ldexp(1, -(int)count);
    for (guint rank = 1; rank <= count; rank++)
        for (guint64 sum = half; sum >= rank; sum--)
            chances[sum] += chances[sum - rank];
    for (double below = 0; limit <= half && (below += chances[limit]) <= tail;)
        limit++;
    return limit;
}

/* Of the means of all pairs, each value with itself too, the `rank`th from 1. They are too many to list. */
static double pair_mean(const double *sorted, guint count, guint64 rank)
{
    double low = sorted[0];
    double high = sorted[count - 1];
    for (guint i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        guint64 at_most = 0;
        for (guint first = 0, end = count; first < end;) {
            if (sorted[first] + sorted[end - 1] > 2 * middle)
                end--;
            else
                at_most += end - first++;
        }
        *(at_most >= rank ? &high : &low) = middle;
    }
    return high;
}

HlEstimate hl_estimate_shift(const double *sorted, guint count, double risk)
{
    guint64 pairs = (guint64)count * (count + 1) / 2;
    guint64 rank = signed_rank_limit(count, risk / 2);
    return (HlEstimate){
        (pair_mean(sorted, count, (pairs + 1) / 2) + pair_mean(sorted, count, pairs / 2 + 1)) / 2,
        rank ? pair_mean(sorted, count, rank) : -INFINITY,
        rank ? pair_mean(sorted, count, pairs + 1 - rank) : INFINITY};
}
