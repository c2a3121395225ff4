/* Reads the buffers of arenas, and merges their events in an order that the program could have run in.
 *
 * Threads go on writing while the recorder reads, and no clock can tell it that every earlier event has been
 * published. So a round looks at the buffers twice:
 *
 * 1. What is published at the first look is *due*.
 * 2. What is published at the second is *visible*. Whatever happened before a due event was published before
 *    that event was stamped (arena.h), and so is visible.
 * 3. The visible events are taken in order of time, until the arena's last due event has been taken.
 *
 * An event is therefore never taken before one that it depends on. One that is published late may have a
 * lower time than one already taken, but then neither depends on the other. A thread that is suspended in the
 * middle of an event holds up nobody.
 *
 * The program can scribble on its arena, so nothing in one is trusted. */
#pragma once

#include "record/agent/run.h"

typedef struct HlArenaReader HlArenaReader;

/* Borrows `arena`. `data` is handed to the functions of HlMergeListener. */
HlArenaReader *hl_arena_reader_new(HlArena *arena, guint buffer_count, gpointer data);
void hl_arena_reader_free(HlArenaReader *reader);

/* The first look of a round. */
void hl_arena_reader_mark_due(HlArenaReader *reader);

/* Says that no thread will write again, so that all events are due. */
void hl_arena_reader_mark_ended(HlArenaReader *reader);

/* Events that made no sense. */
guint64 hl_arena_reader_damaged(const HlArenaReader *reader);

typedef struct {
    /* Takes all of the run. */
    void (*take)(gpointer data, HlEventRun *run);
    /* After the round's last event of this arena; at once if it has none. */
    void (*finish)(gpointer data);
} HlMergeListener;

/* The second look and the merge, for `readers` (HlArenaReader). */
void hl_merge_arenas(GPtrArray *readers, const HlMergeListener *listener);
