/* A table of changes, the largest first. */
#include "ui/text/diff.h"

#include "base/units.h"
#include "ui/text/parts.h"

#include <math.h>

#define FIGURE_WIDTH 11
#define SHARE_WIDTH 11
#define WIDTH_FOR_SIDES 76
#define MARKS_WIDTH 9

static gboolean has_room_for_sides(const HlPage *page)
{
    return page->width >= WIDTH_FOR_SIDES;
}

static char *describe_change(const HlDiffRow *row)
{
    const double *values = row->self;
    if (values[HL_OLD] == values[HL_NEW])
        return g_strdup("");
    if (values[HL_OLD] == 0)
        return g_strdup("new");
    if (values[HL_NEW] == 0)
        return g_strdup(row->is_gone ? "gone" : "no samples");
    return g_strdup_printf("%+.0f%%", 100 * (values[HL_NEW] - values[HL_OLD]) / values[HL_OLD]);
}

static void put_change(HlPage *page, const HlDiffRow *row, HlValueUnit unit, guint width)
{
    const double *values = row->self;
    double change = values[HL_NEW] - values[HL_OLD];
    HlStyle style = row->is_noise || change == 0 ? HL_DIM : change > 0 ? HL_HOT : HL_GOOD;
    g_autofree char *amount =
        g_strconcat(change < 0 ? "-" : "+", hl_format_value(fabs(change), unit).text, NULL);
    g_autofree char *share =
        row->is_noise && !has_room_for_sides(page) ? g_strdup("noise") : describe_change(row);
    hl_put_right(page, style, amount, width);
    hl_put_right(page, style, share, SHARE_WIDTH);
    for (HlSide side = 0; side < HL_SIDES && has_room_for_sides(page); side++)
        hl_put_right(page, HL_PLAIN, values[side] != 0 ? hl_format_value(values[side], unit).text : "",
                     width);
    hl_put(page, HL_PLAIN, "  ");
}

static void end_row(HlPage *page, gboolean is_noise)
{
    hl_put(page, HL_DIM, is_noise && has_room_for_sides(page) ? "  (noise)" : "");
    hl_end_line(page);
}

static void put_function(HlPage *page, const HlDiff *diff, const HlDiffRow *row)
{
    const HlReading *reading = diff->readings[hl_diff_side(row)];
    guint32 id = row->function[hl_diff_side(row)];
    const HlFunction *function = hl_profile_function(reading->profile, id);
    g_autofree char *label = hl_function_label(reading, id);
    g_autofree char *place = hl_place_text(function->file, function->line);
    hl_put_name(page, hl_profile_is_own(reading->profile, id) ? HL_NAME : HL_PLAIN, label,
                page->width -
                    MIN(page->column + (row->is_noise && has_room_for_sides(page) ? MARKS_WIDTH : 0),
                        page->width - 1));
    if (*place && page->column + hl_text_width(place) + MARKS_WIDTH + 2 <= page->width)
        hl_putf(page, HL_DIM, "  %s", place);
}

/* Shows the `self` of each of `rows`, and of `whole`. */
static void put_changes(HlPage *page, const HlDiff *diff, const HlDiffRow *whole, GArray *rows,
                        HlValueUnit unit, guint limit)
{
    /* A count is spelled out, however large it is, and needs room for its sign. */
    double largest = MAX(whole->self[HL_OLD], whole->self[HL_NEW]);
    guint width = MAX(FIGURE_WIDTH, hl_text_width(hl_format_value(largest, unit).text) + 2);
    hl_put_right(page, HL_DIM, "change", width);
    hl_pad_to(page, width + SHARE_WIDTH);
    if (has_room_for_sides(page))
        hl_putf(page, HL_DIM, "%*s%*s", (int)width, "old", (int)width, "new");
    hl_put(page, HL_DIM, "  function");
    hl_end_line(page);
    put_change(page, whole, unit, width);
    hl_put(page, HL_BOLD, "in all");
    end_row(page, whole->is_noise);
    guint changed = 0;
    for (guint i = 0; i < rows->len; i++) {
        const HlDiffRow *row = hl_at(rows, HlDiffRow, i);
        if (row->self[HL_OLD] == row->self[HL_NEW] || changed++ >= limit)
            continue;
        put_change(page, row, unit, width);
        put_function(page, diff, row);
        end_row(page, row->is_noise);
    }
    if (changed > limit) {
        hl_putf(page, HL_DIM, "  and %u smaller change%s", changed - limit, hl_plural(changed - limit));
        hl_end_line(page);
    }
}

static void put_changes_in_calls(HlPage *page, const HlDiff *diff, guint limit)
{
    g_autoptr(GArray) rows = g_array_copy(diff->rows);
    for (guint i = 0; i < rows->len; i++) {
        HlDiffRow *row = hl_at(rows, HlDiffRow, i);
        memcpy(row->self, row->calls, sizeof row->self);
    }
    hl_diff_sort_rows(rows);
    hl_end_line(page);
    hl_put(page, HL_BOLD, "Calls");
    hl_end_line(page);
    put_changes(page, diff, &(HlDiffRow){.self = {diff->calls[HL_OLD], diff->calls[HL_NEW]}}, rows,
                HL_UNIT_COUNT, limit);
}

void hl_text_diff(HlPage *page, const HlDiff *diff, guint limit)
{
    HlValueUnit unit = diff->readings[HL_NEW]->metric->unit;
    HlDiffRow whole = {.self = {diff->total[HL_OLD], diff->total[HL_NEW]}, .is_noise = diff->is_noise};
    put_changes(page, diff, &whole, diff->rows, unit, limit);
    if (diff->has_calls && unit != HL_UNIT_COUNT)
        put_changes_in_calls(page, diff, limit);
}

void hl_text_diff_heading(HlPage *page, const HlDiff *diff)
{
    for (HlSide side = 0; side < HL_SIDES; side++) {
        hl_put(page, HL_DIM, side == HL_OLD ? "old  " : "new  ");
        hl_put_heading(page, diff->readings[side]);
    }
    hl_end_line(page);
}
