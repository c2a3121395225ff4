/* Columns, diffs and callers. */
#include "ui/text/compare.h"

#include "base/units.h"
#include "module/name_parts.h"
#include "ui/text/parts.h"

#define CONTEXT_ROWS 3
#define NARROWEST_COLUMN 48
#define DIVIDER " │ "

/* A column is a listing as it is drawn alone, without colour so that it can be cut. */
static GStrv draw_column(const HlListing *listing, const char *title, const HlListingStyle *style,
                         guint width)
{
    g_autoptr(HlPage) page = hl_page_new(FALSE, width);
    hl_put(page, HL_PLAIN, *title ? title : "the usual build");
    hl_end_line(page);
    hl_text_listing_heading(page, listing, style, 1, 1);
    hl_end_line(page);
    hl_text_listing(page, listing, style);
    return g_strsplit(g_strchomp(page->text->str), "\n", -1);
}

static guint widest_line(char *const *lines)
{
    guint width = 0;
    for (; *lines; lines++)
        width = MAX(width, hl_text_width(*lines));
    return width;
}

/* Columns that do not fit the terminal go below the others, so that few operands are cut. */
void hl_text_columns(HlPage *page, GPtrArray *listings, GPtrArray *titles, const HlListingStyle *style)
{
    guint divider = hl_text_width(DIVIDER);
    guint across = page->is_endless ? listings->len : MAX(2, (page->width + divider) / NARROWEST_COLUMN);
    guint width =
        page->is_endless ? page->width : (page->width + divider) / MIN(across, listings->len) - divider;
    for (guint first = 0; first < listings->len; first += across) {
        guint count = MIN(across, listings->len - first);
        g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
        g_autofree guint *heights = g_new0(guint, count);
        g_autofree guint *widths = g_new0(guint, count);
        guint height = 0;
        for (guint i = 0; i < count; i++) {
            g_ptr_array_add(columns,
                            draw_column(listings->pdata[first + i], titles->pdata[first + i], style, width));
            heights[i] = g_strv_length(columns->pdata[i]);
            widths[i] = MIN(width, widest_line(columns->pdata[i]));
            height = MAX(height, heights[i]);
        }
        if (first > 0)
            hl_end_line(page);
        for (guint row = 0; row < height; row++) {
            for (guint i = 0, left = 0; i < count; left += widths[i++] + divider) {
                if (i > 0) {
                    hl_pad_to(page, left - divider);
                    hl_put(page, HL_DIM, DIVIDER);
                }
                if (row < heights[i])
                    hl_put_head(page, row ? HL_PLAIN : HL_COMMAND, ((GStrv)columns->pdata[i])[row],
                                widths[i]);
            }
            hl_end_line(page);
        }
    }
}

static gboolean is_near_change(GArray *edits, guint index)
{
    for (guint i = index - MIN(index, CONTEXT_ROWS); i < edits->len && i <= index + CONTEXT_ROWS; i++)
        if (hl_at(edits, HlEdit, i)->sign != ' ')
            return TRUE;
    return FALSE;
}

void hl_text_changes(HlPage *page, const HlChanges *changes)
{
    if (!changes->has_changes) {
        hl_put_lines(page, HL_GOOD, "no change since the previous build", 0);
        return;
    }
    hl_end_line(page);
    for (guint i = 0; i < changes->edits->len; i++) {
        const HlEdit *edit = hl_at(changes->edits, HlEdit, i);
        if (!is_near_change(changes->edits, i)) {
            if (i == 0 || is_near_change(changes->edits, i - 1))
                hl_put_lines(page, HL_DIM, "           ⋮", 0);
            continue;
        }
        HlStyle style = edit->sign == '+' ? HL_GOOD : edit->sign == '-' ? HL_HOT : HL_PLAIN;
        hl_putf(page, style, "%c", edit->sign);
        hl_putf(page, HL_DIM, "%5.0u ", edit->row->line);
        hl_putf(page, style, "%s%s", edit->row->is_label ? "" : "    ", edit->row->text);
        hl_end_line(page);
    }
    hl_end_line(page);
    hl_putf(page, HL_DIM, "%u instruction%s removed and %u added since the previous build", changes->removed,
            hl_plural(changes->removed), changes->added);
    hl_end_line(page);
}

void hl_text_callers(HlPage *page, const HlFunction *function, GArray *callers)
{
    hl_put(page, HL_COMMAND, function->name);
    hl_put_lines(page, HL_PLAIN, callers->len ? " is used by:" : " has no callers that name it in this build",
                 0);
    for (guint i = 0; i < callers->len; i++) {
        const HlCaller *caller = hl_at(callers, HlCaller, i);
        g_autofree char *name = hl_name_shorten(caller->function->name);
        g_autofree char *host = hl_name_shorten(caller->host->name);
        g_autofree char *place = hl_place_text(caller->file, caller->line);
        hl_putf(page, HL_NAME, "  %s", name);
        hl_putf(page, HL_DIM, "  %s  ", place);
        hl_putf(page, HL_PLAIN, "%s%s", hl_use_text(caller->use),
                caller->use == HL_USE_TAKES_ADDRESS ? "" : " it");
        if (caller->count > 1)
            hl_putf(page, HL_PLAIN, " in %u places", caller->count);
        if (!hl_function_equal(caller->host, caller->function))
            hl_putf(page, HL_DIM, ", inside %s", host);
        hl_end_line(page);
    }
}
