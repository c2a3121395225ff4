/* The terminal under ncurses: it shows the lines of a coloured page. */
#pragma once

#include "ui/tui/curses_api.h"

typedef struct {
    HlCurses curses;
    SCREEN *screen;
    WINDOW *window; /* all of the screen, also after that is resized */
    FILE *device;
    gboolean has_colour;
} HlTerminal;

/* Through /dev/tty, as standard input may have brought the profile. */
gboolean hl_terminal_open(HlTerminal *terminal, gboolean has_colour, GError **error);
void hl_terminal_close(HlTerminal *terminal);

/* From its column `left` on, cut to the terminal's width. */
void hl_terminal_put(const HlTerminal *terminal, int row, const char *line, guint left,
                     gboolean is_highlighted);

int hl_terminal_rows(const HlTerminal *terminal);
int hl_terminal_columns(const HlTerminal *terminal);

/* Shows the lines that were put. */
void hl_terminal_show(const HlTerminal *terminal);

/* Waits for a character or one of ncurses' KEY_ codes. ERR if none can be read. */
int hl_terminal_read_key(const HlTerminal *terminal);
