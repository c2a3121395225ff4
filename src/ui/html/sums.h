/* A profile's samples, summed as coarsely as the page's filters allow.
 *
 * The page filters by thread and by time, so one row holds the samples that share a stack, a thread and one
 * of a few equal steps of the run. An interval is shared out among the steps that it spans. For each metric
 * the rows add up to its Reading's total, so the page agrees with every other view. */
#pragma once

#include "profile/reading.h"
#include "ui/json/json.h"

#define HL_TIME_STEPS 100

typedef struct {
    GPtrArray *readings; /* one for each metric of the page, all under the same filters */
    guint steps;
    GArray *stacks; /* guint32: the profile's id of each stack that has a row; the page numbers them so */
    GArray *rows;
    GArray *values; /* double: for each row, each metric */
} HlPageSums;

/* Takes `readings`. `steps` is at most HL_TIME_STEPS. */
HlPageSums *hl_page_sums_new(GPtrArray *readings, guint steps);
void hl_page_sums_free(HlPageSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlPageSums, hl_page_sums_free)

/* guint32: the page's numbers of the stacks, the one with the greatest share of the metrics first. */
GArray *hl_page_sums_heaviest_stacks(const HlPageSums *sums);

/* Sets "stacks", "places", "steps" and "metrics", which web/model.js reads. */
void hl_page_sums_add_to(const HlPageSums *sums, json_object *object);
