/* Draws a timeline. Each activity has a letter as well as a colour, so that it can be read in a file too. */
#include "ui/text/waits.h"

#include "base/units.h"

#define LEAST_LANE_COLUMN 15
#define USUAL_LANE_COLUMN 25
#define TOTAL_WIDTH 9
#define FEWEST_STEPS 16
#define MOST_STEPS 100

typedef struct {
    const char *sign;
    HlStyle style;
    const char *meaning;
} Shade;

static const Shade shades[HL_SHADES] = {
    [HL_WAIT_OTHER] = {"?", HL_PLAIN, "other"},    [HL_WAIT_SLEEP] = {"z", HL_NAME, "sleep"},
    [HL_WAIT_LOCK] = {"L", HL_HOT, "lock"},        [HL_WAIT_CONDITION] = {"c", HL_LABEL, "condition"},
    [HL_WAIT_IO] = {"i", HL_MNEMONIC, "io"},       [HL_WAIT_POLL] = {"p", HL_MNEMONIC, "poll"},
    [HL_WAIT_THREAD] = {"t", HL_LABEL, "thread"},  [HL_WAIT_CHILD] = {"w", HL_LABEL, "child"},
    [HL_WAIT_SCHEDULER] = {"r", HL_WARM, "ready"}, [HL_SHADE_RUNNING] = {"█", HL_GOOD, "running"},
    [HL_SHADE_IDLE] = {"·", HL_DIM, "idle"},
};

/* Where the lanes start. On a narrow page the names give up some of their room. */
static guint lane_column(guint page_width)
{
    return CLAMP(page_width / 3, LEAST_LANE_COLUMN, USUAL_LANE_COLUMN);
}

guint hl_text_lane_steps(guint page_width)
{
    guint margins = lane_column(page_width) + TOTAL_WIDTH;
    return CLAMP(page_width, margins + FEWEST_STEPS, margins + MOST_STEPS) - margins;
}

static const char *sign_of(HlLaneLook look)
{
    static const char *const heights[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    if (look.fill == 0)
        return " ";
    if (look.shade == HL_SHADE_RUNNING)
        return heights[MIN((guint)(look.fill * G_N_ELEMENTS(heights)), G_N_ELEMENTS(heights) - 1)];
    return shades[look.shade].sign;
}

static void put_lane(HlPage *page, const HlLanes *lanes, const HlThreadLane *lane, gboolean *is_used)
{
    g_autofree char *which =
        lane->id ? g_strdup_printf(" %u", lane->id) : g_strdup_printf(" ×%u", lane->threads->len);
    guint name_width = lane_column(page->width) - 1;
    hl_put_head(page, HL_BOLD, lane->name, name_width - hl_text_width(which));
    hl_put(page, HL_DIM, which);
    hl_pad_to(page, lane_column(page->width));
    for (guint step = 0; step < lanes->steps; step++) {
        HlLaneLook look = hl_lane_look(lanes, lane, step);
        hl_put(page, shades[look.shade].style, sign_of(look));
        is_used[look.shade] |= look.fill > 0;
    }
    hl_put_right(page, HL_PLAIN,
                 hl_metric_figure(lanes->reading->metric, lane->totals[HL_SHADE_RUNNING]).text, TOTAL_WIDTH);
    hl_end_line(page);
}

/* A trace knows when a thread was in a call, whether it ran or waited there. */
static const char *meaning_of(const HlLanes *lanes, guint shade)
{
    return shade == HL_SHADE_RUNNING && lanes->reading->profile->trace ? "in calls" : shades[shade].meaning;
}

static void put_axis(HlPage *page, const HlLanes *lanes, HlRange chosen)
{
    guint end = lane_column(page->width) + lanes->steps;
    hl_pad_to(page, lane_column(page->width));
    hl_put(page, HL_DIM, lanes->time.start ? hl_format_time((double)lanes->time.start).text : "0");
    hl_put_right(page, HL_DIM, hl_format_time((double)lanes->time.end).text, end - page->column);
    hl_put_right(page, HL_DIM, meaning_of(lanes, HL_SHADE_RUNNING), TOTAL_WIDTH);
    hl_end_line(page);
    hl_pad_to(page, lane_column(page->width));
    for (guint step = 0; step < lanes->steps; step++)
        hl_put(page, hl_range_has(chosen, step) ? HL_WARM : HL_DIM, hl_range_has(chosen, step) ? "━" : "─");
    hl_end_line(page);
}

void hl_text_lanes(HlPage *page, const HlLanes *lanes, HlRange chosen)
{
    gboolean is_used[HL_SHADES] = {0};
    put_axis(page, lanes, chosen);
    for (guint i = 0; i < lanes->lanes->len; i++) {
        hl_page_mark(page, (HlMark){.lane = i + 1});
        put_lane(page, lanes, hl_at(lanes->lanes, HlThreadLane, i), is_used);
    }
    hl_end_line(page);
    for (guint shade = HL_SHADES; shade-- > 0;) {
        if (!is_used[shade])
            continue;
        hl_put(page, HL_PLAIN, page->column ? "  " : "");
        hl_put(page, shades[shade].style, shades[shade].sign);
        hl_putf(page, HL_DIM, " %s", meaning_of(lanes, shade));
    }
    hl_end_line(page);
}
