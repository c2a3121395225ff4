/* Tables of a Reading: by function, by line, and by group. Recursion counts once in a total. */
#pragma once

#include "profile/reading.h"

typedef struct {
    guint32 function;
    const char *file; /* the function's own, or in a table of lines, the line's */
    guint32 line;
    double self;
    double total;
    gboolean is_inlined; /* for most of its total */
} HlTableRow;

typedef enum { HL_BY_THREAD, HL_BY_PROCESS, HL_BY_MODULE, HL_BY_NAME } HlGrouping;

typedef struct {
    char *name;
    guint32 id; /* of the thread or process, else 0 */
    double total;
    GArray *rows; /* HlTableRow, by function */
} HlGroup;

/* HlTableRow, most self first. */
GArray *hl_table_of_functions(const HlReading *reading);
GArray *hl_table_of_lines(const HlReading *reading);

/* Each line of the user's own code with all that it spends in libraries as its self. */
GArray *hl_table_of_own_lines(const HlReading *reading);

/* The first of `rows`, a table of functions that is not empty. If that is a library's, it is the user's
 * function with the costliest line, library calls included. */
guint32 hl_function_to_look_into(const HlReading *reading, GArray *rows);

/* HlGroup, largest first. */
GArray *hl_table_of_groups(const HlReading *reading, HlGrouping grouping, GError **error);

/* The interned name of a thread's group, or NULL, and the id of its thread or process, or 0. By name, threads
 * that differ only in a final number are one group, such as `worker-*`. */
const char *hl_group_of_thread(const HlProfile *profile, guint32 thread, HlGrouping grouping, guint32 *id);
