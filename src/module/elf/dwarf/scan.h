/* The DIE scanner: one linear pass over a unit that keeps only its functions and what encloses them.
 *
 * libdw has no way from a DIE to its parent, and its walk by siblings reads deep trees many times over. */
#pragma once

#include "module/elf/dwarf/reader.h"

#define HL_UNIT_OFFSET_BITS 30

typedef struct {
    guint32 offset : HL_UNIT_OFFSET_BITS; /* from the unit's header */
    guint32 is_physical : 1;              /* a function with code */
    guint32 is_inlined : 1;
    guint32 parent; /* the nearest enclosing node, or HL_NO_ID */
    guint32 origin; /* the offset in .debug_info of its abstract origin, where that is easily read; else 0 */
} HlDieNode;

typedef enum {
    HL_SCAN_ALL,
    HL_SCAN_CODE, /* only the functions that have code, and what is inside them */
} HlScanDepth;

/* What else a scan learns of a unit. */
typedef struct {
    gboolean has_scopes; /* it describes types or namespaces, which the lowest levels of -g leave out */
    GArray
        *inline_namespaces; /* guint32: the offsets of their DIEs from the header; NULL if there are none */
} HlUnitTraits;

/* Appends, in order, an HlDieNode for each function, inlined call, namespace and type with members in
 * the unit. FALSE if the unit is damaged; the nodes before that are good.
 * `traits` starts as all zeros. */
gboolean hl_scan_unit(const HlUnitReader *reader, HlScanDepth depth, GArray *nodes, HlUnitTraits *traits);
