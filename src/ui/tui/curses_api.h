/* The functions of ncurses that `view` calls. The library is loaded only then, as linking it would slow the
 * start of every command by about a twelfth. */
#pragma once

#include "base/error.h"

#define NCURSES_NOMACROS
#include <ncurses.h>

/* clang-format off */
#define HL_CURSES_FUNCTIONS(EACH) \
    EACH(newterm) EACH(endwin) EACH(delscreen) EACH(cbreak) EACH(noecho) \
    EACH(curs_set) EACH(set_escdelay) EACH(has_colors) EACH(start_color) EACH(use_default_colors) \
    EACH(init_pair) EACH(COLOR_PAIR) EACH(newwin) EACH(keypad) EACH(getmaxx) \
    EACH(getmaxy) EACH(wmove) EACH(wattrset) EACH(waddch) EACH(waddnstr) \
    EACH(wrefresh) EACH(wgetch) EACH(wtimeout)
/* clang-format on */

#define HL_CURSES_POINTER(name) __typeof__(name) *(name);

typedef struct {
    HL_CURSES_FUNCTIONS(HL_CURSES_POINTER)
} HlCurses;

gboolean hl_curses_load(HlCurses *curses, GError **error);
