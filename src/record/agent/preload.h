/* Gets an agent into a program, and takes the calls of its processes. */
#pragma once

#include "base/error.h"
#include "module/elf/file.h"
#include "record/agent/protocol.h"

#define HL_CANNOT_PRELOAD                                                                                    \
    "a set-user-ID or 32-bit program cannot; nor can one that fails before it starts, or has a `ulimit -f` " \
    "below 3 MB"

gboolean hl_is_linked_statically(const HlElfFile *file);

typedef struct {
    int socket;
    int library; /* held open where its path does not suit LD_PRELOAD, else -1 */
} HlPreload;

/* Clear `preload` also after a failure. */
gboolean hl_preload_open(HlPreload *preload, const char *name, GStrv *environment, GError **error);
void hl_preload_clear(HlPreload *preload);

/* The next ring that was sent, mapped; NULL if there is none for now. */
HlAgentRing *hl_preload_accept(HlPreload *preload, guint32 *pid);
