/* The terminal under ncurses: it shows the lines of a coloured page. */
#pragma once

#include "base/error.h"

#define NCURSES_NOMACROS
#include <ncurses.h>

typedef struct {
    SCREEN *screen;
    FILE *device;
    gboolean has_colour;
} HlTerminal;

/* Through /dev/tty, as standard input may have brought the profile. */
gboolean hl_terminal_open(HlTerminal *terminal, gboolean has_colour, GError **error);
void hl_terminal_close(HlTerminal *terminal);

/* From its column `left` on, cut to the terminal's width. */
void hl_terminal_put(const HlTerminal *terminal, int row, const char *line, guint left,
                     gboolean is_highlighted);
