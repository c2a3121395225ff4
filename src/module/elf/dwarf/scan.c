/* A unit's DIEs are a tree, stored in pre-order: a DIE that has children is followed by them and then by a
 * zero. So one pass with a stack knows each DIE's ancestors, and no attribute needs to be decoded.
 *
 * Most DIEs are types, variables and blocks, and are not kept. The invariant is that `parent` is always the
 * nearest *kept* DIE that encloses the cursor, and that `outer` holds what it was before each DIE that is
 * still open. So an inlined call inside a lexical block becomes a child of its function. */
#include "module/elf/dwarf/scan.h"

/* A scan skips most bytes, so the processor cannot guess which it will read next. */
#define PREFETCH_DISTANCE 2048
#define CACHE_LINE 64

typedef struct {
    const HlUnitReader *reader;
    HlScanDepth depth;
    GArray *nodes;
} Scan;

static inline guint32 read_origin(const Scan *scan, const HlAbbreviation *abbreviation, HlCursor attributes)
{
    if (!abbreviation->origin_form)
        return 0;
    guint64 origin = hl_cursor_u32(&attributes);
    if (abbreviation->origin_form == DW_FORM_ref4)
        origin += scan->reader->offset;
    return origin <= G_MAXUINT32 ? (guint32)origin : 0;
}

static void note_inline_namespace(HlUnitTraits *traits, guint32 offset)
{
    if (!traits->inline_namespaces)
        traits->inline_namespaces = hl_array_new(guint32);
    g_array_append_val(traits->inline_namespaces, offset);
}

/* Gives whether the DIE at `offset` became a node. */
static inline gboolean keep(const Scan *scan, const HlAbbreviation *abbreviation, guint32 offset,
                            guint32 parent, HlCursor attributes)
{
    if (!abbreviation->is_kept)
        return FALSE;
    gboolean is_physical = abbreviation->has_code && abbreviation->tag == DW_TAG_subprogram;
    gboolean is_in_code = is_physical || parent != HL_NO_ID;
    if (scan->depth != HL_SCAN_ALL && !is_in_code)
        return FALSE;
    hl_push(scan->nodes, HlDieNode, offset, is_physical, abbreviation->tag == DW_TAG_inlined_subroutine,
            parent, read_origin(scan, abbreviation, attributes));
    return TRUE;
}

static inline void skip_attributes(const Scan *scan, const HlAbbreviation *abbreviation, HlCursor *unit)
{
    hl_cursor_skip(unit, abbreviation->first_bytes);
    if (abbreviation->first_step == HL_NO_ID)
        return;
    /* A copy, so that the compiler can keep `unit` in registers. */
    HlCursor rest = *unit;
    for (const HlSkipStep *step =
             hl_at(scan->reader->abbreviations.steps, HlSkipStep, abbreviation->first_step);
         step->form; step++) {
        hl_form_read(&rest, step->form, scan->reader->format);
        hl_cursor_skip(&rest, step->bytes);
    }
    unit->at = rest.at;
    unit->failed = rest.failed;
}

/* If `is_wanted`, the attribute just skipped is the sibling's offset. One that points back fails the cursor,
 * so the scan ends. This has no branch, as types with and without children alternate in no pattern. */
static inline void skip_children(HlCursor *unit, gboolean is_wanted)
{
    HlCursor attribute = hl_cursor_at(*unit, unit->at - sizeof(guint32));
    guint64 distance = hl_cursor_u32(&attribute) - (guint64)unit->at;
    hl_cursor_skip(unit, distance & -(guint64)is_wanted);
}

static inline void prefetch(HlCursor unit)
{
    if (hl_cursor_left(&unit) > PREFETCH_DISTANCE + CACHE_LINE) {
        __builtin_prefetch(unit.bytes + unit.at + PREFETCH_DISTANCE);
        __builtin_prefetch(unit.bytes + unit.at + PREFETCH_DISTANCE + CACHE_LINE);
    }
}

gboolean hl_scan_unit(const HlUnitReader *reader, HlScanDepth depth, GArray *nodes, HlUnitTraits *traits)
{
    const Scan scan = {reader, depth, nodes};
    const HlAbbreviations abbreviations = reader->abbreviations;
    guint8 skips_types = depth == HL_SCAN_CODE && reader->language == HL_LANGUAGE_C;
    g_autoptr(GArray) outer = hl_array_new(guint32);
    guint open_count = 0;
    guint32 parent = HL_NO_ID;
    HlCursor unit = reader->dies;
    while (hl_cursor_left(&unit) > 0) {
        guint64 offset = unit.at;
        if (offset >> HL_UNIT_OFFSET_BITS)
            return FALSE;
        prefetch(unit);
        guint64 code = hl_cursor_uleb(&unit);
        if (code == 0) {
            /* With no DIE open, it is padding. */
            if (open_count > 0)
                parent = *hl_at(outer, guint32, --open_count);
            continue;
        }
        const HlAbbreviation *abbreviation = hl_abbreviation_by_code(&abbreviations, code);
        if (!abbreviation)
            return FALSE;
        traits->has_scopes |= abbreviation->shows_scopes;
        if (skips_types & abbreviation->is_skipped_in_c) {
            skip_attributes(&scan, abbreviation, &unit);
            skip_children(&unit, abbreviation->has_children);
            continue;
        }
        gboolean is_node = keep(&scan, abbreviation, (guint32)offset, parent, unit);
        if (abbreviation->is_inline_namespace)
            note_inline_namespace(traits, (guint32)offset);
        skip_attributes(&scan, abbreviation, &unit);
        if (abbreviation->has_children) {
            if (open_count == outer->len)
                g_array_set_size(outer, 2 * open_count + 16);
            *hl_at(outer, guint32, open_count++) = parent;
            if (is_node)
                parent = nodes->len - 1;
        }
    }
    return !unit.failed;
}
