/* One screen of the terminal browser: lines of a page, a cursor, and what each line leads to. */
#pragma once

#include "listing/listing.h"
#include "profile/lanes.h"
#include "ui/text/listing.h"

typedef enum {
    HL_SCREEN_TABLE,
    HL_SCREEN_TREE,
    HL_SCREEN_FLAME,
    HL_SCREEN_TIMELINE,
    HL_SCREEN_LISTING,
    HL_SCREEN_CALLERS,
    HL_SCREEN_HELP
} HlScreenKind;

/* What all screens draw from. */
typedef struct {
    const HlReading *whole; /* as the command line asked for it */
    HlDisassembler *disassembler;
    gboolean is_ascii;   /* see HlPage */
    HlGrouping grouping; /* of the timeline's lanes */
    char *thread;        /* that was chosen on the timeline, or NULL */
    HlReading *reading;  /* `whole`, narrowed to what was chosen on the timeline */
    HlCosts *costs;
    HlLister *lister;
    GArray *rows; /* HlTableRow, by function */
    GArray *tree; /* HlTreeNode, from the top down */
    HlShow show;
} HlBrowsed;

/* Reads the profile anew for one thread (as --thread takes it; NULL for those of `whole`) and a range of time
 * (empty for that of `whole`). Screens that were filled before must be cleared first. */
void hl_browsed_choose(HlBrowsed *browsed, const char *thread, HlRange time);
void hl_browsed_clear(HlBrowsed *browsed);

typedef struct {
    HlScreenKind kind;
    guint32 function;    /* of a listing, or whose callers it shows */
    guint32 node;        /* of a flame graph: the one under the cursor */
    guint32 root;        /* and the one that fills the width */
    HlLanes *lanes;      /* of a timeline; NULL if the profile has none */
    guint step;          /* of a timeline: where the cursor is in time */
    guint anchor;        /* and where the range that is being marked starts, plus one; or 0 */
    GPtrArray *listings; /* keeps what the page's marks point to */
    HlPage *page;
    GStrv lines;
    guint count;
    guint cursor;
    guint top;
    guint left; /* the columns that are scrolled out of view */
} HlScreen;

/* Makes its page anew, for that width. */
void hl_screen_fill(HlScreen *screen, const HlBrowsed *browsed, guint width);
void hl_screen_clear(HlScreen *screen);

HlMark hl_screen_mark(const HlScreen *screen, guint line);

/* The steps of a timeline from its anchor to its cursor; without an anchor, only the cursor's. */
HlRange hl_screen_marked_steps(const HlScreen *screen);

/* The flame graph's part of hl_screen_fill. */
void hl_flame_fill(HlScreen *screen, const HlBrowsed *browsed);

/* Moves to a caller or callee (`down` -1 or 1), or to a neighbour (`right`). */
void hl_flame_move(HlScreen *screen, const HlBrowsed *browsed, int down, int right);

/* To the next frame whose name holds `text`; FALSE if there is none. */
gboolean hl_flame_search(HlScreen *screen, const HlBrowsed *browsed, const char *text);
