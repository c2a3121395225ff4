/* Draws how time divides, and the table of waits. */
#include "ui/text/waits.h"

#include "base/units.h"
#include "ui/text/parts.h"

#define TIME_WIDTH 8
#define REASON_WIDTH 9
#define MIN_DETAIL_WIDTH 12
#define NOTABLE_ALL_IDLE_SHARE 0.33

/* On a busy machine every line that computes also waits for a core. Such rows get a third of the table. */
#define ROWS_PER_SCHEDULER_ROW 3

static void put_time_share(HlPage *page, const char *what, double time, double whole)
{
    hl_putf(page, HL_PLAIN, "%s ", what);
    hl_put(page, HL_BOLD, hl_format_time(time).text);
    if (time > 0)
        hl_putf(page, HL_PLAIN, " (%s)", hl_format_share(time, whole).text);
}

static void put_idle(HlPage *page, const HlWaits *waits, gboolean has_idle)
{
    guint threads = 0;
    for (guint i = 0; i < waits->threads->len; i++)
        threads += hl_at(waits->threads, HlThreadTime, i)->time.idle > 0;
    const HlWaitRow *longest = hl_at(waits->rows, HlWaitRow, 0);
    while (!longest->activity.is_idle)
        longest++;
    hl_putf(page, HL_DIM, "Idle: %s thread%s waited %s for work", hl_format_count(threads).text,
            hl_plural(threads), hl_format_time(waits->time.idle).text);
    if (hl_profile_is_own(waits->reading->profile, longest->place.function)) {
        g_autofree char *label = hl_function_label(waits->reading, longest->place.function);
        hl_put(page, HL_DIM, ", mostly in the function ");
        hl_put_name(page, HL_DIM, label, page->width / 3);
    }
    hl_put(page, HL_DIM, has_idle ? "." : "; --idle shows that too.");
    hl_end_line(page);
}

/* A client that awaits a reply in an event loop looks like a server without requests. Only the user knows
 * which of them the program is. */
static void put_time_all_idle(HlPage *page, const HlWaits *waits)
{
    const HlReading *reading = waits->reading;
    double share = reading->total == reading->unfiltered_total ? hl_share_of_time_all_idle(reading) : 0;
    if (share < NOTABLE_ALL_IDLE_SHARE)
        return;
    hl_putf(page, HL_PLAIN,
            "For %.0f%% of the run all threads were idle, awaiting a request, a reply or a timer.",
            100 * share);
    hl_end_line(page);
}

void hl_text_time_shares(HlPage *page, const HlWaits *waits, gboolean has_idle)
{
    const HlTimeShares *time = &waits->time;
    double whole = time->running + time->ready + time->blocked;
    hl_putf(page, HL_PLAIN, "%s thread%s: ", hl_format_count(waits->threads->len).text,
            hl_plural(waits->threads->len));
    put_time_share(page, "running", time->running, whole);
    put_time_share(page, ", waiting", time->blocked, whole);
    put_time_share(page, ", ready but without a core", time->ready, whole);
    hl_end_line(page);
    if (time->idle > 0) {
        put_idle(page, waits, has_idle);
        put_time_all_idle(page, waits);
    }
}

static const char *describe_activity(HlActivity activity)
{
    static const char *const deeds[HL_WAIT_REASONS] = {[HL_WAIT_OTHER] = "waiting",
                                                       [HL_WAIT_SLEEP] = "sleeping",
                                                       [HL_WAIT_LOCK] = "waiting for a lock",
                                                       [HL_WAIT_CONDITION] = "waiting for a condition",
                                                       [HL_WAIT_IO] = "waiting for I/O",
                                                       [HL_WAIT_POLL] = "polling",
                                                       [HL_WAIT_THREAD] = "waiting for a thread",
                                                       [HL_WAIT_CHILD] = "waiting for a child",
                                                       [HL_WAIT_SCHEDULER] = "without a core"};
    if (activity.is_idle)
        return "idle";
    return activity.is_waiting ? deeds[activity.reason] : "running";
}

static void describe_holding(GString *text, const HlWaits *waits, const HlWaitRow *row)
{
    const HlHolding *holding = &row->holding;
    const HlThread *thread = hl_at(waits->reading->profile->threads, HlThread, holding->thread);
    gboolean is_lock = row->activity.reason == HL_WAIT_LOCK;
    g_string_append(text, text->len ? ", " : "");
    g_string_append(text, holding->is_inferred ? "probably " : "");
    g_string_append(text, is_lock ? "held by " : "for ");
    if (holding->stack == HL_NO_ID) {
        g_string_append_printf(text, "%s %u", thread->name ? thread->name : "thread", thread->tid);
        return;
    }
    g_autofree char *label = hl_function_label(waits->reading, holding->place.function);
    g_autofree char *place = hl_place_text(holding->place.file, holding->place.line);
    g_string_append_printf(text, "%s, %s%s%s", label, describe_activity(holding->activity),
                           *place ? " at " : "", place);
}

/* What was waited for, and who made it wait. */
static char *describe_cause(const HlWaits *waits, const HlWaitRow *row)
{
    GString *text = g_string_new(NULL);
    if (row->object)
        g_string_append_printf(text, row->activity.reason == HL_WAIT_IO ? "on %s" : "on `%s`", row->object);
    if (row->objects > 1)
        g_string_append_printf(text, " and %u more", row->objects - 1);
    if (row->holding.value > 0)
        describe_holding(text, waits, row);
    if (row->holding.value > 0 && row->holding.value < 0.8 * row->value)
        g_string_append_printf(text, " (%s of this wait)",
                               hl_format_share(row->holding.value, row->value).text);
    return g_string_free(text, FALSE);
}

typedef struct {
    guint name;
    guint place;
} Widths;

static void put_row(HlPage *page, const HlWaits *waits, const HlWaitRow *row, Widths widths)
{
    const HlSitePlace *site = &row->place;
    HlModule *module = hl_profile_function_module(waits->reading->profile, site->function);
    const char *source = module ? hl_source_line(hl_module_source(module, site->file), site->line) : NULL;
    g_autofree char *label = hl_function_label(waits->reading, site->function);
    g_autofree char *place = hl_place_text(site->file, site->line);
    g_autofree char *cause = describe_cause(waits, row);
    const char *reason = row->activity.is_idle ? "idle" : hl_wait_reason_name(row->activity.reason);

    hl_put_right(page, HL_PLAIN, hl_format_time(row->value).text, TIME_WIDTH);
    hl_putf(page, row->activity.reason == HL_WAIT_LOCK ? HL_HOT : HL_WARM, "  %s", reason);
    guint name_column = TIME_WIDTH + 2 + REASON_WIDTH + 2;
    hl_pad_to(page, name_column);
    hl_put_name(page, HL_BOLD, label, widths.name);
    if (*place && name_column + widths.name + 2 + widths.place <= page->width) {
        hl_pad_to(page, name_column + widths.name + 2);
        hl_put_place(page, place, widths.place);
    }
    guint source_column = name_column + widths.name + 2 + widths.place + 2;
    if (source && source_column + MIN_DETAIL_WIDTH <= page->width) {
        hl_pad_to(page, source_column);
        hl_put_head(page, HL_PLAIN, source + strspn(source, " \t"), page->width - source_column);
    }
    hl_end_line(page);
    if (!*cause)
        return;
    if (page->is_endless) {
        hl_pad_to(page, name_column + 2);
        hl_put_lines(page, HL_NAME, cause, 0);
    } else {
        hl_put_paragraph(page, HL_NAME, cause, MIN(name_column + 2, page->width / 4));
    }
}

void hl_text_waits(HlPage *page, const HlWaits *waits, gboolean has_idle, guint limit, double least_share)
{
    double whole = hl_time_shares_sum(&waits->time) - (has_idle ? 0 : waits->time.idle);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    Widths widths = {0};
    guint scheduler_rows = 0;
    for (guint i = 0; i < waits->rows->len && shown->len < limit; i++) {
        HlWaitRow *row = hl_at(waits->rows, HlWaitRow, i);
        if ((row->activity.is_idle && !has_idle) || row->value < least_share * whole)
            continue;
        if (row->activity.reason == HL_WAIT_SCHEDULER &&
            ++scheduler_rows > MAX(1, limit / ROWS_PER_SCHEDULER_ROW))
            continue;
        g_ptr_array_add(shown, row);
        g_autofree char *label = hl_function_label(waits->reading, row->place.function);
        g_autofree char *place = hl_place_text(row->place.file, row->place.line);
        widths.name = MAX(widths.name, MIN(hl_text_width(label), page->width * 2 / 5));
        widths.place = MAX(widths.place, MIN(hl_text_width(place), page->width / 4));
    }
    if (shown->len == 0)
        return;
    hl_end_line(page);
    hl_put(page, HL_DIM, "Longest waits");
    hl_end_line(page);
    for (guint i = 0; i < shown->len; i++)
        put_row(page, waits, shown->pdata[i], widths);
}
