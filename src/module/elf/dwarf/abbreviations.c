/* Reads .debug_abbrev. */
#include "module/elf/dwarf/abbreviations.h"

/* Those of the standard; the others are GNU's. */
#define COMMON_FORMS (DW_FORM_addrx4 + 1)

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

enum { IS_ADDRESS = 1, IS_OTHER_NAME = 2, EXPORTS_SYMBOLS = 4, DECLARES = 8 };

/* What an attribute's presence tells. It is a table, as branches on attributes cannot be predicted. */
static inline guint traits_of(guint64 attribute)
{
    static const guint8 traits[] = {
        [DW_AT_low_pc] = IS_ADDRESS,           [DW_AT_ranges] = IS_ADDRESS,
        [DW_AT_linkage_name] = IS_OTHER_NAME,  [DW_AT_abstract_origin] = IS_OTHER_NAME,
        [DW_AT_specification] = IS_OTHER_NAME, [DW_AT_export_symbols] = EXPORTS_SYMBOLS,
        [DW_AT_declaration] = DECLARES,
    };
    if (attribute < G_N_ELEMENTS(traits))
        return traits[attribute];
    return attribute == DW_AT_MIPS_linkage_name ? IS_OTHER_NAME : 0;
}

static gboolean is_short_origin(HlAttributeSpecification attribute, int size)
{
    gboolean is_reference = attribute.form == DW_FORM_ref4 || attribute.form == DW_FORM_ref_addr;
    return attribute.name == DW_AT_abstract_origin && is_reference && size == 4;
}

/* What compiling needs, for one unit. */
typedef struct {
    HlDwarfFormat format;
    gint16 sizes[COMMON_FORMS]; /* as by hl_form_size */
    GArray *steps;
} Compiler;

/* Adds the abbreviation's steps, and sets what its attributes tell. */
static void compile_attributes(const Compiler *compiler, HlAbbreviation *abbreviation, HlCursor *cursor)
{
    guint32 *fixed_bytes = &abbreviation->first_bytes;
    guint traits = 0;
    gboolean is_first = TRUE;
    gboolean ends_in_sibling = FALSE;
    for (HlAttributeSpecification attribute; hl_attribute_specification_read(cursor, &attribute);
         is_first = FALSE) {
        int size = attribute.form < COMMON_FORMS ? compiler->sizes[attribute.form]
                                                 : hl_form_size(attribute.form, compiler->format);
        traits |= traits_of(attribute.name);
        if (is_first && is_short_origin(attribute, size))
            abbreviation->origin_form = (guint8)attribute.form;
        ends_in_sibling = attribute.name == DW_AT_sibling && attribute.form == DW_FORM_ref4;
        if (size >= 0) {
            *fixed_bytes += (guint32)size;
            continue;
        }
        if (abbreviation->first_step == HL_NO_ID)
            abbreviation->first_step = compiler->steps->len;
        hl_push(compiler->steps, HlSkipStep, attribute.form);
        fixed_bytes = &hl_last(compiler->steps, HlSkipStep)->bytes;
    }
    if (abbreviation->first_step != HL_NO_ID)
        hl_push(compiler->steps, HlSkipStep, 0);
    abbreviation->has_code = (traits & IS_ADDRESS) != 0;
    abbreviation->has_other_name = (traits & IS_OTHER_NAME) != 0;
    abbreviation->is_inline_namespace = (traits & EXPORTS_SYMBOLS) && abbreviation->tag == DW_TAG_namespace;
    gboolean may_hold_code =
        holds_code_in_c(abbreviation->tag) && (traits & (DECLARES | IS_ADDRESS)) != DECLARES;
    abbreviation->is_skipped_in_c = !may_hold_code && (ends_in_sibling || !abbreviation->has_children);
}

void hl_abbreviations_read(HlAbbreviations *table, HlCursor cursor, HlDwarfFormat format)
{
    *table = (HlAbbreviations){hl_array_new(HlAbbreviation), hl_array_new(HlSkipStep)};
    Compiler compiler = {format, .steps = table->steps};
    for (guint form = 0; form < COMMON_FORMS; form++)
        compiler.sizes[form] = (gint16)hl_form_size(form, format);
    for (guint64 code; (code = hl_cursor_uleb(&cursor)) != 0;) {
        HlAbbreviation abbreviation = {.first_step = HL_NO_ID};
        abbreviation.tag = (guint16)hl_cursor_uleb(&cursor);
        abbreviation.has_children = hl_cursor_u8(&cursor) != 0;
        abbreviation.specifications = cursor.at;
        abbreviation.is_kept = (guint8)is_kept(&abbreviation);
        abbreviation.shows_scopes = (guint8)shows_scopes(abbreviation.tag);
        compile_attributes(&compiler, &abbreviation, &cursor);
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
        for (HlAttributeSpecification attribute; hl_attribute_specification_read(&cursor, &attribute);)
            has_code |= (traits_of(attribute.name) & IS_ADDRESS) != 0;
        if (each == code)
            return has_code;
    }
    return TRUE;
}
