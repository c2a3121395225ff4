/* A call tree of a Reading merges the stacks that start alike. It leads from the outermost callers down, or
 * from one function up to its callers. */
#pragma once

#include "profile/reading.h"

typedef struct {
    guint32 function; /* HL_NO_ID at the root */
    guint32 depth;    /* 0 at the root */
    guint32 end;      /* one past its last descendant */
    gboolean is_inlined;
    const char *file; /* in a tree of callers: the line from which it calls, if it is always the same */
    guint32 line;
    double self; /* of the stacks that end here */
    double total;
} HlTreeNode;

/* Each gives an array of HlTreeNode in depth-first order, the largest child first. Node 0 is the root: its
 * first child is node 1, and a node's next sibling is node `end`. */

/* From callers down to callees. */
GArray *hl_tree_top_down(const HlReading *reading);

/* From where the time is spent up to the callers. */
GArray *hl_tree_bottom_up(const HlReading *reading);

/* From the outermost call of `function` on each stack up to its callers. */
GArray *hl_tree_of_callers(const HlReading *reading, guint32 function);

/* The same, but a function of the user's has a node for each line from which it calls. */
GArray *hl_tree_of_call_sites(const HlReading *reading, guint32 function);
