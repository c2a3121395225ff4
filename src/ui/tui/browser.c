/* A stack of screens, and what each key does to it. */
#include "ui/tui/browser.h"

#include "base/units.h"
#include "profile/table.h"
#include "profile/tree.h"
#include "ui/text/parts.h"
#include "ui/tui/screen.h"
#include "ui/tui/terminal.h"

#define ESCAPE 27
#define FIRST_LANE_LINE 2 /* below the axis */
#define PINNED_LINES 2
#define SIDEWAYS_STEP 8
#define HOT_SHARE 0.02 /* of the hottest spot */

typedef struct {
    HlBrowsed browsed;
    HlTerminal terminal;
    GArray *screens;
    GArray *jumps; /* guint: the lines of the top screen from which jumps were followed */
    GString *search;
    const char *message;
    gboolean is_done;
} Browser;

static HlScreen *top(const Browser *browser)
{
    return hl_last(browser->screens, HlScreen);
}

static guint visible_lines(const Browser *browser)
{
    return (guint)MAX(hl_terminal_rows(&browser->terminal) - 2, 1);
}

static void refill(Browser *browser)
{
    hl_screen_fill(top(browser), &browser->browsed, (guint)hl_terminal_columns(&browser->terminal));
    g_array_set_size(browser->jumps, 0);
}

/* From the hottest spot to the next less hot, and round again. */
static void go_to_hot_spot(Browser *browser, double below, guint after)
{
    HlScreen *screen = top(browser);
    guint hottest = screen->cursor;
    guint next = HL_NO_ID;
    for (guint line = 0; line < screen->count; line++) {
        double heat = hl_screen_mark(screen, line).heat;
        hottest = heat > hl_screen_mark(screen, hottest).heat ? line : hottest;
        if ((heat < below || (heat == below && line > after)) && heat > hl_screen_mark(screen, next).heat)
            next = line;
    }
    screen->cursor =
        hl_screen_mark(screen, next).heat > HOT_SHARE * hl_screen_mark(screen, hottest).heat ? next : hottest;
}

static void open_screen(Browser *browser, HlScreenKind kind, guint32 function)
{
    hl_push(browser->screens, HlScreen, kind, function, .cursor = kind != HL_SCREEN_HELP);
    if (kind == HL_SCREEN_TIMELINE)
        top(browser)->cursor = FIRST_LANE_LINE;
    refill(browser);
    if (kind == HL_SCREEN_LISTING)
        go_to_hot_spot(browser, 0, 0);
}

/* Draws the headings that have scrolled out of view over the first rows. */
static void pin_headings(const Browser *browser)
{
    const HlScreen *screen = top(browser);
    guint latest[HL_HEADINGS] = {0}; /* a line plus one */
    for (guint line = 0; line < MIN(screen->top + PINNED_LINES, screen->count); line++)
        latest[hl_screen_mark(screen, line).heading] = line + 1;
    int row = 1;
    for (HlHeading heading = HL_HEADING_NAME; heading < HL_HEADINGS && screen->top > 0; heading++)
        if (latest[heading])
            hl_terminal_put(&browser->terminal, row++, screen->lines[latest[heading] - 1],
                            heading == HL_HEADING_NAME ? 0 : screen->left, FALSE);
}

/* Puts the cursor in the middle, unless that would leave the end of the screen empty. */
static void scroll_to_cursor(const Browser *browser)
{
    HlScreen *screen = top(browser);
    guint centred = screen->cursor - MIN(screen->cursor, visible_lines(browser) / 2);
    guint last = screen->count - MIN(screen->count, visible_lines(browser));
    screen->top = MIN(centred, last);
}

static void draw(const Browser *browser, const char *prompt)
{
    HlScreen *screen = top(browser);
    const HlReading *reading = browser->browsed.reading;
    if ((screen->top > 0 && screen->cursor < screen->top + PINNED_LINES) ||
        screen->cursor >= screen->top + visible_lines(browser))
        scroll_to_cursor(browser);
    g_autoptr(HlPage) bars = hl_page_new(TRUE, (guint)hl_terminal_columns(&browser->terminal));
    bars->is_ascii = browser->browsed.is_ascii;
    hl_put_heading(bars, reading);
    HlMark mark = hl_screen_mark(screen, screen->cursor);
    if (prompt || browser->message)
        hl_putf(bars, HL_PLAIN, "%s%s", prompt ? "/" : "", prompt ? prompt : browser->message);
    else if (screen->kind == HL_SCREEN_FLAME && mark.function)
        hl_putf(bars, HL_PLAIN, "%s  %s", hl_format_share(mark.heat, reading->total).text,
                hl_reading_name(reading, mark.function - 1));
    else if (screen->lanes)
        hl_putf(bars, HL_DIM, "at %s  ? help  ← → time  m mark  Enter choose lane or mark  g group  a all",
                hl_format_time((double)hl_lanes_step_time(screen->lanes, screen->step).start).text);
    else
        hl_put(bars, HL_DIM,
               screen->kind == HL_SCREEN_LISTING
                   ? "? help  Esc back  h hot spot  s source/asm  Enter follow  / search"
                   : "? help  q quit  Enter open  c callers  1 table  2 tree  3 flame  4 timeline");
    g_auto(GStrv) lines = g_strsplit(bars->text->str, "\n", 2);
    hl_terminal_put(&browser->terminal, 0, lines[0], 0, FALSE);
    for (guint row = 0, line = screen->top; row < visible_lines(browser); row++, line++)
        hl_terminal_put(&browser->terminal, (int)row + 1, line < screen->count ? screen->lines[line] : "",
                        hl_screen_mark(screen, line).heading == HL_HEADING_NAME ? 0 : screen->left,
                        line == screen->cursor && screen->kind != HL_SCREEN_FLAME &&
                            screen->kind != HL_SCREEN_HELP);
    pin_headings(browser);
    hl_terminal_put(&browser->terminal, hl_terminal_rows(&browser->terminal) - 1, lines[1], 0, FALSE);
    hl_terminal_show(&browser->terminal);
}

static void move_cursor(Browser *browser, int by)
{
    HlScreen *screen = top(browser);
    if (screen->kind == HL_SCREEN_FLAME) {
        hl_flame_move(screen, &browser->browsed, by > 0 ? 1 : -1, 0);
        refill(browser);
    } else {
        screen->cursor = (guint)CLAMP((gint64)screen->cursor + by, 0, (gint64)MAX(screen->count, 1) - 1);
    }
}

static void move_pages(Browser *browser, int by)
{
    move_cursor(browser, by * (int)visible_lines(browser));
}

/* No further than the longest line in view needs. */
static void scroll_sideways(const Browser *browser, int by)
{
    HlScreen *screen = top(browser);
    int longest = 0;
    for (guint line = screen->top; line < MIN(screen->top + visible_lines(browser), screen->count); line++) {
        g_autofree char *text = hl_plain_text(screen->lines[line]);
        longest = MAX(longest, (int)hl_text_width(text));
    }
    screen->left =
        (guint)CLAMP((int)screen->left + by, 0, MAX(longest - hl_terminal_columns(&browser->terminal), 0));
}

static void move_sideways(Browser *browser, int by)
{
    if (top(browser)->kind == HL_SCREEN_FLAME) {
        hl_flame_move(top(browser), &browser->browsed, 0, by);
        refill(browser);
    } else if (top(browser)->lanes) {
        HlScreen *screen = top(browser);
        screen->step = (guint)CLAMP((int)screen->step + by, 0, (int)screen->lanes->steps - 1);
        refill(browser);
    } else {
        scroll_sideways(browser, by * SIDEWAYS_STEP);
    }
}

static void switch_to(Browser *browser, int kind)
{
    if (kind == HL_SCREEN_FLAME && browser->browsed.rows->len == 0)
        kind = HL_SCREEN_TABLE;
    if (kind != HL_SCREEN_HELP)
        g_array_set_size(browser->screens, 0);
    open_screen(browser, kind, 0);
}

static void choose(Browser *browser, const char *thread, HlRange time)
{
    g_array_set_size(browser->screens, 0);
    hl_browsed_choose(&browser->browsed, thread, time);
    switch_to(browser, HL_SCREEN_TABLE);
}

static void choose_all(Browser *browser, int unused)
{
    choose(browser, NULL, (HlRange){0});
}

/* A marked time keeps the thread that was chosen before, and a lane keeps the time. */
static void choose_on_timeline(Browser *browser)
{
    const HlScreen *screen = top(browser);
    guint number = hl_screen_mark(screen, screen->cursor).lane;
    const HlThreadLane *lane = number ? hl_at(screen->lanes->lanes, HlThreadLane, number - 1) : NULL;
    if (screen->anchor) {
        HlRange steps = hl_screen_marked_steps(screen);
        HlRange time = {hl_lanes_step_time(screen->lanes, (guint)steps.start).start,
                        hl_lanes_step_time(screen->lanes, (guint)steps.end - 1).end};
        choose(browser, browser->browsed.thread, time);
    } else if (lane && !lane->is_rest) {
        g_autofree char *thread = lane->id ? g_strdup_printf("%u", lane->id) : g_strdup(lane->name);
        const HlQuery *query = &browser->browsed.reading->query;
        choose(browser, thread, query->has_time ? query->time : (HlRange){0});
    }
}

static void mark_time(Browser *browser, int unused)
{
    HlScreen *screen = top(browser);
    screen->anchor = screen->anchor ? 0 : screen->step + 1;
    refill(browser);
}

static void toggle_grouping(Browser *browser, int unused)
{
    if (!top(browser)->lanes)
        return;
    browser->browsed.grouping = browser->browsed.grouping == HL_BY_NAME ? HL_BY_THREAD : HL_BY_NAME;
    switch_to(browser, HL_SCREEN_TIMELINE);
}

static void follow(Browser *browser, const HlInstruction *instruction)
{
    HlScreen *screen = top(browser);
    for (guint i = 0; instruction->callee && i < browser->browsed.rows->len; i++) {
        guint32 function = hl_at(browser->browsed.rows, HlTableRow, i)->function;
        const char *name = hl_profile_function(browser->browsed.reading->profile, function)->name;
        if (strlen(name) == strcspn(instruction->callee, "@") &&
            g_str_has_prefix(instruction->callee, name)) {
            open_screen(browser, HL_SCREEN_LISTING, function);
            return;
        }
    }
    guint best = HL_NO_ID;
    guint64 distance = 16; /* padding at the target is not shown */
    for (guint line = 0;
         instruction->meaning.ref == HL_REF_CODE && !instruction->callee && line < screen->count; line++) {
        const HlInstruction *other = hl_screen_mark(screen, line).instruction;
        if (other && other->address - instruction->meaning.target < distance) {
            distance = other->address - instruction->meaning.target;
            best = line;
        }
    }
    if (best == HL_NO_ID) {
        browser->message = instruction->callee ? "That function had no samples."
                                               : "This line leads nowhere in this listing.";
        return;
    }
    g_array_append_val(browser->jumps, screen->cursor);
    screen->cursor = best;
}

static void go_in(Browser *browser, int kind)
{
    const HlScreen *screen = top(browser);
    HlMark mark = hl_screen_mark(screen, screen->cursor);
    if (screen->lanes && kind == HL_SCREEN_LISTING)
        choose_on_timeline(browser);
    else if (mark.function)
        open_screen(browser, kind, mark.function - 1);
    else if (kind == HL_SCREEN_CALLERS && screen->kind == HL_SCREEN_LISTING)
        open_screen(browser, kind, screen->function);
    else if (mark.instruction)
        follow(browser, mark.instruction);
}

static void go_back(Browser *browser, int unused)
{
    if (browser->jumps->len > 0) {
        top(browser)->cursor = *hl_last(browser->jumps, guint);
        g_array_set_size(browser->jumps, browser->jumps->len - 1);
    } else if (browser->screens->len > 1) {
        g_array_set_size(browser->screens, browser->screens->len - 1);
        refill(browser);
    }
}

static void next_hot_spot(Browser *browser, int unused)
{
    const HlScreen *screen = top(browser);
    if (screen->kind == HL_SCREEN_LISTING)
        go_to_hot_spot(browser, hl_screen_mark(screen, screen->cursor).heat, screen->cursor);
}

static void cycle_show(Browser *browser, int unused)
{
    if (top(browser)->kind != HL_SCREEN_LISTING)
        return;
    browser->browsed.show = (browser->browsed.show + 1) % (HL_SHOW_SOURCE + 1);
    refill(browser);
    go_to_hot_spot(browser, 0, 0);
}

static void zoom(Browser *browser, int unused)
{
    HlScreen *screen = top(browser);
    screen->root = screen->root == screen->node ? 0 : screen->node;
    refill(browser);
}

/* FALSE if the user gave up. */
static gboolean ask_for_text(Browser *browser)
{
    GString *text = g_string_truncate(browser->search, 0);
    for (;;) {
        draw(browser, text->str);
        int key = hl_terminal_read_key(&browser->terminal);
        const char *last = g_utf8_find_prev_char(text->str, text->str + text->len);
        if (key == '\n' || key == KEY_ENTER || key == ESCAPE || key == ERR)
            return key != ESCAPE && text->len > 0;
        if (key == KEY_BACKSPACE || key == 127 || key == '\b')
            g_string_truncate(text, last ? (gsize)(last - text->str) : 0);
        else if (key == KEY_RESIZE)
            refill(browser);
        else if (key >= ' ' && key <= G_MAXUINT8)
            g_string_append_c(text, (char)key);
    }
}

static void search(Browser *browser, int asks)
{
    if (asks ? !ask_for_text(browser) : browser->search->len == 0)
        return;
    HlScreen *screen = top(browser);
    gboolean is_found =
        screen->kind == HL_SCREEN_FLAME && hl_flame_search(screen, &browser->browsed, browser->search->str);
    if (is_found)
        refill(browser);
    for (guint step = 1; !is_found && screen->kind != HL_SCREEN_FLAME && step <= screen->count; step++) {
        g_autofree char *text = hl_plain_text(screen->lines[(screen->cursor + step) % screen->count]);
        if ((is_found = strcasestr(text, browser->search->str) != NULL))
            screen->cursor = (screen->cursor + step) % screen->count;
    }
    browser->message = is_found ? NULL : "Not found.";
}

static void resize(Browser *browser, int unused)
{
    refill(browser);
}

static void quit(Browser *browser, int unused)
{
    browser->is_done = TRUE;
}

static const struct {
    int key;
    void (*act)(Browser *browser, int argument);
    int argument;
} actions[] = {
    {KEY_DOWN, move_cursor, 1},
    {'j', move_cursor, 1},
    {KEY_UP, move_cursor, -1},
    {'k', move_cursor, -1},
    {KEY_NPAGE, move_pages, 1},
    {' ', move_pages, 1},
    {KEY_PPAGE, move_pages, -1},
    {KEY_END, move_cursor, G_MAXINT},
    {KEY_HOME, move_cursor, -G_MAXINT},
    {KEY_RIGHT, move_sideways, 1},
    {KEY_LEFT, move_sideways, -1},
    {'\n', go_in, HL_SCREEN_LISTING},
    {KEY_ENTER, go_in, HL_SCREEN_LISTING},
    {'c', go_in, HL_SCREEN_CALLERS},
    {ESCAPE, go_back},
    {KEY_BACKSPACE, go_back},
    {'1', switch_to, HL_SCREEN_TABLE},
    {'2', switch_to, HL_SCREEN_TREE},
    {'3', switch_to, HL_SCREEN_FLAME},
    {'4', switch_to, HL_SCREEN_TIMELINE},
    {'m', mark_time},
    {'g', toggle_grouping},
    {'a', choose_all},
    {'?', switch_to, HL_SCREEN_HELP},
    {'h', next_hot_spot},
    {'s', cycle_show},
    {'z', zoom},
    {'/', search, TRUE},
    {'n', search, FALSE},
    {KEY_RESIZE, resize},
    {'q', quit},
    {ERR, quit},
};

gboolean hl_browse(const HlReading *reading, HlDisassembler *disassembler, const HlPage *look, GError **error)
{
    g_autoptr(GArray) screens = hl_array_new(HlScreen);
    g_autoptr(GArray) jumps = hl_array_new(guint);
    g_autoptr(GString) text = g_string_new(NULL);
    g_array_set_clear_func(screens, (GDestroyNotify)hl_screen_clear);
    Browser browser = {
        {reading, disassembler, look->is_ascii}, .screens = screens, .jumps = jumps, .search = text};
    if (reading->leaves->len == 0)
        return hl_fail(error, HL_ERROR_FAILED, "there is nothing to view: the profile has no samples");
    if (!hl_terminal_open(&browser.terminal, look->has_colour, error))
        return FALSE;
    choose_all(&browser, 0);
    while (!browser.is_done) {
        draw(&browser, NULL);
        int key = hl_terminal_read_key(&browser.terminal);
        browser.message = NULL;
        for (guint i = 0; i < G_N_ELEMENTS(actions); i++)
            if (actions[i].key == key)
                actions[i].act(&browser, actions[i].argument);
    }
    hl_terminal_close(&browser.terminal);
    g_array_set_size(screens, 0);
    hl_browsed_clear(&browser.browsed);
    return TRUE;
}
