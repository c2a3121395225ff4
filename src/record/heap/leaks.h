/* Finds the blocks that a process can no longer reach, when it is about to end. */
#pragma once

#include "record/agent/events.h"
#include "record/heap/blocks.h"

typedef struct {
    guint32 pid;
    HlBlocks *blocks;
    GArray *own_memory; /* a set of ranges: what the program has mapped itself */
    HlRootsEvent exit;
    /* Whether the dynamic loader allocated a block. It keeps its pointers where the search does not look. */
    gboolean (*is_of_loader)(const HlBlock *block, gconstpointer data);
    gconstpointer data;
} HlLeakSearch;

/* Sets the `reach` of each block. FALSE if the process could not be stopped or read. */
gboolean hl_search_for_leaks(const HlLeakSearch *search);
