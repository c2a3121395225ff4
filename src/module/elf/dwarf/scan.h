/* The DIE scanner: one linear pass over a unit that keeps only its functions and what encloses them.
 *
 * libdw has no way from a DIE to its parent, and its walk by siblings reads deep trees many times over. */
#pragma once

#include "base/arrays.h"
#include "base/ids.h"
#include "module/elf/dwarf/forms.h"

typedef struct {
    guint64 offset; /* in .debug_info */
    guint32 parent; /* the nearest enclosing node, or HL_NO_ID */
    guint32 origin; /* the offset of its abstract origin where that is easily read; else 0 */
    guint16 tag;
    guint16 has_code;
} HlDieNode;

/* Appends, in order, an HlDieNode for each function, inlined call, namespace and type with members in
 * the unit whose header is at `offset`. FALSE if the unit is damaged; the nodes before that are good. */
gboolean hl_scan_unit(HlCursor info, HlCursor abbreviations, guint64 offset, GArray *nodes);
