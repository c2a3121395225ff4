/* Turns a page's escape codes into ncurses' attributes. */
#include "ui/tui/terminal.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#define ESCAPE_DELAY_MS 25
#define COLOURS 8

static gboolean start_colours(const HlCurses *curses)
{
    if (!curses->has_colors() || curses->start_color() != OK || curses->use_default_colors() != OK)
        return FALSE;
    for (short colour = 0; colour < COLOURS; colour++) {
        curses->init_pair((short)(1 + colour), colour, -1);
        curses->init_pair((short)(1 + COLOURS + colour), COLOR_BLACK, colour);
    }
    return TRUE;
}

gboolean hl_terminal_open(HlTerminal *terminal, gboolean has_colour, GError **error)
{
    if (!hl_curses_load(&terminal->curses, error))
        return FALSE;
    const HlCurses *curses = &terminal->curses;
    /* Pages are UTF-8 in every locale. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    terminal->device = isatty(STDOUT_FILENO) ? fopen("/dev/tty", "r+e") : NULL;
    if (!terminal->device)
        return hl_fail(error, HL_ERROR_FAILED,
                       "view needs a terminal\n`hotloupe report` and `hotloupe annotate` print the same");
    terminal->screen = curses->newterm(NULL, stdout, terminal->device);
    if (!terminal->screen) {
        (void)fclose(terminal->device);
        return hl_fail(error, HL_ERROR_FAILED,
                       "the terminal's kind is unknown\nset TERM, for example to xterm");
    }
    terminal->window = curses->newwin(0, 0, 0, 0);
    curses->cbreak();
    curses->noecho();
    curses->keypad(terminal->window, TRUE);
    curses->curs_set(0);
    curses->set_escdelay(ESCAPE_DELAY_MS);
    /* A wait with a limit ends when we are continued, and so a resize while we were stopped is seen. */
    curses->wtimeout(terminal->window, G_MAXINT);
    terminal->has_colour = has_colour && start_colours(curses);
    return TRUE;
}

void hl_terminal_close(HlTerminal *terminal)
{
    terminal->curses.endwin();
    terminal->curses.delscreen(terminal->screen);
    (void)fclose(terminal->device);
}

int hl_terminal_rows(const HlTerminal *terminal)
{
    return terminal->curses.getmaxy(terminal->window);
}

int hl_terminal_columns(const HlTerminal *terminal)
{
    return terminal->curses.getmaxx(terminal->window);
}

void hl_terminal_show(const HlTerminal *terminal)
{
    terminal->curses.wrefresh(terminal->window);
}

int hl_terminal_read_key(const HlTerminal *terminal)
{
    int key;
    do {
        errno = 0;
        key = terminal->curses.wgetch(terminal->window);
    } while (key == ERR && errno == EINTR);
    return key;
}

/* Reads the numbers of one code, and gives the text after it. */
static const char *read_style(const HlTerminal *terminal, const char *code, attr_t *style)
{
    char *end = (char *)code + 1;
    do {
        long number = strtol(end + 1, &end, 10);
        *style = number == 0 ? A_NORMAL
                             : *style | (number == 1   ? A_BOLD
                                         : number == 2 ? A_DIM
                                         : number == 7 ? A_REVERSE
                                                       : A_NORMAL);
        if (number >= 30 && number < 48 && terminal->has_colour)
            *style = (*style & ~A_COLOR) | (attr_t)terminal->curses.COLOR_PAIR(1 + (int)(number % 10) +
                                                                               (number >= 40 ? COLOURS : 0));
    } while (*end == ';');
    return end + 1;
}

void hl_terminal_put(const HlTerminal *terminal, int row, const char *line, guint left,
                     gboolean is_highlighted)
{
    const HlCurses *curses = &terminal->curses;
    WINDOW *window = terminal->window;
    int width = hl_terminal_columns(terminal);
    attr_t style = A_NORMAL;
    int column = -(int)left;
    curses->wmove(window, row, 0);
    while (*line) {
        if (*line == '\033') {
            line = read_style(terminal, line, &style);
            continue;
        }
        const char *next = g_utf8_next_char(line);
        gunichar character = g_utf8_get_char(line);
        gboolean is_in_view = column >= 0;
        column += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
        if (column > width)
            break;
        curses->wattrset(window, is_highlighted ? A_REVERSE : style);
        if (is_in_view)
            curses->waddnstr(window, line, (int)(next - line));
        else if (column > 0) /* the right half of a wide character */
            curses->waddch(window, ' ');
        line = next;
    }
    curses->wattrset(window, is_highlighted ? A_REVERSE : A_NORMAL);
    for (column = MAX(column, 0); column < width; column++)
        curses->waddch(window, ' ');
}
