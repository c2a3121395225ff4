/* Compiles each abbreviation to the few steps that pass over its attributes, and runs them. */
#include "module/elf/dwarf/scan.h"

#include <dwarf.h>

/* Skip `bytes`, then one value of `form` unless that is 0. */
typedef struct {
    guint32 bytes;
    guint32 form;
} Step;

typedef struct {
    guint32 first_step;
    guint16 tag;
    guint8 has_children;
    guint8 has_code;
    guint8 is_kept;
    guint8 shows_scopes;
    guint8 is_inline_namespace;
    guint8 is_passed_over; /* with its children, by its last attribute, which is its sibling */
    guint8 origin_form;    /* if the first attribute is an abstract origin of four bytes; else 0 */
} Abbreviation;

typedef struct {
    HlDwarfFormat format;
    HlScanDepth depth;
    HlIdMap by_code;  /* only those whose code is not their place, counted from 1 */
    guint32 in_order; /* so many are before the first of those */
    GArray *abbreviations;
    GArray *steps;
    HlUnitTraits *traits; /* may be NULL */
} Table;

static gboolean is_kept(const Abbreviation *abbreviation)
{
    switch (abbreviation->tag) {
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
        return TRUE;
    case DW_TAG_namespace:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return abbreviation->has_children;
    default:
        return FALSE;
    }
}

static gboolean may_hold_code(const Table *table, guint16 tag)
{
    return table->depth != HL_SCAN_CODE_OF_C || tag == DW_TAG_subprogram ||
           tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block || tag == DW_TAG_compile_unit ||
           tag == DW_TAG_partial_unit;
}

static gboolean shows_scopes(guint16 tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_base_type || tag == DW_TAG_formal_parameter;
}

static gboolean is_address(guint64 attribute)
{
    return attribute == DW_AT_low_pc || attribute == DW_AT_ranges;
}

static void read_abbreviations(Table *table, HlCursor cursor)
{
    for (guint64 code; (code = hl_cursor_uleb(&cursor)) != 0;) {
        Abbreviation abbreviation = {.first_step = table->steps->len,
                                     .tag = (guint16)hl_cursor_uleb(&cursor)};
        abbreviation.has_children = hl_cursor_u8(&cursor);
        abbreviation.is_kept = (guint8)is_kept(&abbreviation);
        abbreviation.shows_scopes = (guint8)shows_scopes(abbreviation.tag);
        guint32 bytes = 0;
        for (gboolean is_first = TRUE;; is_first = FALSE) {
            guint64 attribute = hl_cursor_uleb(&cursor);
            guint32 form = (guint32)hl_cursor_uleb(&cursor);
            if (form == DW_FORM_implicit_const)
                hl_cursor_sleb(&cursor);
            abbreviation.has_code |= is_address(attribute);
            abbreviation.is_inline_namespace |=
                attribute == DW_AT_export_symbols && abbreviation.tag == DW_TAG_namespace;
            if (form != 0)
                abbreviation.is_passed_over = attribute == DW_AT_sibling && form == DW_FORM_ref4 &&
                                              abbreviation.has_children &&
                                              !may_hold_code(table, abbreviation.tag);
            int size = hl_form_size(form, table->format);
            if (is_first && attribute == DW_AT_abstract_origin && size == 4 &&
                (form == DW_FORM_ref4 || form == DW_FORM_ref_addr))
                abbreviation.origin_form = (guint8)form;
            if (size >= 0) {
                bytes += (guint32)size;
                continue;
            }
            hl_push(table->steps, Step, bytes, form);
            bytes = 0;
            if (form == 0)
                break;
        }
        if (code == table->in_order + 1 && table->in_order == table->abbreviations->len)
            table->in_order++;
        else
            hl_id_map_intern(&table->by_code, code, table->abbreviations->len);
        g_array_append_val(table->abbreviations, abbreviation);
    }
}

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

static guint32 read_origin(const Abbreviation *abbreviation, HlCursor attributes, guint64 unit_offset)
{
    guint64 origin =
        hl_cursor_u32(&attributes) + (abbreviation->origin_form == DW_FORM_ref4 ? unit_offset : 0);
    return abbreviation->origin_form && origin <= G_MAXUINT32 ? (guint32)origin : 0;
}

static void note_scope(HlUnitTraits *traits, const Abbreviation *abbreviation, guint32 offset)
{
    traits->has_scopes = TRUE;
    if (!abbreviation->is_inline_namespace)
        return;
    if (!traits->inline_namespaces)
        traits->inline_namespaces = hl_array_new(guint32);
    g_array_append_val(traits->inline_namespaces, offset);
}

/* `base` is the offset of the bytes of `unit`, and `start` that of its header. */
static gboolean scan(const Table *table, HlCursor unit, guint64 start, guint64 base, GArray *nodes)
{
    g_autoptr(GArray) outer = hl_array_new(guint32);
    guint32 parent = HL_NO_ID;
    guint depth = 0;
    while (hl_cursor_left(&unit) > 0 && (base - start + unit.at) >> HL_UNIT_OFFSET_BITS == 0) {
        guint32 offset = (guint32)(base - start + unit.at);
        guint64 code = hl_cursor_uleb(&unit);
        if (code == 0) {
            parent = depth > 0 ? *hl_at(outer, guint32, --depth) : HL_NO_ID;
            continue;
        }
        guint32 index = code <= table->in_order ? (guint32)code - 1 : hl_id_map_get(&table->by_code, code);
        if (index == HL_NO_ID)
            return FALSE;
        const Abbreviation *abbreviation = hl_at(table->abbreviations, Abbreviation, index);
        gboolean is_physical = abbreviation->has_code && abbreviation->tag == DW_TAG_subprogram;
        gboolean is_node = abbreviation->is_kept && !abbreviation->is_passed_over &&
                           (table->depth == HL_SCAN_ALL || parent != HL_NO_ID || is_physical);
        if (is_node)
            hl_push(nodes, HlDieNode, offset, is_physical, abbreviation->tag == DW_TAG_inlined_subroutine,
                    parent, read_origin(abbreviation, unit, start));
        if (abbreviation->shows_scopes && table->traits)
            note_scope(table->traits, abbreviation, offset);
        for (const Step *step = hl_at(table->steps, Step, abbreviation->first_step);; step++) {
            hl_cursor_skip(&unit, step->bytes);
            if (!step->form)
                break;
            hl_form_read(&unit, step->form, table->format);
        }
        if (abbreviation->is_passed_over) {
            HlCursor sibling = hl_cursor_at(unit, unit.at - sizeof(guint32));
            hl_cursor_skip(&unit, start + hl_cursor_u32(&sibling) - base - unit.at);
        } else if (abbreviation->has_children) {
            if (depth == outer->len)
                g_array_set_size(outer, 2 * depth + 16);
            *hl_at(outer, guint32, depth++) = parent;
            parent = is_node ? nodes->len - 1 : parent;
        }
    }
    return !unit.failed && hl_cursor_left(&unit) == 0;
}

gboolean hl_unit_may_have_code(HlCursor info, HlCursor abbreviations, guint64 offset)
{
    HlDwarfFormat format;
    hl_cursor_seek(&info, offset);
    HlCursor unit = hl_cursor_dwarf_record(&info, &format.offset_size);
    hl_cursor_seek(&abbreviations, read_header(&unit, &format));
    for (guint64 wanted = hl_cursor_uleb(&unit), code; (code = hl_cursor_uleb(&abbreviations)) != 0;) {
        hl_cursor_uleb(&abbreviations);
        hl_cursor_u8(&abbreviations);
        gboolean has_code = FALSE;
        for (guint64 form = 1; form != 0;) {
            has_code |= is_address(hl_cursor_uleb(&abbreviations));
            if ((form = hl_cursor_uleb(&abbreviations)) == DW_FORM_implicit_const)
                hl_cursor_sleb(&abbreviations);
        }
        if (code == wanted)
            return has_code;
    }
    return TRUE;
}

gboolean hl_scan_unit(HlCursor info, HlCursor abbreviations, guint64 offset, HlScanDepth depth, GArray *nodes,
                      HlUnitTraits *traits)
{
    g_autoptr(GArray) entries = hl_array_new(Abbreviation);
    g_autoptr(GArray) steps = hl_array_new(Step);
    Table table = {.depth = depth, .abbreviations = entries, .steps = steps, .traits = traits};
    hl_cursor_seek(&info, offset);
    HlCursor unit = hl_cursor_dwarf_record(&info, &table.format.offset_size);
    read_abbreviations(&table, hl_cursor_at(abbreviations, read_header(&unit, &table.format)));
    gboolean whole = scan(&table, unit, offset, info.at - unit.size, nodes);
    hl_id_map_clear(&table.by_code);
    return whole;
}
