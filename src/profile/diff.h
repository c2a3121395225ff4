/* What changed between two Readings, with functions matched across a rebuild. */
#pragma once

#include "profile/reading.h"

typedef enum { HL_OLD, HL_NEW, HL_SIDES } HlSide;

typedef struct {
    guint32 function[HL_SIDES]; /* its id in each Reading's profile; HL_NO_ID where that has none */
    double self[HL_SIDES];
    double total[HL_SIDES];
    double calls[HL_SIDES]; /* if both are traces */
    gboolean is_noise;      /* sampling alone could have made the change in `self` */
    gboolean is_gone;       /* the new binary is known to have no code of it */
} HlDiffRow;

typedef struct {
    const HlReading *readings[HL_SIDES];
    double total[HL_SIDES];
    gboolean is_noise;
    gboolean has_calls;
    double calls[HL_SIDES];
    GArray *rows;                /* HlDiffRow, the largest change in `self` first */
    guint32 *partners[HL_SIDES]; /* for each function of that side: its id on the other, or HL_NO_ID */
} HlDiff;

/* Borrows the readings, whose metrics must be alike. Unless `totals` is NULL, each side is scaled so
 * that it sums to its entry there: for runs that did different amounts of work. */
HlDiff *hl_diff_new(const HlReading *old, const HlReading *new, const double *totals, GError **error);
void hl_diff_free(HlDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlDiff, hl_diff_free)

/* Sets `is_gone`, for the largest changes. This may open and search the new binary. */
void hl_diff_find_gone(HlDiff *diff);

/* Puts the HlDiffRow with the largest change in `self` first. */
void hl_diff_sort_rows(GArray *rows);

/* The side by which a row is named. */
static inline HlSide hl_diff_side(const HlDiffRow *row)
{
    return row->function[HL_NEW] == HL_NO_ID ? HL_OLD : HL_NEW;
}
