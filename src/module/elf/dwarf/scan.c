/* A unit's DIEs are a tree, stored in pre-order: a DIE that has children is followed by them and then by a
 * zero. So one pass with a stack knows each DIE's ancestors, and no attribute needs to be decoded.
 *
 * Most DIEs are types, variables and blocks, and are not kept. The invariant is that `parent` is always the
 * nearest *kept* DIE that encloses the cursor, and that `outer` holds what it was before each DIE that is
 * still open. So an inlined call inside a lexical block becomes a child of its function. */
#include "module/elf/dwarf/scan.h"

#include "module/elf/dwarf/abbreviations.h"

#include <dwarf.h>

typedef struct {
    HlDwarfFormat format;
    HlAbbreviations abbreviations;
    HlScanDepth depth;
    guint64 unit_offset; /* of its header, in .debug_info */
    guint64 length_size; /* the bytes of the header that come before the cursor's first */
    GArray *nodes;
    HlUnitTraits *traits; /* may be NULL */
} Scan;

/* Leaves `unit` at the first DIE, and gives the offset of the abbreviations. */
static guint64 read_header(HlCursor *unit, HlDwarfFormat *format)
{
    format->version = hl_cursor_u16(unit);
    if (format->version < 5) {
        guint64 abbreviations = hl_cursor_uint(unit, format->offset_size);
        format->address_size = hl_cursor_u8(unit);
        return abbreviations;
    }
    guint8 type = hl_cursor_u8(unit);
    format->address_size = hl_cursor_u8(unit);
    guint64 abbreviations = hl_cursor_uint(unit, format->offset_size);
    if (type == DW_UT_skeleton || type == DW_UT_split_compile)
        hl_cursor_skip(unit, 8);
    else if (type == DW_UT_type || type == DW_UT_split_type)
        hl_cursor_skip(unit, 8U + format->offset_size);
    return abbreviations;
}

static guint32 read_origin(const Scan *scan, const HlAbbreviation *abbreviation, HlCursor attributes)
{
    if (!abbreviation->origin_form)
        return 0;
    guint64 origin = hl_cursor_u32(&attributes);
    if (abbreviation->origin_form == DW_FORM_ref4)
        origin += scan->unit_offset;
    return origin <= G_MAXUINT32 ? (guint32)origin : 0;
}

static void note_scope(HlUnitTraits *traits, const HlAbbreviation *abbreviation, guint32 offset)
{
    traits->has_scopes = TRUE;
    if (!abbreviation->is_inline_namespace)
        return;
    if (!traits->inline_namespaces)
        traits->inline_namespaces = hl_array_new(guint32);
    g_array_append_val(traits->inline_namespaces, offset);
}

/* Gives whether the DIE at `offset` became a node. */
static inline gboolean keep(const Scan *scan, const HlAbbreviation *abbreviation, guint32 offset,
                            guint32 parent, HlCursor attributes)
{
    if (!abbreviation->is_kept || abbreviation->skips_children)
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
    for (const HlSkipStep *step = hl_at(scan->abbreviations.steps, HlSkipStep, abbreviation->first_step);;
         step++) {
        hl_cursor_skip(unit, step->bytes);
        if (!step->form)
            return;
        hl_form_read(unit, step->form, scan->format);
    }
}

/* The attribute just skipped is the sibling's offset. One that points back fails the cursor, so the scan
 * ends. */
static void skip_children(const Scan *scan, HlCursor *unit)
{
    HlCursor attribute = hl_cursor_at(*unit, unit->at - sizeof(guint32));
    guint64 sibling = hl_cursor_u32(&attribute);
    hl_cursor_skip(unit, sibling - (scan->length_size + unit->at));
}

static gboolean scan_dies(const Scan *scan, HlCursor unit)
{
    g_autoptr(GArray) outer = hl_array_new(guint32);
    guint open_count = 0;
    guint32 parent = HL_NO_ID;
    while (hl_cursor_left(&unit) > 0) {
        guint64 offset = scan->length_size + unit.at;
        if (offset >> HL_UNIT_OFFSET_BITS)
            return FALSE;
        guint64 code = hl_cursor_uleb(&unit);
        if (code == 0) {
            /* With no DIE open, it is padding. */
            if (open_count > 0)
                parent = *hl_at(outer, guint32, --open_count);
            continue;
        }
        const HlAbbreviation *abbreviation = hl_abbreviation_by_code(&scan->abbreviations, code);
        if (!abbreviation)
            return FALSE;
        gboolean is_node = keep(scan, abbreviation, (guint32)offset, parent, unit);
        if (abbreviation->shows_scopes && scan->traits)
            note_scope(scan->traits, abbreviation, (guint32)offset);
        skip_attributes(scan, abbreviation, &unit);
        if (abbreviation->skips_children) {
            skip_children(scan, &unit);
        } else if (abbreviation->has_children) {
            if (open_count == outer->len)
                g_array_set_size(outer, 2 * open_count + 16);
            *hl_at(outer, guint32, open_count++) = parent;
            if (is_node)
                parent = scan->nodes->len - 1;
        }
    }
    return !unit.failed;
}

gboolean hl_unit_may_have_code(HlCursor info, HlCursor abbreviations, guint64 offset)
{
    HlDwarfFormat format;
    hl_cursor_seek(&info, offset);
    HlCursor unit = hl_cursor_dwarf_record(&info, &format.offset_size);
    hl_cursor_seek(&abbreviations, read_header(&unit, &format));
    return hl_abbreviation_may_have_code(abbreviations, hl_cursor_uleb(&unit));
}

gboolean hl_scan_unit(HlCursor info, HlCursor abbreviations, guint64 offset, HlScanDepth depth, GArray *nodes,
                      HlUnitTraits *traits)
{
    Scan scan = {.depth = depth, .unit_offset = offset, .nodes = nodes, .traits = traits};
    hl_cursor_seek(&info, offset);
    HlCursor unit = hl_cursor_dwarf_record(&info, &scan.format.offset_size);
    scan.length_size = info.at - unit.size - offset;
    hl_cursor_seek(&abbreviations, read_header(&unit, &scan.format));
    hl_abbreviations_read(&scan.abbreviations, abbreviations, scan.format, depth == HL_SCAN_CODE_OF_C);
    gboolean is_whole = scan_dies(&scan, unit);
    hl_abbreviations_clear(&scan.abbreviations);
    return is_whole;
}
