/* Who calls a function, and whom it calls. Only calls whose target stands in the code can be seen. */
#pragma once

#include "listing/listing.h"
#include "module/find.h"

typedef enum { HL_USE_INLINES, HL_USE_CALLS, HL_USE_TAKES_ADDRESS } HlUse;

typedef struct {
    const HlFunction *function; /* in whose source the use is written */
    const HlFunction *host;     /* the physical function there */
    const char *file;
    guint32 line;
    HlUse use;
    guint count;
} HlCaller;

/* "inlines", "calls" or "takes its address". */
const char *hl_use_text(HlUse use);

/* HlCaller, by name and line. It decodes the whole module. */
GArray *hl_match_callers(const HlMatch *match, HlDisassembler *disassembler, GError **error);

/* Goes breadth first through the bodies that some listings call or jump to in their module, but for those
 * that report a failed check. Each body comes once. */
typedef struct HlCalleeWalk HlCalleeWalk;

/* It goes `depth` calls deep. */
HlCalleeWalk *hl_callee_walk_new(guint depth);
void hl_callee_walk_free(HlCalleeWalk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlCalleeWalk, hl_callee_walk_free)

/* Leaves out a body that is listed anyway. Call it before any listing is followed. */
void hl_callee_walk_skip(HlCalleeWalk *walk, HlBody *body);

/* Adds the callees of a listing: of each that the walk starts from, and then of each body that it gives. */
void hl_callee_walk_follow(HlCalleeWalk *walk, const HlListing *listing);

/* NULL at the end. */
HlBody *hl_callee_walk_next(HlCalleeWalk *walk);
