/* Copies a thread's stack out of a running process. The caller sees to it that the thread stands still. */
#pragma once

#include "process/unwinder.h"

typedef struct {
    guint32 pid;
    guint32 tid;
    HlStackCopy known; /* what is already copied, from the stack pointer up */
    /* The end of a mapping may be far above the end of a stack in it, as for a fiber's stack on the heap. So
     * no more than this is copied of any stack but the main thread's. */
    gsize reach;
} HlStackRequest;

/* Copies, and the buffer that holds them. It may be all zeros at first, and may be filled again. */
typedef struct {
    HlStackCopies copies;
    gsize limited_to; /* the request's `reach`, if that shortened a copy; else 0 */
    guint8 *buffer;
    gsize capacity;
} HlStackImage;

void hl_stack_image_clear(HlStackImage *image);

/* Remembers the mappings of the processes that it has read. For one thread only. */
typedef struct HlStackReader HlStackReader;

HlStackReader *hl_stack_reader_new(void);
void hl_stack_reader_free(HlStackReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlStackReader, hl_stack_reader_free)

/* Copies only what adds to the known part, so the image may be left empty. FALSE if the system does not let
 * us read the process. */
gboolean hl_stack_reader_copy(HlStackReader *reader, const HlStackRequest *request, HlStackImage *image);
