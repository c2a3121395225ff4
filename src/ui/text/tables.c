/* Draws tables of functions and lines. */
#include "ui/text/tables.h"

#include "base/files.h"
#include "base/units.h"
#include "explain/inquiry.h"
#include "profile/same_code.h"
#include "profile/warnings.h"
#include "ui/text/heap.h"
#include "ui/text/parts.h"
#include "ui/text/trace.h"
#include "ui/text/waits.h"

#define BAR_WIDTH 10
#define VALUE_WIDTH 9
#define NARROW_PLACE_WIDTH 30
#define MIN_NAME_WIDTH 24
#define GOOD_NAME_WIDTH 48
#define MIN_PLACE_WIDTH 18
#define MIN_SOURCE_WIDTH 8
#define INLINED_NOTE " inlined"
#define SUMMARY_FUNCTIONS 8
#define SUMMARY_LINES 5
#define SUMMARY_WAITS 6
#define SUMMARY_TRACED_FUNCTIONS 15
#define ROWS_PER_GROUP 8

/* The summary leaves out what is smaller. */
#define SUMMARY_SHARE 0.003
#define SUMMARY_WAIT_SHARE 0.01

static guint max_place_width(const HlPage *page)
{
    return MAX(NARROW_PLACE_WIDTH, page->width * 2 / 5);
}

static HlStyle name_style(const HlReading *reading, guint32 function)
{
    return hl_profile_is_own(reading->profile, function) ? HL_BOLD : HL_PLAIN;
}

static void put_rest(HlPage *page, const HlReading *reading, GArray *rows, guint shown, const char *noun)
{
    double rest = 0;
    guint count = 0;
    for (guint i = shown; i < rows->len; i++) {
        rest += hl_at(rows, HlTableRow, i)->self;
        count += hl_at(rows, HlTableRow, i)->self != 0;
    }
    if (count == 0)
        return;
    hl_put_right(page, HL_DIM, hl_format_share(rest, reading->total).text, HL_SHARE_WIDTH);
    hl_putf(page, HL_DIM, "  in %s more %s%s", hl_format_count(count).text, noun, hl_plural(count));
    hl_end_line(page);
}

static void put_same_code(HlPage *page, const HlReading *reading, guint32 function, guint column)
{
    g_autofree char *text = hl_reading_same_code_text(reading, function);
    if (!text)
        return;
    hl_pad_to(page, column);
    hl_put_head(page, HL_WARM, text, MAX(page->width, column + 1) - column);
    hl_end_line(page);
}

/* A width of 0 leaves its column out. */
typedef struct {
    guint bar;
    guint value;
    guint name;
    guint place;
} FunctionColumns;

static guint name_column_of(FunctionColumns columns)
{
    return HL_SHARE_WIDTH + columns.bar + columns.value + 1 + HL_SHARE_WIDTH + 2;
}

/* The name matters most. To make room for it the bar goes first, then the place shrinks, and then the value
 * goes. */
static FunctionColumns fit_function_columns(const HlPage *page, FunctionColumns columns)
{
    if (name_column_of(columns) + MIN(columns.name, GOOD_NAME_WIDTH) + 2 + columns.place > page->width)
        columns.bar = 0;
    if (name_column_of(columns) + MIN(columns.name, MIN_NAME_WIDTH) > page->width)
        columns.value = 0;
    guint room = MAX(page->width, name_column_of(columns) + 1) - name_column_of(columns);
    guint sure_name = MIN(columns.name, MAX(MIN_NAME_WIDTH, room / 2));
    guint place_room = room - MIN(room, sure_name + 2);
    if (columns.place > place_room)
        columns.place = place_room < MIN_PLACE_WIDTH ? 0 : place_room;
    columns.name = MIN(columns.name, room - (columns.place ? columns.place + 2 : 0));
    return columns;
}

static void put_function(HlPage *page, const HlReading *reading, const HlTableRow *row,
                         FunctionColumns columns)
{
    g_autofree char *label = hl_function_label(reading, row->function);
    g_autofree char *where = hl_row_place_text(reading, row);
    guint name_column = name_column_of(columns);
    hl_page_mark(page, (HlMark){row->function + 1});
    hl_put_share(page, row->self, reading->total);
    if (columns.bar) {
        hl_put(page, HL_PLAIN, " ");
        hl_put_bar(page, hl_profile_is_own(reading->profile, row->function) ? HL_WARM : HL_DIM, row->self,
                   reading->total, columns.bar - 1);
    }
    if (columns.value)
        hl_put_right(page, HL_PLAIN,
                     row->self != 0 ? hl_format_value(row->self, reading->metric->unit).text : "",
                     columns.value);
    hl_put_right(page, HL_PLAIN, hl_format_share(row->total, reading->total).text, HL_SHARE_WIDTH + 1);
    hl_pad_to(page, name_column);
    hl_put_name(page, name_style(reading, row->function), label, columns.name);
    if (columns.place) {
        const char *note = row->is_inlined ? INLINED_NOTE : "";
        hl_pad_to(page, name_column + columns.name + 2);
        hl_put_place(page, where, MIN(columns.place - (guint)strlen(note), max_place_width(page)));
        hl_put(page, HL_DIM, note);
    }
    hl_end_line(page);
    put_same_code(page, reading, row->function, name_column + 2);
}

void hl_text_functions(HlPage *page, const HlReading *reading, GArray *rows, guint limit)
{
    guint shown = MIN(limit, rows->len);
    /* A count is spelled out, however large it is. */
    guint value_width =
        MAX(VALUE_WIDTH, hl_text_width(hl_metric_figure(reading->metric, reading->total).text));
    FunctionColumns columns = {1 + BAR_WIDTH, 1 + value_width, (guint)strlen("function")};
    for (guint i = 0; i < shown; i++) {
        const HlTableRow *row = hl_at(rows, HlTableRow, i);
        g_autofree char *label = hl_function_label(reading, row->function);
        g_autofree char *where = hl_row_place_text(reading, row);
        columns.name = MAX(columns.name, hl_text_width(label));
        columns.place = MAX(columns.place, MIN(hl_text_width(where), max_place_width(page)) +
                                               (row->is_inlined ? (guint)strlen(INLINED_NOTE) : 0));
    }
    columns = fit_function_columns(page, columns);
    hl_page_mark(page, (HlMark){.heading = HL_HEADING_COLUMNS});
    hl_put_right(page, HL_DIM, "self", HL_SHARE_WIDTH);
    hl_put_right(page, HL_DIM, "total", columns.bar + columns.value + HL_SHARE_WIDTH + 1);
    hl_put(page, HL_DIM, "  function");
    hl_end_line(page);
    for (guint i = 0; i < shown; i++)
        put_function(page, reading, hl_at(rows, HlTableRow, i), columns);
    put_rest(page, reading, rows, shown, "function");
}

static void put_line_rows(HlPage *page, const HlReading *reading, GArray *rows, guint shown, gboolean in_full)
{
    guint place_width = 0;
    guint name_width = 0;
    for (guint i = 0; i < shown; i++) {
        const HlTableRow *row = hl_at(rows, HlTableRow, i);
        g_autofree char *place = hl_place_text(row->file, row->line);
        g_autofree char *label = hl_function_label(reading, row->function);
        place_width = MAX(place_width, MIN(hl_text_width(place), page->width / 3));
        name_width = MAX(name_width, MIN(hl_text_width(label), page->width / 3 - 3));
    }
    for (guint i = 0; i < shown; i++) {
        const HlTableRow *row = hl_at(rows, HlTableRow, i);
        HlModule *module = hl_profile_function_module(reading->profile, row->function);
        const char *text = module ? hl_source_line(hl_module_source(module, row->file), row->line) : NULL;
        g_autofree char *place = hl_place_text(row->file, row->line);
        g_autofree char *label = hl_function_label(reading, row->function);
        hl_put_share(page, row->self, reading->total);
        if (in_full)
            hl_put_right(page, HL_PLAIN, hl_format_share(row->total, reading->total).text,
                         HL_SHARE_WIDTH + 1);
        guint column = page->column + 2;
        hl_pad_to(page, column);
        hl_put_place(page, place, place_width);
        hl_pad_to(page, column += place_width + 2);
        if (in_full || !text) {
            hl_put_name(page, name_style(reading, row->function), label, name_width);
            hl_pad_to(page, column += name_width + 2);
        }
        guint room = MAX(page->width, column) - column;
        if (text && room >= MIN_SOURCE_WIDTH)
            hl_put_head(page, HL_PLAIN, text + strspn(text, " \t"), room);
        else if (row->file && !row->line && room >= MIN_SOURCE_WIDTH)
            hl_put_head(page, HL_DIM, "(code without a line)", room);
        hl_end_line(page);
    }
}

void hl_text_lines(HlPage *page, const HlReading *reading, GArray *rows, guint limit)
{
    hl_put(page, HL_DIM, "  self  total  line");
    hl_end_line(page);
    put_line_rows(page, reading, rows, MIN(limit, rows->len), TRUE);
    put_rest(page, reading, rows, MIN(limit, rows->len), "line");
}

static guint count_above(GArray *rows, double least, guint limit)
{
    guint count = 0;
    while (count < MIN(limit, rows->len) && hl_at(rows, HlTableRow, count)->self > least)
        count++;
    return count;
}

void hl_text_groups(HlPage *page, const HlReading *reading, GArray *groups, guint limit)
{
    double rest = 0;
    for (guint i = 0; i < groups->len; i++) {
        const HlGroup *group = hl_at(groups, HlGroup, i);
        if (i >= limit) {
            rest += group->total;
            continue;
        }
        if (i > 0)
            hl_end_line(page);
        hl_put(page, HL_NAME, group->name);
        if (group->id)
            hl_putf(page, HL_NAME, " (%u)", group->id);
        hl_putf(page, HL_PLAIN, ": %s, %s", hl_format_share(group->total, reading->total).text,
                hl_format_value(group->total, reading->metric->unit).text);
        hl_end_line(page);
        hl_text_functions(page, reading, group->rows,
                          count_above(group->rows, 0, limit == G_MAXUINT ? limit : ROWS_PER_GROUP));
    }
    if (groups->len > limit) {
        hl_end_line(page);
        hl_putf(page, HL_DIM, "%s in %u more; --top 0 shows all", hl_format_share(rest, reading->total).text,
                groups->len - limit);
        hl_end_line(page);
    }
}

static void put_hottest_lines(HlPage *page, const HlReading *reading, const char *title)
{
    g_autoptr(GArray) lines = hl_table_of_own_lines(reading);
    for (guint i = lines->len; i-- > 0;)
        if (!hl_at(lines, HlTableRow, i)->line)
            g_array_remove_index(lines, i);
    guint shown = count_above(lines, SUMMARY_SHARE * reading->total, SUMMARY_LINES);
    if (shown == 0)
        return;
    hl_end_line(page);
    hl_put(page, HL_DIM, title);
    hl_end_line(page);
    put_line_rows(page, reading, lines, shown, FALSE);
}

/* Prints a command that reads the recording. */
static void put_next_step(HlPage *page, const char *lead, const char *command, const char *file,
                          const char *arguments, const char *purpose)
{
    g_autofree char *file_word = file ? hl_shell_word(file) : NULL;
    hl_put(page, HL_PLAIN, lead);
    hl_putf(page, HL_COMMAND, "hotloupe %s%s%s %s", command, file ? " " : "", file ? file_word : "",
            arguments);
    hl_putf(page, HL_DIM, "  # %s", purpose);
    hl_end_line(page);
}

/* The arguments that choose exactly this function. */
static char *arguments_for(const HlReading *reading, GArray *rows, guint32 function)
{
    g_autofree char *word = hl_shell_word(hl_reading_name(reading, function));
    g_autoptr(HlPattern) pattern = hl_pattern_new(hl_reading_name(reading, function));
    g_autoptr(GArray) namesakes = hl_reading_find(reading, rows, pattern, NULL);
    for (guint i = 0; namesakes && namesakes->len > 1 && i < namesakes->len; i++)
        if (*hl_at(namesakes, guint32, i) == function)
            return g_strdup_printf("%s --pick %u", word, i + 1);
    return g_steal_pointer(&word);
}

static void put_next_steps(HlPage *page, const HlReading *reading, GArray *rows, const char *file)
{
    g_autofree char *to_annotate = arguments_for(reading, rows, hl_function_to_look_into(reading, rows));
    g_autofree char *to_explain = arguments_for(reading, rows, hl_function_to_explain(reading, rows));
    hl_end_line(page);
    put_next_step(page, "Next: ", "annotate", file, to_annotate, "its source and assembly");
    if (hl_reading_suits_explain(reading))
        put_next_step(page, "      ", "explain", file, to_explain, "why it is slow, and what to change");
    put_next_step(page, "      ", "report", file, "--tree", "who calls what");
}

static void put_wall_summary(HlPage *page, const HlReading *reading, const HlWaits *waits, const char *file)
{
    hl_put_heading(page, reading);
    hl_text_time_shares(page, waits, reading->query.has_idle);
    hl_text_waits(page, waits, reading->query.has_idle, SUMMARY_WAITS, SUMMARY_WAIT_SHARE);
    hl_text_findings(page, reading, NULL);

    HlQuery query = reading->query;
    query.metric = hl_cpu_metric.name;
    g_autoptr(HlReading) running = hl_reading_new(reading->profile, &query, NULL);
    if (running && running->total > waits->time.blocked)
        put_hottest_lines(page, running, "Hottest lines, by their share of the running time");
    hl_end_line(page);
    put_next_step(page, "Next: ", "report", file, "--timeline", "each thread over time");
    put_next_step(page, "      ", "report", file, "--tree", "who calls what");
}

static void put_trace_summary(HlPage *page, const HlCallTable *table, const char *file)
{
    hl_put_heading(page, table->reading);
    hl_text_calls(page, table, SUMMARY_TRACED_FUNCTIONS);
    hl_end_line(page);
    const char *lead = "Next: ";
    if (table->rows->len > 0) {
        put_next_step(page, lead, "report", file, "--tree", "who calls what");
        lead = "      ";
        put_next_step(page, lead, "report", file, "--slowest", "each function's slowest calls");
    }
    if (table->reading->profile->trace->untraced->len > 0)
        put_next_step(page, lead, "report", file, "--untraced", "which functions were not traced, and why");
}

/* A CPU profile explains little of a run in which the program mostly waited. */
static void suggest_wall(HlPage *page, const HlReading *reading)
{
    if (reading->metric->resource != HL_RESOURCE_CPU_TIME ||
        !hl_run_mostly_waited(&reading->profile->run, reading->unfiltered_total))
        return;
    hl_put(page, HL_WARM, "It mostly waited, which this profile cannot show; ");
    hl_put(page, HL_COMMAND, "`hotloupe wall`");
    hl_put(page, HL_WARM, " shows for what.");
    hl_end_line(page);
}

void hl_text_summary(HlPage *page, const HlReading *reading, const char *file)
{
    const HlRun *run = &reading->profile->run;
    g_autoptr(HlWaits) waits = hl_waits_new(reading);
    if (waits) {
        put_wall_summary(page, reading, waits, file);
        return;
    }
    g_autoptr(HlCallTable) calls = hl_call_table_new(reading);
    if (calls) {
        put_trace_summary(page, calls, file);
        return;
    }
    g_autoptr(GArray) rows = hl_table_of_functions(reading);
    if (rows->len > 0 || run->gaps)
        hl_put_heading(page, reading);
    if (rows->len == 0)
        return;
    suggest_wall(page, reading);
    if (reading->metric->resource == HL_RESOURCE_CPU_TIME &&
        (double)run->kernel_time > MAX(0.1 * reading->total, 2e7)) {
        hl_putf(page, HL_DIM, "It spent another %s in the kernel; --kernel samples that too.",
                hl_format_time((double)run->kernel_time).text);
        hl_end_line(page);
    }
    hl_end_line(page);
    hl_text_functions(page, reading, rows,
                      MAX(1, count_above(rows, SUMMARY_SHARE * reading->total, SUMMARY_FUNCTIONS)));
    put_hottest_lines(page, reading, "Hottest lines, with the library code that they call");
    hl_text_findings(page, reading, NULL);
    put_next_steps(page, reading, rows, file);
}
