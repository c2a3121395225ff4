/* Draws live bytes over time, with a line each for resident memory and the top sites. */
#include "ui/text/heap.h"

#include "base/units.h"

#define COLUMNS 48
#define ROWS 6
#define LABEL_WIDTH 8
#define SITES 3
#define LEAST_SHARE 0.02

typedef struct {
    double columns[COLUMNS];
    double most;
} Curve;

/* A column shows the most of the intervals that it touches. */
static void add_interval(Curve *curve, GArray *timeline, guint index, double value)
{
    double length = MAX(1, (double)hl_last(timeline, HlHeapInterval)->end) / COLUMNS;
    double start = index ? (double)hl_at(timeline, HlHeapInterval, index - 1)->end : 0;
    double end = (double)hl_at(timeline, HlHeapInterval, index)->end;
    for (guint i = (guint)MIN(start / length, COLUMNS - 1); i < COLUMNS && i * length <= end; i++)
        curve->columns[i] = MAX(curve->columns[i], value);
    curve->most = MAX(curve->most, value);
}

/* Leaves the last line open. */
static void put_curve(HlPage *page, HlStyle style, const Curve *curve, guint rows)
{
    static const char *const eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    for (guint row = rows; row-- > 0;) {
        hl_put_right(page, HL_DIM, row + 1 == rows ? hl_format_bytes(curve->most).text : "", LABEL_WIDTH);
        hl_put(page, HL_DIM, " │");
        g_autoptr(GString) text = g_string_new(NULL);
        for (guint i = 0; i < COLUMNS; i++) {
            double height =
                curve->columns[i] > 0 ? MAX(1, curve->columns[i] / curve->most * rows * 8 + 0.5) : 0;
            g_string_append(text, eighths[(int)CLAMP(height - row * 8, 0, 8)]);
        }
        hl_put(page, style, g_strchomp(text->str));
        if (row > 0)
            hl_end_line(page);
    }
}

static void put_caption(HlPage *page, const char *text)
{
    hl_pad_to(page, LABEL_WIDTH + 2 + COLUMNS + 1);
    hl_put_head(page, HL_DIM, text, MAX(page->width, page->column + 1) - page->column);
    hl_end_line(page);
}

void hl_text_timeline(HlPage *page, const HlSites *sites)
{
    GArray *timeline = sites->heap->timeline;
    Curve live = {0};
    Curve resident = {0};
    double last_resident = 0;
    for (guint i = 0; i < timeline->len; i++) {
        const HlHeapInterval *interval = hl_at(timeline, HlHeapInterval, i);
        last_resident = interval->resident ? (double)interval->resident : last_resident;
        add_interval(&live, timeline, i, (double)interval->most);
        add_interval(&resident, timeline, i, last_resident);
    }
    if (live.most == 0 && resident.most == 0)
        return;
    hl_end_line(page);
    if (live.most > 0) {
        put_curve(page, HL_WARM, &live, ROWS);
        put_caption(page, "live bytes");
    }
    g_autoptr(GPtrArray) top = hl_sites_on_timeline(sites, SITES);
    for (guint i = 0; i < top->len; i++) {
        const HlSite *site = top->pdata[i];
        Curve curve = {0};
        for (guint j = 0; j < timeline->len; j++)
            add_interval(&curve, timeline, j, (double)site->most[j]);
        if (curve.most < LEAST_SHARE * live.most)
            break;
        g_autofree char *text = hl_site_text(sites->reading, &site->place);
        put_curve(page, HL_NAME, &curve, 1);
        put_caption(page, text);
    }
    if (resident.most > 0) {
        put_curve(page, HL_DIM, &resident, sites->heap->flags & HL_HEAP_IS_BLIND ? ROWS : 1);
        put_caption(page, "resident (RSS)");
    }
    hl_put_right(page, HL_DIM, "0", LABEL_WIDTH + 2);
    hl_put_right(page, HL_DIM, hl_format_time((double)hl_last(timeline, HlHeapInterval)->end).text, COLUMNS);
    hl_end_line(page);
}
