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

/* The bodies in the listing's module that it calls or jumps to, but for those that report a failed check. */
GPtrArray *hl_listing_callees(const HlListing *listing);
