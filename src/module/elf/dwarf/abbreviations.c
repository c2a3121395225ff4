/* Reads .debug_abbrev. */
#include "module/elf/dwarf/abbreviations.h"

#include <dwarf.h>

typedef struct {
    guint64 name;
    guint32 form;
} Attribute;

static gboolean is_kept(const HlAbbreviation *abbreviation)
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

static gboolean holds_code_in_c(guint16 tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_compile_unit || tag == DW_TAG_partial_unit;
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

/* FALSE at the end of an abbreviation's attributes. */
static gboolean read_attribute(HlCursor *cursor, Attribute *attribute)
{
    attribute->name = hl_cursor_uleb(cursor);
    attribute->form = (guint32)hl_cursor_uleb(cursor);
    if (attribute->form == DW_FORM_implicit_const)
        hl_cursor_sleb(cursor);
    return attribute->form != 0;
}

static gboolean is_short_origin(Attribute attribute, int size)
{
    gboolean is_reference = attribute.form == DW_FORM_ref4 || attribute.form == DW_FORM_ref_addr;
    return attribute.name == DW_AT_abstract_origin && is_reference && size == 4;
}

/* Adds the abbreviation's steps. Gives whether its last attribute is a sibling of four bytes. */
static gboolean compile_attributes(HlAbbreviation *abbreviation, HlCursor *cursor, HlDwarfFormat format,
                                   GArray *steps)
{
    guint32 fixed_bytes = 0;
    gboolean is_first = TRUE;
    gboolean ends_in_sibling = FALSE;
    for (Attribute attribute; read_attribute(cursor, &attribute); is_first = FALSE) {
        int size = hl_form_size(attribute.form, format);
        if (is_address(attribute.name))
            abbreviation->has_code = TRUE;
        if (attribute.name == DW_AT_export_symbols && abbreviation->tag == DW_TAG_namespace)
            abbreviation->is_inline_namespace = TRUE;
        if (is_first && is_short_origin(attribute, size))
            abbreviation->origin_form = (guint8)attribute.form;
        ends_in_sibling = attribute.name == DW_AT_sibling && attribute.form == DW_FORM_ref4;
        if (size >= 0) {
            fixed_bytes += (guint32)size;
        } else {
            hl_push(steps, HlSkipStep, fixed_bytes, attribute.form);
            fixed_bytes = 0;
        }
    }
    hl_push(steps, HlSkipStep, fixed_bytes);
    return ends_in_sibling;
}

void hl_abbreviations_read(HlAbbreviations *table, HlCursor cursor, HlDwarfFormat format,
                           gboolean types_hold_no_code)
{
    *table = (HlAbbreviations){hl_array_new(HlAbbreviation), hl_array_new(HlSkipStep)};
    for (guint64 code; (code = hl_cursor_uleb(&cursor)) != 0;) {
        HlAbbreviation abbreviation = {.first_step = table->steps->len};
        abbreviation.tag = (guint16)hl_cursor_uleb(&cursor);
        abbreviation.has_children = hl_cursor_u8(&cursor);
        abbreviation.is_kept = (guint8)is_kept(&abbreviation);
        abbreviation.shows_scopes = (guint8)shows_scopes(abbreviation.tag);
        gboolean ends_in_sibling = compile_attributes(&abbreviation, &cursor, format, table->steps);
        abbreviation.skips_children = types_hold_no_code && abbreviation.has_children && ends_in_sibling &&
                                      !holds_code_in_c(abbreviation.tag);
        gboolean is_in_order = table->in_order == table->all->len && code == table->in_order + 1;
        if (is_in_order)
            table->in_order++;
        else
            hl_id_map_intern(&table->by_code, code, table->all->len);
        g_array_append_val(table->all, abbreviation);
    }
}

void hl_abbreviations_clear(HlAbbreviations *table)
{
    g_clear_pointer(&table->all, g_array_unref);
    g_clear_pointer(&table->steps, g_array_unref);
    hl_id_map_clear(&table->by_code);
}

gboolean hl_abbreviation_may_have_code(HlCursor cursor, guint64 code)
{
    for (guint64 each; (each = hl_cursor_uleb(&cursor)) != 0;) {
        hl_cursor_uleb(&cursor); /* its tag */
        hl_cursor_u8(&cursor);   /* whether it has children */
        gboolean has_code = FALSE;
        for (Attribute attribute; read_attribute(&cursor, &attribute);)
            has_code |= is_address(attribute.name);
        if (each == code)
            return has_code;
    }
    return TRUE;
}
