/* Fills screens with the very views that the other commands print. */
#include "ui/tui/screen.h"

#include "listing/lines.h"
#include "ui/text/parts.h"
#include "ui/text/tables.h"

#define LEAST_SHARE 0.002
#define MAX_COPIES 20

static const char help[] = "1  2  3      table, call tree, flame graph\n"
                           "↑ ↓  j k     move; PgUp, PgDn, Home and End go further\n"
                           "← →          in the flame graph: to the neighbour\n"
                           "Enter        open the function; in a listing, follow the jump or call\n"
                           "Esc          back\n"
                           "c            the function's callers\n"
                           "z            in the flame graph: zoom to this frame, or out again\n"
                           "s            in a listing: source and assembly, assembly, source\n"
                           "h            in a listing: the next hot spot\n"
                           "/  n         search, and search again\n"
                           "?            this help\n"
                           "q            quit";

static void fill_listing(HlScreen *screen, const HlBrowsed *browsed)
{
    const HlReading *reading = browsed->reading;
    HlPage *page = screen->page;
    const char *file = hl_profile_function(reading->profile, screen->function)->file;
    g_autoptr(GArray) copies = hl_costs_copies(browsed->costs, screen->function);
    if (browsed->show == HL_SHOW_SOURCE || copies->len == 0) {
        g_autoptr(GArray) lines = hl_source_of_function(reading, screen->function, copies);
        hl_put_lines(page, HL_COMMAND, hl_reading_name(reading, screen->function), 0);
        if (file)
            hl_text_source(page, lines, file, reading->total, FALSE);
        else
            hl_put_lines(page, HL_DIM,
                         copies->len ? "It has no source lines; s shows its assembly."
                                     : "The profile has no code of it; c shows its callers.",
                         0);
        return;
    }
    HlListingStyle style = {browsed->show, .total = reading->total};
    for (guint i = 0; i < MIN(copies->len, MAX_COPIES); i++) {
        g_autoptr(GError) error = NULL;
        HlListing *listing =
            hl_listing_new(browsed->lister, hl_at(copies, HlCostedCopy, i)->copy, NULL, &error);
        if (!listing) {
            hl_put_lines(page, HL_WARM, error->message, 0);
            return;
        }
        g_ptr_array_add(screen->listings, listing);
        hl_text_listing_heading(page, listing, &style, i + 1, copies->len);
        hl_text_listing(page, listing, &style);
        hl_end_line(page);
    }
}

void hl_screen_clear(HlScreen *screen)
{
    g_clear_pointer(&screen->page, hl_page_free);
    g_clear_pointer(&screen->listings, g_ptr_array_unref);
    g_clear_pointer(&screen->lines, g_strfreev);
}

void hl_screen_fill(HlScreen *screen, const HlBrowsed *browsed, guint width)
{
    hl_screen_clear(screen);
    HlPage *page = screen->page = hl_page_new(TRUE, width);
    page->marks = hl_array_new(HlMark);
    screen->listings = g_ptr_array_new_with_free_func((GDestroyNotify)hl_listing_free);
    if (screen->kind == HL_SCREEN_TABLE) {
        hl_text_functions(page, browsed->reading, browsed->rows, G_MAXUINT);
    } else if (screen->kind == HL_SCREEN_TREE) {
        hl_text_tree(page, browsed->reading, browsed->tree, FALSE, LEAST_SHARE);
    } else if (screen->kind == HL_SCREEN_CALLERS) {
        g_autoptr(GArray) callers = hl_tree_of_callers(browsed->reading, screen->function);
        hl_text_tree(page, browsed->reading, callers, TRUE, LEAST_SHARE);
    } else if (screen->kind == HL_SCREEN_FLAME) {
        hl_flame_fill(screen, browsed);
    } else if (screen->kind == HL_SCREEN_LISTING) {
        fill_listing(screen, browsed);
    } else {
        hl_put_lines(page, HL_PLAIN, help, 0);
    }
    screen->lines = g_strsplit(page->text->str, "\n", -1);
    screen->count = MAX(g_strv_length(screen->lines), 1) - 1;
    screen->cursor = MIN(screen->cursor, MAX(screen->count, 1) - 1);
}

HlMark hl_screen_mark(const HlScreen *screen, guint line)
{
    return line < screen->page->marks->len ? *hl_at(screen->page->marks, HlMark, line) : (HlMark){0};
}
