/* Estimates that assume no distribution: timings have a tight core and long tails. On such data the sign test
 * gives narrower intervals than the signed-rank test or Student's. */
#pragma once

#include <glib.h>

/* With too few values for an interval, its ends are infinite. */
typedef struct {
    double value;
    double low;
    double high;
} HlEstimate;

/* All of these take at least one value, in rising order. `risk` is the chance that the interval misses. */

double hl_quantile(const double *sorted, guint count, double share);

/* The median, between the order statistics that the sign test gives. */
HlEstimate hl_estimate_median(const double *sorted, guint count, double risk);

/* Those beyond Tukey's fences. */
guint hl_count_outliers(const double *sorted, guint count);

void hl_sort_doubles(double *values, guint count);

/* Fewer values give no interval at that risk. */
guint hl_fewest_values(double risk);
