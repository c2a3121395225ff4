/* Fills screens with the very views that the other commands print. */
#include "ui/tui/screen.h"

#include "explain/annotations.h"
#include "listing/lines.h"
#include "ui/text/parts.h"
#include "ui/text/tables.h"
#include "ui/text/waits.h"

#define LEAST_SHARE 0.002
#define MAX_COPIES 20
#define MAX_LANES 2000
#define HELP_COLUMN 13

static const struct {
    const char *keys;
    const char *effect;
} help[] = {
    {"1  2  3  4", "table, call tree, flame graph, timeline"},
    {"↑ ↓  j k", "move; PgUp, PgDn, Home and End go further"},
    {"← →", "scroll sideways; in the flame graph and the timeline, move"},
    {"Enter", "open the function; in a listing, follow the jump or call"},
    {"Esc", "back"},
    {"c", "the function's callers"},
    {"z", "in the flame graph: zoom to this frame, or out again"},
    {"s", "in a listing: source and assembly, assembly, source"},
    {"h", "in a listing: the next hot spot"},
    {"Enter", "in the timeline: show only this lane, or the marked time, in all views"},
    {"m  g", "in the timeline: start or drop a mark in time; group threads by name"},
    {"a", "show all threads and all time again"},
    {"/  n", "search, and search again"},
    {"?", "this help"},
    {"q", "quit"},
};

static void fill_help(HlPage *page)
{
    for (guint i = 0; i < G_N_ELEMENTS(help); i++) {
        hl_put(page, HL_PLAIN, help[i].keys);
        hl_put_paragraph(page, HL_PLAIN, help[i].effect, HELP_COLUMN);
    }
}

static void fill_listing(HlScreen *screen, const HlBrowsed *browsed)
{
    const HlReading *reading = browsed->reading;
    HlPage *page = screen->page;
    const char *file = hl_profile_function(reading->profile, screen->function)->file;
    g_autoptr(GArray) copies = hl_costs_copies(browsed->costs, screen->function);
    if (browsed->show == HL_SHOW_SOURCE || copies->len == 0) {
        g_autoptr(GArray) lines = hl_source_of_function(reading, screen->function, copies);
        g_autoptr(GArray) annotations = hl_annotate_source(reading, browsed->costs, copies);
        hl_page_mark(page, (HlMark){.heading = HL_HEADING_NAME});
        hl_put_name(page, HL_COMMAND, hl_reading_name(reading, screen->function), page->width);
        hl_end_line(page);
        if (file)
            hl_text_source(page, lines, annotations, file, reading->total, FALSE);
        else
            hl_put_lines(page, HL_DIM,
                         copies->len ? "It has no source lines; s shows its assembly."
                                     : "The profile does not contain its code; c shows its callers.",
                         0);
        return;
    }
    HlListingStyle style = {browsed->show, .total = reading->total,
                            .shows_runs = reading->metric->resource == HL_RESOURCE_INSTRUCTIONS};
    for (guint i = 0; i < MIN(copies->len, MAX_COPIES); i++) {
        g_autoptr(GError) error = NULL;
        HlListing *listing =
            hl_listing_new(browsed->lister, hl_at(copies, HlCostedCopy, i)->copy, NULL, &error);
        if (!listing) {
            hl_put_lines(page, HL_WARM, error->message, 0);
            return;
        }
        hl_annotate_listing(reading, browsed->costs, listing);
        g_ptr_array_add(screen->listings, listing);
        hl_text_listing_heading(page, listing, &style, i + 1, copies->len);
        hl_text_listing(page, listing, &style);
        hl_end_line(page);
    }
}

HlRange hl_screen_marked_steps(const HlScreen *screen)
{
    guint anchor = screen->anchor ? screen->anchor - 1 : screen->step;
    return (HlRange){MIN(anchor, screen->step), MAX(anchor, screen->step) + 1};
}

static void fill_timeline(HlScreen *screen, const HlBrowsed *browsed)
{
    guint steps = hl_text_lane_steps(screen->page->width);
    g_autoptr(GError) error = NULL;
    if (!screen->lanes || screen->lanes->steps != steps) {
        g_clear_pointer(&screen->lanes, hl_lanes_free);
        screen->lanes = hl_lanes_new(browsed->whole, browsed->grouping, steps, MAX_LANES, &error);
        screen->step = screen->anchor = 0;
    }
    if (screen->lanes)
        hl_text_lanes(screen->page, screen->lanes, hl_screen_marked_steps(screen));
    else
        hl_put_lines(screen->page, HL_PLAIN, error->message, 0);
}

void hl_browsed_clear(HlBrowsed *browsed)
{
    g_clear_pointer(&browsed->tree, g_array_unref);
    g_clear_pointer(&browsed->rows, g_array_unref);
    g_clear_pointer(&browsed->lister, hl_lister_free);
    g_clear_pointer(&browsed->costs, hl_costs_free);
    g_clear_pointer(&browsed->reading, hl_reading_free);
    g_clear_pointer(&browsed->thread, g_free);
}

void hl_browsed_choose(HlBrowsed *browsed, const char *thread, HlRange time)
{
    char *kept = g_strdup(thread);
    hl_browsed_clear(browsed);
    browsed->thread = kept;
    HlProfile *profile = browsed->whole->profile;
    HlQuery query = browsed->whole->query;
    if (kept)
        query.thread = kept;
    if (time.end) {
        query.has_time = TRUE;
        query.time = time;
    }
    browsed->reading = hl_reading_new(profile, &query, NULL);
    if (!browsed->reading)
        browsed->reading = hl_reading_new(profile, &browsed->whole->query, NULL);
    browsed->costs = hl_costs_new(browsed->reading);
    HlOrigin origin = query.frames == HL_FRAMES_ALL ? HL_ORIGIN_TOOLCHAIN : profile->own_origin;
    browsed->lister = hl_lister_new(browsed->disassembler, origin, browsed->costs);
    browsed->rows = hl_table_of_functions(browsed->reading);
    browsed->tree = hl_tree_top_down(browsed->reading);
}

static void clear_page(HlScreen *screen)
{
    g_clear_pointer(&screen->page, hl_page_free);
    g_clear_pointer(&screen->listings, g_ptr_array_unref);
    g_clear_pointer(&screen->lines, g_strfreev);
}

void hl_screen_clear(HlScreen *screen)
{
    clear_page(screen);
    g_clear_pointer(&screen->lanes, hl_lanes_free);
}

void hl_screen_fill(HlScreen *screen, const HlBrowsed *browsed, guint width)
{
    clear_page(screen);
    HlPage *page = screen->page = hl_page_new(TRUE, width);
    page->is_ascii = browsed->is_ascii;
    page->marks = hl_array_new(HlMark);
    screen->listings = g_ptr_array_new_with_free_func((GDestroyNotify)hl_listing_free);
    if (screen->kind == HL_SCREEN_TIMELINE) {
        fill_timeline(screen, browsed);
    } else if (browsed->rows->len == 0 && screen->kind != HL_SCREEN_HELP) {
        hl_put_lines(page, HL_PLAIN,
                     "There is nothing here but idle time, or nothing at all; a shows all again.", 0);
    } else if (screen->kind == HL_SCREEN_TABLE) {
        hl_text_functions(page, browsed->reading, browsed->rows, G_MAXUINT);
    } else if (screen->kind == HL_SCREEN_TREE) {
        hl_text_tree(page, browsed->reading, browsed->tree, FALSE, LEAST_SHARE);
    } else if (screen->kind == HL_SCREEN_CALLERS) {
        g_autoptr(GArray) callers = hl_tree_of_call_sites(browsed->reading, screen->function);
        hl_text_tree(page, browsed->reading, callers, TRUE, LEAST_SHARE);
    } else if (screen->kind == HL_SCREEN_FLAME) {
        hl_flame_fill(screen, browsed);
    } else if (screen->kind == HL_SCREEN_LISTING) {
        fill_listing(screen, browsed);
    } else {
        fill_help(page);
    }
    screen->lines = g_strsplit(page->text->str, "\n", -1);
    screen->count = MAX(g_strv_length(screen->lines), 1) - 1;
    screen->cursor = MIN(screen->cursor, MAX(screen->count, 1) - 1);
}

HlMark hl_screen_mark(const HlScreen *screen, guint line)
{
    return line < screen->page->marks->len ? *hl_at(screen->page->marks, HlMark, line) : (HlMark){0};
}
