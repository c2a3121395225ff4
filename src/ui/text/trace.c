/* Draws calls, their durations, and what was not traced. */
#include "ui/text/trace.h"

#include "base/units.h"
#include "module/name_parts.h"
#include "ui/text/parts.h"

#define TIME_WIDTH 9
#define WIDTH_FOR_TOTALS 96
#define WIDTH_FOR_TIMES 72
#define MOST_OUTLIERS 3

/* A call stands out if it takes this many times its function's median, and at least this long. */
#define OUTLIER_FACTOR 10
#define SHORTEST_OUTLIER HL_NS_PER_MS

/* The marks that the rows shown have used. */
typedef struct {
    gboolean partial;
    gboolean too_short;
    gboolean incomplete;
    gboolean counted;
} Marks;

typedef struct {
    guint calls;
    guint name;
} Widths;

static gboolean shows_totals(const HlPage *page)
{
    return page->width >= WIDTH_FOR_TOTALS;
}

/* The narrowest table has only the share, the calls and the median. */
static gboolean shows_times(const HlPage *page)
{
    return page->width >= WIDTH_FOR_TIMES;
}

static void put_time(HlPage *page, HlStyle style, double time)
{
    hl_put_right(page, style, hl_format_time(time).text, TIME_WIDTH);
}

static void put_durations(HlPage *page, const HlCallStats *stats, Marks *marks)
{
    if (stats->timed_calls == 0) {
        hl_put_right(page, HL_DIM, stats->is_traced ? "counted" : "", TIME_WIDTH);
        marks->counted |= stats->is_traced;
        return;
    }
    gboolean is_incomplete = (stats->flags & HL_CALLS_INCOMPLETE) != 0;
    g_autofree char *median =
        g_strconcat(stats->is_too_short ? "~" : "", hl_format_time((double)stats->median).text, NULL);
    hl_put_right(page, stats->is_too_short ? HL_DIM : HL_PLAIN, median, TIME_WIDTH);
    if (shows_times(page)) {
        put_time(page, HL_PLAIN, (double)stats->p99);
        put_time(page, HL_PLAIN, (double)stats->longest);
    }
    hl_put(page, HL_WARM, is_incomplete ? "?" : "");
    marks->too_short |= stats->is_too_short;
    marks->incomplete |= is_incomplete;
}

static void put_row(HlPage *page, const HlCallTable *table, const HlCallRow *row, Widths widths, Marks *marks)
{
    const HlReading *reading = table->reading;
    gboolean is_partial = (row->stats->flags & HL_CALLS_PARTIAL) != 0;
    hl_page_mark(page, (HlMark){row->row.function + 1});
    hl_put_share(page, row->row.self, reading->total);
    if (row->total_time > 0 && shows_times(page))
        put_time(page, HL_PLAIN, row->self_time);
    if (row->total_time > 0 && shows_totals(page))
        put_time(page, HL_PLAIN, row->total_time);
    hl_pad_to(page, HL_SHARE_WIDTH + (guint)(shows_times(page) + shows_totals(page)) * TIME_WIDTH);
    hl_put_right(page, HL_BOLD, row->stats->is_traced ? hl_format_count(row->calls).text : "", widths.calls);
    hl_put(page, HL_WARM, is_partial ? "+" : " ");
    marks->partial |= is_partial;
    guint name_column = page->column + (shows_times(page) ? 3 : 1) * TIME_WIDTH + 2;
    put_durations(page, row->stats, marks);
    hl_pad_to(page, name_column);
    g_autofree char *label = hl_function_label(reading, row->row.function);
    hl_put_name(page, hl_profile_is_own(reading->profile, row->row.function) ? HL_BOLD : HL_PLAIN, label,
                widths.name);
    g_autofree char *place = hl_row_place_text(reading, &row->row);
    g_autofree char *note = g_strconcat(place, row->row.is_inlined ? " inlined" : "", NULL);
    if (*note && (page->is_endless || name_column + widths.name + 2 + hl_text_width(note) <= page->width)) {
        hl_pad_to(page, name_column + widths.name + 2);
        hl_put(page, HL_DIM, note);
    }
    hl_end_line(page);
}

static Widths put_header(HlPage *page, const HlCallTable *table, guint shown)
{
    Widths widths = {(guint)strlen("calls")};
    for (guint i = 0; i < shown; i++) {
        const HlCallRow *row = hl_at(table->rows, HlCallRow, i);
        g_autofree char *label = hl_function_label(table->reading, row->row.function);
        widths.calls = MAX(widths.calls, hl_text_width(hl_format_count(row->calls).text));
        widths.name = MAX(widths.name, hl_text_width(label));
    }
    widths.calls += 2;
    hl_put_right(page, HL_DIM, "self", HL_SHARE_WIDTH + (shows_times(page) ? TIME_WIDTH : 0));
    if (shows_totals(page))
        hl_put_right(page, HL_DIM, "total", TIME_WIDTH);
    hl_put_right(page, HL_DIM, "calls", widths.calls);
    hl_put_right(page, HL_DIM, "median", 1 + TIME_WIDTH);
    if (shows_times(page))
        hl_putf(page, HL_DIM, "%*s%*s", TIME_WIDTH, "p99", TIME_WIDTH, "max");
    guint name_column = page->column + 2;
    hl_put(page, HL_DIM, "  function");
    hl_end_line(page);
    widths.name = MIN(widths.name, MAX(page->width, name_column + 1) - name_column);
    return widths;
}

static void put_note(HlPage *page, gboolean applies, const char *text)
{
    if (applies)
        hl_put_paragraph(page, HL_DIM, text, 0);
}

static void put_legend(HlPage *page, const HlReading *reading, Marks marks)
{
    put_note(page, marks.partial, "+ Some copies of it have no probes, so there may have been more calls.");
    put_note(page, marks.too_short,
             "~ Its calls take hardly longer than the probes do, so its times are unreliable.");
    put_note(page, marks.incomplete, "? The end of some call was not seen, so its times may be off.");
    put_note(page, marks.counted, "A counted function's time is part of its caller's; --function times it.");
    put_note(page, reading->total != reading->unfiltered_total, "Median, p99 and max are of the whole run.");
}

static void put_coverage(HlPage *page, const HlCallTable *table)
{
    const HlTrace *trace = table->reading->profile->trace;
    guint without_probes = 0;
    for (guint i = 0; i < trace->untraced->len; i++)
        without_probes += !hl_at(trace->untraced, HlUntraced, i)->is_partial;
    hl_putf(page, HL_DIM, "%s call%s; %s function%s probes", hl_format_count(table->calls).text,
            hl_plural((guint64)table->calls), hl_format_count((double)trace->probed_functions).text,
            trace->probed_functions == 1 ? " has" : "s have");
    if (table->calls > 0)
        hl_putf(page, HL_DIM, ", whose cost of %s per call is subtracted",
                hl_format_time(trace->probe_cost).text);
    if (without_probes > 0)
        hl_putf(page, HL_WARM, "; %s could get no probe", hl_format_count(without_probes).text);
    hl_end_line(page);
}

static void put_call(HlPage *page, const HlCallTable *table, const HlCall *call)
{
    const HlProfile *profile = table->reading->profile;
    const HlThread *thread = hl_at(profile->threads, HlThread, call->thread);
    put_time(page, HL_PLAIN, (double)call->duration);
    hl_putf(page, HL_DIM, "  at %s", hl_format_time((double)call->start).text);
    if (profile->threads->len > 1)
        hl_putf(page, HL_DIM, " in %s (%u)", thread->name ? thread->name : "thread", thread->tid);
    g_autoptr(GArray) callers = hl_call_callers(profile, table->stats, call);
    g_autoptr(GString) chain = g_string_new(NULL);
    for (guint i = 0; i < callers->len; i++) {
        g_autofree char *label = hl_function_label(table->reading, *hl_at(callers, guint32, i));
        g_string_append_printf(chain, "%s%s", i == 0 ? ", from " : " < ", label);
    }
    hl_put_head(page, HL_PLAIN, chain->str, MAX(page->width, page->column + 1) - page->column);
    hl_end_line(page);
}

static void put_function_title(HlPage *page, const HlCallTable *table, const HlCallRow *row)
{
    g_autofree char *label = hl_function_label(table->reading, row->row.function);
    hl_put(page, HL_BOLD, label);
    hl_putf(page, HL_DIM, ": %s call%s, median %s", hl_format_count(row->calls).text,
            hl_plural((guint64)row->calls), hl_format_time((double)row->stats->median).text);
    hl_end_line(page);
}

static int compare_longest(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const HlCallRow *)b)->stats->longest, ((const HlCallRow *)a)->stats->longest);
}

/* The rows that have timed calls, the one with the longest first. */
static GArray *rows_by_longest_call(const HlCallTable *table)
{
    GArray *rows = hl_array_new(HlCallRow);
    for (guint i = 0; i < table->rows->len; i++)
        if (hl_at(table->rows, HlCallRow, i)->stats->slowest_count > 0)
            g_array_append_vals(rows, hl_at(table->rows, HlCallRow, i), 1);
    g_array_sort(rows, compare_longest);
    return rows;
}

static gboolean lies_in(const HlCall *inner, const HlCall *outer)
{
    return inner->thread == outer->thread && inner->start >= outer->start &&
           inner->start < outer->start + outer->extent;
}

/* Whether most of `outer` is spent in `inner`. */
static gboolean explains(const HlCall *inner, const HlCall *outer)
{
    return lies_in(inner, outer) && inner->duration > outer->duration / 2;
}

/* The outermost call of a recursion is no surprise. */
static gboolean has_outlier(const HlCallStats *stats)
{
    return stats->longest >= MAX(SHORTEST_OUTLIER, OUTLIER_FACTOR * stats->median) &&
           !(stats->slowest_count > 1 && lies_in(stats->slowest[1], stats->slowest[0]));
}

static void put_outliers(HlPage *page, const HlCallTable *table)
{
    g_autoptr(GArray) rows = rows_by_longest_call(table);
    for (guint i = rows->len; i-- > 0;) {
        const HlCallStats *stats = hl_at(rows, HlCallRow, i)->stats;
        if (!has_outlier(stats) || !hl_reading_has_call(table->reading, stats->slowest[0]))
            g_array_remove_index(rows, i);
    }
    for (guint i = 0, shown = 0; i < rows->len && shown < MOST_OUTLIERS; i++) {
        const HlCallRow *row = hl_at(rows, HlCallRow, i);
        if (i + 1 < rows->len && explains(row[1].stats->slowest[0], row->stats->slowest[0]))
            continue;
        if (shown++ == 0) {
            hl_end_line(page);
            put_note(page, TRUE, "Calls that took far longer than usual");
        }
        put_function_title(page, table, row);
        put_call(page, table, row->stats->slowest[0]);
    }
}

void hl_text_calls(HlPage *page, const HlCallTable *table, guint limit)
{
    put_coverage(page, table);
    guint shown = MIN(limit, table->rows->len);
    if (shown == 0)
        return;
    hl_end_line(page);
    Widths widths = put_header(page, table, shown);
    Marks marks = {0};
    double rest = 0;
    for (guint i = 0; i < table->rows->len; i++) {
        if (i < shown)
            put_row(page, table, hl_at(table->rows, HlCallRow, i), widths, &marks);
        else
            rest += hl_at(table->rows, HlCallRow, i)->row.self;
    }
    guint hidden = table->rows->len - shown;
    if (hidden > 0) {
        hl_put_right(page, HL_DIM, hl_format_share(rest, table->reading->total).text, HL_SHARE_WIDTH);
        hl_putf(page, HL_DIM, "  in %s more function%s; `hotloupe report --top 0` shows all",
                hl_format_count(hidden).text, hl_plural(hidden));
        hl_end_line(page);
    }
    put_legend(page, table->reading, marks);
    put_outliers(page, table);
}

void hl_text_slowest_calls(HlPage *page, const HlCallTable *table, guint limit)
{
    g_autoptr(GArray) rows = rows_by_longest_call(table);
    for (guint i = 0; i < MIN(limit, rows->len); i++) {
        const HlCallRow *row = hl_at(rows, HlCallRow, i);
        hl_end_line(page);
        put_function_title(page, table, row);
        for (guint j = 0; j < row->stats->slowest_count; j++)
            if (hl_reading_has_call(table->reading, row->stats->slowest[j]))
                put_call(page, table, row->stats->slowest[j]);
    }
    if (rows->len > limit) {
        hl_end_line(page);
        hl_putf(page, HL_DIM, "%u more function%s; --top 0 shows all", rows->len - limit,
                hl_plural(rows->len - limit));
        hl_end_line(page);
    }
}

static int compare_untraced(gconstpointer first, gconstpointer second)
{
    const HlUntraced *a = first;
    const HlUntraced *b = second;
    int order = strcmp(a->reason, b->reason);
    return order ? order : strcmp(a->name, b->name);
}

static void put_untraced_group(HlPage *page, const HlUntraced *group, guint count, guint limit)
{
    hl_end_line(page);
    hl_putf(page, HL_BOLD, "No probes, because %s:", group->reason);
    hl_end_line(page);
    for (guint i = 0; i < MIN(count, limit); i++) {
        g_autofree char *label = hl_name_shorten(group[i].name);
        g_autofree char *place = hl_place_text(group[i].file, 0);
        hl_putf(page, HL_PLAIN, "  %s", label);
        hl_putf(page, HL_DIM, "%s%s%s", *place ? "  " : "", place,
                group[i].is_partial ? "  (some copies)" : "");
        hl_end_line(page);
    }
    if (count > limit) {
        hl_putf(page, HL_DIM, "  and %s more; --top 0 shows all", hl_format_count(count - limit).text);
        hl_end_line(page);
    }
}

void hl_text_untraced(HlPage *page, const HlTrace *trace, guint limit)
{
    put_note(page, trace->untraced->len == 0, "Every function that was chosen has all its probes.");
    g_autoptr(GArray) sorted = g_array_copy(trace->untraced);
    g_array_sort(sorted, compare_untraced);
    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        const HlUntraced *group = hl_at(sorted, HlUntraced, first);
        while (end < sorted->len && strcmp(hl_at(sorted, HlUntraced, end)->reason, group->reason) == 0)
            end++;
        put_untraced_group(page, group, end - first, limit);
    }
}
