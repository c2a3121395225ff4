/* A run of events: those in one buffer that may be taken before any other buffer's turn comes.
 *
 * The program can scribble on its buffers at any time. So a header is copied once, and only the copy is
 * checked and used. */
#pragma once

#include "record/agent/arena.h"
#include "record/agent/events.h"

#include <glib.h>
#include <string.h>

typedef struct {
    const guint64 *next;    /* the first word of the next event */
    const guint64 *end;     /* no event of the run starts here or later */
    const guint64 *visible; /* every event ends here or earlier */
    guint64 until;          /* no event of the run has a later time */
    gboolean is_damaged;    /* it ended at an event that made no sense */
} HlEventRun;

/* Reads the header of the next event, whose kind and length are then sound. FALSE at the end of the run. */
static inline gboolean hl_event_run_peek(HlEventRun *run, HlAgentHeader *header)
{
    if (run->next >= run->end)
        return FALSE;
    __builtin_prefetch(run->next + HL_WORDS_AHEAD);
    memcpy(header, run->next, sizeof *header);
    if (header->time > run->until)
        return FALSE;
    gboolean is_sound = header->kind < HL_AGENT_KINDS &&
                        header->length >= hl_event_fixed_words(hl_event_layout(header->kind)) &&
                        header->length <= run->visible - run->next;
    if (G_UNLIKELY(!is_sound))
        run->is_damaged = TRUE;
    return is_sound;
}

/* Moves past the event whose header was read, and gives its payload. */
static inline const guint64 *hl_event_run_take(HlEventRun *run, HlAgentHeader header)
{
    const guint64 *payload = run->next + HL_WORDS_OF(HlAgentHeader);
    run->next += header.length;
    return payload;
}
