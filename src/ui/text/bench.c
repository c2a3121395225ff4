/* A table of results with only the columns that have something to say, and a line for each verdict. */
#include "ui/text/bench.h"

#include "base/units.h"
#include "module/name_parts.h"
#include "ui/text/diff.h"
#include "ui/text/parts.h"

#include <math.h>

#define GAP 2
#define NARROWEST_NAME 16
#define MOST_CHANGES 10
#define MOST_COUNT_CHANGES 5
#define COUNT_WIDTH 14
#define PROGRESS_WIDTH 20
#define PROFILE_DIFF_ROWS 10

enum { MEDIAN, INSTRUCTIONS, INTERVAL, GROWTH, WALL, CPU, RSS, ALLOCATIONS, BYTES, RUNS, OUTLIERS, COLUMNS };

static HlFigure format_interval(double share)
{
    HlFigure figure;
    g_snprintf(figure.text, sizeof figure.text, "±%.1f%%", 100 * share);
    return figure;
}

static HlFigure format_growth(double power)
{
    HlFigure figure;
    g_snprintf(figure.text, sizeof figure.text, "n^%.1f", round(10 * power) / 10 + 0.0);
    return figure;
}

static const struct {
    const char *title;
    HlStyle style;
    HlFigure (*format)(double value);
} columns[COLUMNS] = {
    {"median", HL_BOLD, hl_format_time},   {"instructions", HL_BOLD, hl_format_count},
    {"", HL_DIM, format_interval},         {"growth", HL_PLAIN, format_growth},
    {"wall", HL_PLAIN, hl_format_time},    {"CPU", HL_PLAIN, hl_format_time},
    {"RSS", HL_PLAIN, hl_format_bytes},    {"allocs", HL_PLAIN, hl_format_count},
    {"bytes", HL_PLAIN, hl_format_bytes},  {"runs", HL_DIM, hl_format_count},
    {"outliers", HL_DIM, hl_format_count},
};

static HlFigure cell_of(const HlResult *result, HlClock clock, guint column)
{
    HlEstimate time = result->time;
    gboolean is_counted = clock == HL_CLOCK_INSTRUCTIONS;
    const double values[COLUMNS] = {
        [MEDIAN] = is_counted ? NAN : time.value,
        [INSTRUCTIONS] = result->instructions,
        [INTERVAL] = is_counted && hl_result_repeats(result)
                         ? NAN
                         : MAX(time.high - time.value, time.value - time.low) / time.value,
        [GROWTH] = result->growth,
        [WALL] = clock == HL_CLOCK_WALL ? NAN : result->wall,
        [CPU] = clock == HL_CLOCK_CPU ? NAN : result->cpu,
        [RSS] = result->rss,
        [ALLOCATIONS] = result->allocations,
        [BYTES] = result->allocated,
        [RUNS] = result->timings->len,
        [OUTLIERS] = result->outliers ? (double)result->outliers : NAN,
    };
    return isfinite(values[column]) ? columns[column].format(values[column]) : (HlFigure){""};
}

typedef struct {
    guint name;
    guint variant;
    guint cells[COLUMNS]; /* with the gap before; 0 for one that is left out */
} Widths;

static Widths measure(const HlPage *page, const HlMeasurement *measurement)
{
    Widths widths = {0};
    for (guint i = 0; i < measurement->results->len; i++) {
        const HlResult *result = measurement->results->pdata[i];
        widths.name = MAX(widths.name, hl_text_width(result->title));
        widths.variant = MAX(widths.variant, result->variant ? hl_text_width(result->variant) + GAP : 0);
        for (guint j = 0; result->timings->len && j < COLUMNS; j++) {
            guint width = hl_text_width(cell_of(result, measurement->clock, j).text);
            if (width)
                widths.cells[j] = MAX(widths.cells[j], GAP + MAX(width, hl_text_width(columns[j].title)));
        }
    }
    guint rest = widths.variant;
    for (guint j = 0; j < COLUMNS; j++)
        rest += widths.cells[j];
    for (guint j = OUTLIERS; j >= RUNS && rest + MIN(widths.name, NARROWEST_NAME) > page->width; j--) {
        rest -= widths.cells[j];
        widths.cells[j] = 0;
    }
    widths.name = MIN(widths.name, MAX(page->width, rest + NARROWEST_NAME) - rest);
    return widths;
}

/* A name that is too long gets a line to itself: commands often differ only in the part that would be cut. */
static void put_name(HlPage *page, const Widths *widths, const char *name, const char *variant)
{
    hl_put(page, HL_NAME, name);
    if (page->column > widths->name)
        hl_end_line(page);
    hl_pad_to(page, widths->name + (variant ? GAP : 0));
    hl_put(page, HL_PLAIN, variant ? variant : "");
}

static void put_results(HlPage *page, const HlMeasurement *measurement, const Widths *widths)
{
    hl_pad_to(page, widths->name + widths->variant);
    for (guint j = 0; j < COLUMNS; j++)
        if (widths->cells[j])
            hl_put_right(page, HL_DIM, columns[j].title, widths->cells[j]);
    hl_end_line(page);
    const char *last = "";
    for (guint i = 0; i < measurement->results->len; i++) {
        const HlResult *result = measurement->results->pdata[i];
        if (result->timings->len == 0)
            continue;
        put_name(page, widths, result->variant && strcmp(last, result->title) == 0 ? "" : result->title,
                 result->variant);
        hl_pad_to(page, widths->name + widths->variant);
        last = result->title;
        for (guint j = 0; j < COLUMNS; j++)
            if (widths->cells[j])
                hl_put_right(page, columns[j].style, cell_of(result, measurement->clock, j).text,
                             widths->cells[j]);
        hl_end_line(page);
    }
}

static void put_verdict(HlPage *page, const HlComparison *comparison, const HlMeasurement *measurement)
{
    static const HlStyle styles[] = {
        [HL_UNCLEAR] = HL_WARM, [HL_SAME] = HL_PLAIN, [HL_FASTER] = HL_GOOD, [HL_SLOWER] = HL_HOT};
    HlEstimate ratio = comparison->ratio;
    double saved = comparison->baseline->allocations - comparison->candidate->allocations;
    gboolean has_steadier_clock = measurement->clock == HL_CLOCK_WALL && comparison->candidate->cpu > 0;
    guint indent = page->column + GAP;
    hl_putf(page, styles[comparison->verdict], "  %-7s", hl_verdict_name(comparison->verdict));
    gboolean is_counted = measurement->clock == HL_CLOCK_INSTRUCTIONS;
    gboolean is_exact =
        is_counted && hl_result_repeats(comparison->baseline) && hl_result_repeats(comparison->candidate);
    int decimals = is_counted ? 2 : 1;
    hl_putf(page, HL_BOLD, " %+6.*f%%", decimals, 100 * (ratio.value - 1));
    if (isfinite(ratio.high) && !is_exact)
        hl_putf(page, HL_DIM, " (%+.*f%% to %+.*f%%)", decimals, 100 * (ratio.low - 1), decimals,
                100 * (ratio.high - 1));
    if (comparison->verdict == HL_SAME && !is_counted)
        hl_putf(page, HL_PLAIN, ", within ±%g%%", 100 * measurement->margin);
    if (fabs(saved) > 0)
        hl_putf(page, HL_PLAIN, ", %s %s allocation%s", hl_format_count(fabs(saved)).text,
                saved > 0 ? "fewer" : "more", hl_plural((guint64)fabs(saved)));
    if (comparison->baseline->is_stored)
        hl_put(page, HL_WARM, ", against stored numbers");
    hl_end_line(page);
    if (comparison->verdict == HL_UNCLEAR && !comparison->baseline->is_stored && !is_counted) {
        hl_pad_to(page, indent);
        hl_putf(page, HL_DIM, "for a clear verdict, try --runs %u%s", comparison->runs_needed,
                !isfinite(ratio.high) ? " or more"
                : has_steadier_clock  ? ", --clock cpu, or a quieter machine"
                                      : ", or a quieter machine");
        hl_end_line(page);
    }
}

static void put_comparisons(HlPage *page, const HlMeasurement *measurement, const Widths *widths)
{
    static const char *const titles[] = {
        [HL_CLOCK_WALL] = "Time", [HL_CLOCK_CPU] = "CPU time", [HL_CLOCK_INSTRUCTIONS] = "Instructions"};
    const char *last = NULL;
    gboolean has_several = FALSE;
    GArray *comparisons = measurement->comparisons;
    for (guint i = 1; i < comparisons->len; i++)
        has_several |= g_strcmp0(hl_at(comparisons, HlComparison, i)->candidate->variant,
                                 hl_at(comparisons, HlComparison, 0)->candidate->variant) != 0;
    for (guint i = 0; i < comparisons->len; i++) {
        const HlComparison *comparison = hl_at(comparisons, HlComparison, i);
        const HlResult *baseline = comparison->baseline;
        const char *against = baseline->variant ? baseline->variant : baseline->title;
        if (g_strcmp0(last, against) != 0) {
            hl_end_line(page);
            hl_putf(page, HL_BOLD, "%s against %s", titles[measurement->clock], against);
            hl_end_line(page);
        }
        last = against;
        put_name(page, widths, comparison->candidate->title,
                 has_several ? comparison->candidate->variant : NULL);
        hl_pad_to(page, widths->name + (has_several ? widths->variant : 0));
        put_verdict(page, comparison, measurement);
    }
}

static void put_consequences(HlPage *page, GPtrArray *names)
{
    if (names->len == 0)
        return;
    g_autofree char *first = hl_name_shorten(names->pdata[0]);
    hl_putf(page, HL_DIM, "    through inlining, also %s", first);
    if (names->len > 1)
        hl_putf(page, HL_DIM, " and %u more", names->len - 1);
    hl_end_line(page);
}

static void put_count_changes(HlPage *page, const HlResult *result)
{
    GArray *changes = result->count_changes;
    if (changes->len == 0)
        return;
    hl_end_line(page);
    hl_putf(page, HL_BOLD, "Functions whose counts changed in %s", result->title);
    hl_end_line(page);
    for (guint i = 0; i < MIN(changes->len, MOST_COUNT_CHANGES); i++) {
        const HlCountChange *change = hl_at(changes, HlCountChange, i);
        double more = change->counts[HL_NEW] - change->counts[HL_OLD];
        g_autofree char *figure = g_strconcat(more > 0 ? "+" : "-", hl_format_count(fabs(more)).text, NULL);
        g_autofree char *name = hl_name_shorten(change->name);
        hl_put_right(page, more > 0 ? HL_HOT : HL_GOOD, figure, COUNT_WIDTH);
        hl_putf(page, HL_NAME, "  %s", name);
        hl_putf(page, HL_DIM, "  %s, was %s", hl_format_count(change->counts[HL_NEW]).text,
                hl_format_count(change->counts[HL_OLD]).text);
        hl_end_line(page);
    }
    if (changes->len > MOST_COUNT_CHANGES) {
        hl_putf(page, HL_DIM, "  and %u more; --json has all", changes->len - MOST_COUNT_CHANGES);
        hl_end_line(page);
    }
}

static void put_layout_hint(HlPage *page, const HlResult *result)
{
    g_autofree char *text = g_strdup_printf("None of the code that took time in %s has changed. Unless its "
                                            "data has, code layout is the likely cause: "
                                            "the same instructions run faster or slower at other addresses. "
                                            "--clock instructions does not depend on that.",
                                            result->title);
    hl_end_line(page);
    hl_put_paragraph(page, HL_WARM, text, 0);
}

/* With three digits, or all that stand before the point. */
static HlFigure format_ratio(double ratio)
{
    HlFigure figure;
    g_ascii_formatd(figure.text, sizeof figure.text, ratio >= 99.95 ? "%.0f" : "%#.3g", ratio);
    return figure;
}

static void put_ratios(HlPage *page, const HlMeasurement *measurement, const Widths *widths)
{
    for (guint i = 0; i < measurement->ratios->len; i++) {
        const HlComparison *comparison = hl_at(measurement->ratios, HlComparison, i);
        HlEstimate ratio = comparison->ratio;
        if (i == 0) {
            hl_end_line(page);
            hl_put_lines(page, HL_BOLD, "Ratio to the baseline method", 0);
        }
        put_name(page, widths, comparison->candidate->title, comparison->candidate->variant);
        hl_pad_to(page, widths->name + widths->variant);
        hl_putf(page, HL_BOLD, "  %7s", format_ratio(ratio.value).text);
        if (isfinite(ratio.high))
            hl_putf(page, HL_DIM, " (%s to %s)", format_ratio(ratio.low).text, format_ratio(ratio.high).text);
        hl_putf(page, HL_PLAIN, " × %s", comparison->baseline->name);
        hl_end_line(page);
    }
}

static void put_changes(HlPage *page, const HlMeasurement *measurement)
{
    static const char *const headings[2][2] = {
        {"None of your functions has different machine code in the two builds.",
         "Functions whose machine code changed"},
        {"None of your methods has different IL in the two builds.", "Methods whose IL changed"}};
    GArray *changes = measurement->changes;
    hl_end_line(page);
    hl_put_lines(page, changes->len ? HL_BOLD : HL_PLAIN,
                 headings[measurement->has_il_changes][changes->len > 0], 0);
    for (guint i = 0; i < MIN(changes->len, MOST_CHANGES); i++) {
        const HlCodeChange *change = hl_at(changes, HlCodeChange, i);
        const guint *counts = change->instructions;
        g_autofree char *name = hl_name_shorten(change->name);
        g_autofree char *place = hl_place_text(change->file, change->line);
        hl_putf(page, HL_NAME, "  %s", name);
        hl_putf(page, HL_DIM, "  %s", counts[HL_NEW] ? place : "");
        if (counts[HL_OLD] && counts[HL_NEW])
            hl_putf(page, HL_PLAIN, "  %u instruction%s, was %u", counts[HL_NEW], hl_plural(counts[HL_NEW]),
                    counts[HL_OLD]);
        else
            hl_put(page, HL_PLAIN, counts[HL_NEW] ? "  new" : "gone");
        if (change->is_edited)
            hl_put(page, HL_BOLD, ", edited");
        if (change->share > 0)
            hl_putf(page, HL_PLAIN, ", %s of the run", hl_format_share(change->share, 1).text);
        hl_end_line(page);
        put_consequences(page, change->also_changed);
    }
    if (changes->len > MOST_CHANGES) {
        hl_putf(page, HL_DIM, "  and %u more; --json has all", changes->len - MOST_CHANGES);
        hl_end_line(page);
    }
}

void hl_text_bench(HlPage *page, const HlMeasurement *measurement)
{
    Widths widths = measure(page, measurement);
    put_results(page, measurement, &widths);
    put_ratios(page, measurement, &widths);
    put_comparisons(page, measurement, &widths);
    for (guint i = 0; i < measurement->results->len; i++)
        put_count_changes(page, measurement->results->pdata[i]);
    if (measurement->changes)
        put_changes(page, measurement);
    if (measurement->moved_by_layout)
        put_layout_hint(page, measurement->moved_by_layout);
}

static void put_sentences(HlPage *page, HlStyle style, const char *before, GPtrArray *sentences)
{
    for (guint i = 0; i < sentences->len; i++) {
        hl_putf(page, style, "%s%s", before, (const char *)sentences->pdata[i]);
        hl_end_line(page);
    }
}

void hl_text_bench_outcome(HlPage *page, const HlMeasurement *measurement)
{
    const HlGate *gate = measurement->gate;
    g_autofree char *gaps = hl_measurement_gaps(measurement);
    if (gate || gaps || measurement->missing->len > 0)
        hl_end_line(page);
    put_sentences(page, HL_WARM, "Only in the baseline: ", measurement->missing);
    if (gaps && (measurement->is_interrupted || measurement->failures)) {
        hl_putf(page, HL_HOT, "Not fully measured (missing: %s)", gaps);
        hl_end_line(page);
    }
    if (!gate)
        return;
    put_sentences(page, HL_HOT, "", gate->regressions);
    put_sentences(page, HL_HOT, "The gate cannot pass: ", gate->blind_spots);
    if (hl_measurement_passes(measurement))
        hl_put_lines(page, HL_GOOD, "The gate passes.", 0);
}

void hl_text_benchmarks(HlPage *page, const HlBench *bench)
{
    for (guint i = 0; i < bench->races->len; i++) {
        hl_put(page, HL_PLAIN, hl_bench_race_name(bench, i));
        hl_end_line(page);
    }
}

void hl_text_bench_progress(HlPage *page, const char *name, guint rounds, double done)
{
    hl_put(page, HL_DIM, "│");
    hl_put_bar(page, HL_NAME, done, 1, PROGRESS_WIDTH);
    hl_putf(page, HL_DIM, "│ run %u of ", rounds);
    hl_put_head(page, HL_PLAIN, name, page->width - page->column - 1);
}

void hl_text_profile_diff(HlPage *page, const HlProfileDiff *diff)
{
    hl_end_line(page);
    hl_putf(page, HL_BOLD, "Where the time moved, in one run of %s", diff->name);
    hl_end_line(page);
    hl_text_diff(page, diff->diff, PROFILE_DIFF_ROWS);
}
