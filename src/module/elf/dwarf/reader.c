/* Reads a unit's header (section 7.5.1 of DWARF 5), and the attributes of single DIEs. */
#include "module/elf/dwarf/reader.h"

#include <dwarf.h>

HlLanguage hl_dwarf_language(guint64 code)
{
    switch (code) {
    case DW_LANG_Rust:
        return HL_LANGUAGE_RUST;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case 0x2a: /* C++17 */
    case 0x2b: /* C++20 */
        return HL_LANGUAGE_CXX;
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case 0x2c: /* C17 */
        return HL_LANGUAGE_C;
    default:
        return HL_LANGUAGE_OTHER;
    }
}

/* The bytes of the unit at `offset`, with the cursor after its length. */
static HlCursor unit_at(HlCursor info, guint64 offset, guint8 *offset_size)
{
    HlCursor start = hl_cursor_at(info, offset);
    HlCursor end = start;
    gsize length = hl_cursor_dwarf_record(&end, offset_size).size;
    if (end.failed)
        return end;
    HlCursor unit = hl_cursor_slice(&start, end.at - offset);
    return hl_cursor_at(unit, unit.size - length);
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

static guint64 number_of(const HlAttributeWalk *walk)
{
    HlCursor value = walk->value;
    return hl_form_read(&value, walk->attribute.form, walk->reader->format);
}

static void read_root(HlUnitReader *reader)
{
    HlAttributeWalk walk;
    hl_attribute_walk_init(&walk, reader, reader->dies.at);
    while (hl_attribute_walk_next(&walk)) {
        if (walk.attribute.name == DW_AT_language) {
            reader->language = hl_dwarf_language(number_of(&walk));
        } else if (walk.attribute.name == DW_AT_str_offsets_base) {
            HlCursor table = hl_cursor_at(reader->sections->str_offsets, number_of(&walk));
            reader->string_offsets = hl_cursor_slice(&table, hl_cursor_left(&table));
        }
    }
}

void hl_unit_reader_init(HlUnitReader *reader, const HlDwarfSections *sections, guint64 offset)
{
    *reader = (HlUnitReader){sections, offset, .language = HL_LANGUAGE_OTHER, .string_offsets.failed = true};
    reader->dies = unit_at(sections->info, offset, &reader->format.offset_size);
    guint64 abbreviations = read_header(&reader->dies, &reader->format);
    hl_abbreviations_read(&reader->abbreviations, hl_cursor_at(sections->abbrev, abbreviations),
                          reader->format);
    read_root(reader);
}

void hl_unit_reader_clear(HlUnitReader *reader)
{
    hl_abbreviations_clear(&reader->abbreviations);
}

gboolean hl_unit_may_have_code(const HlDwarfSections *sections, guint64 offset)
{
    HlDwarfFormat format;
    HlCursor unit = unit_at(sections->info, offset, &format.offset_size);
    HlCursor abbreviations = hl_cursor_at(sections->abbrev, read_header(&unit, &format));
    return hl_abbreviation_may_have_code(abbreviations, hl_cursor_uleb(&unit));
}

void hl_attribute_walk_init(HlAttributeWalk *walk, const HlUnitReader *reader, guint64 offset)
{
    HlCursor die = hl_cursor_at(reader->dies, offset);
    const HlAbbreviation *abbreviation =
        hl_abbreviation_by_code(&reader->abbreviations, hl_cursor_uleb(&die));
    if (!abbreviation)
        hl_cursor_fail(&die);
    walk->reader = reader;
    walk->values = die;
    walk->has_other_name = abbreviation && abbreviation->has_other_name;
    walk->specifications =
        abbreviation ? hl_cursor_at(reader->sections->abbrev, abbreviation->specifications) : die;
}

gboolean hl_attribute_walk_next(HlAttributeWalk *walk)
{
    if (!hl_attribute_specification_read(&walk->specifications, &walk->attribute))
        return FALSE;
    walk->value = walk->values;
    int size = hl_form_size(walk->attribute.form, walk->reader->format);
    if (size >= 0)
        hl_cursor_skip(&walk->values, (guint64)size);
    else
        hl_form_read(&walk->values, walk->attribute.form, walk->reader->format);
    return !walk->values.failed;
}

/* It checks the section's last byte, and not the string, which is seldom in the processor's cache. */
static const char *string_at(HlCursor strings, guint64 offset)
{
    HlCursor last = hl_cursor_at(strings, strings.size - 1);
    HlCursor text = hl_cursor_at(strings, offset);
    return hl_cursor_u8(&last) == '\0' ? (const char *)hl_cursor_take(&text, 1) : NULL;
}

const char *hl_attribute_walk_string(const HlAttributeWalk *walk)
{
    const HlUnitReader *reader = walk->reader;
    switch (walk->attribute.form) {
    case DW_FORM_string: {
        HlCursor value = walk->value;
        return hl_cursor_string(&value);
    }
    case DW_FORM_strp:
        return string_at(reader->sections->str, number_of(walk));
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4: {
        guint64 index = MIN(number_of(walk), G_MAXUINT32);
        HlCursor entry = hl_cursor_at(reader->string_offsets, index * reader->format.offset_size);
        guint64 offset = hl_cursor_uint(&entry, reader->format.offset_size);
        return entry.failed ? NULL : string_at(reader->sections->str, offset);
    }
    default:
        return NULL;
    }
}

guint64 hl_attribute_walk_reference(const HlAttributeWalk *walk)
{
    switch (walk->attribute.form) {
    case DW_FORM_ref1:
    case DW_FORM_ref2:
    case DW_FORM_ref4:
    case DW_FORM_ref8:
    case DW_FORM_ref_udata:
        return number_of(walk);
    default:
        return 0;
    }
}
