/* Turns a page's escape codes into ncurses' attributes. */
#include "ui/tui/terminal.h"

#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#define ESCAPE_DELAY_MS 25
#define COLOURS 8

gboolean hl_terminal_open(HlTerminal *terminal, gboolean has_colour, GError **error)
{
    /* Pages are UTF-8 in every locale. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    terminal->device = isatty(STDOUT_FILENO) ? fopen("/dev/tty", "r+e") : NULL;
    if (!terminal->device)
        return hl_fail(error, HL_ERROR_FAILED,
                       "view needs a terminal\n`hotloupe report` and `hotloupe annotate` print the same");
    terminal->screen = newterm(NULL, stdout, terminal->device);
    if (!terminal->screen) {
        (void)fclose(terminal->device);
        return hl_fail(error, HL_ERROR_FAILED,
                       "the terminal's kind is unknown\nset TERM, for example to xterm");
    }
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    curs_set(0);
    set_escdelay(ESCAPE_DELAY_MS);
    terminal->has_colour = has_colour && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (short colour = 0; colour < COLOURS && terminal->has_colour; colour++) {
        init_pair((short)(1 + colour), colour, -1);
        init_pair((short)(1 + COLOURS + colour), COLOR_BLACK, colour);
    }
    return TRUE;
}

void hl_terminal_close(HlTerminal *terminal)
{
    endwin();
    delscreen(terminal->screen);
    (void)fclose(terminal->device);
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
            *style = (*style & ~A_COLOR) |
                     (attr_t)COLOR_PAIR(1 + (int)(number % 10) + (number >= 40 ? COLOURS : 0));
    } while (*end == ';');
    return end + 1;
}

void hl_terminal_put(const HlTerminal *terminal, int row, const char *line, guint left,
                     gboolean is_highlighted)
{
    attr_t style = A_NORMAL;
    int column = -(int)left;
    move(row, 0);
    while (*line) {
        if (*line == '\033') {
            line = read_style(terminal, line, &style);
            continue;
        }
        const char *next = g_utf8_next_char(line);
        gunichar character = g_utf8_get_char(line);
        gboolean is_in_view = column >= 0;
        column += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
        if (column > COLS)
            break;
        attrset(is_highlighted ? A_REVERSE : style);
        if (is_in_view)
            addnstr(line, (int)(next - line));
        else if (column > 0) /* the right half of a wide character */
            addch(' ');
        line = next;
    }
    attrset(is_highlighted ? A_REVERSE : A_NORMAL);
    for (column = MAX(column, 0); column < COLS; column++)
        addch(' ');
}
