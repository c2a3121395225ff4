/* A unit's abbreviations, compiled for the DIE scanner.
 *
 * In DWARF every DIE starts with the code of an abbreviation, which gives its tag and the forms of its
 * attributes. The scanner reads hardly any attribute, so it needs only the quickest way past them: neighbours
 * of fixed size are joined into one skip. */
#pragma once

#include "base/arrays.h"
#include "base/ids.h"
#include "module/elf/dwarf/forms.h"

#include <dwarf.h>

/* One attribute of an abbreviation. */
typedef struct {
    guint64 name;
    guint32 form;
} HlAttributeSpecification;

/* FALSE at the end of an abbreviation's attributes. */
static inline gboolean hl_attribute_specification_read(HlCursor *cursor, HlAttributeSpecification *attribute)
{
    attribute->name = hl_cursor_uleb(cursor);
    attribute->form = (guint32)hl_cursor_uleb(cursor);
    if (attribute->form == DW_FORM_implicit_const)
        hl_cursor_sleb(cursor);
    return attribute->form != 0;
}

/* Skip one value of `form`, whose size varies, and then `bytes`. A `form` of 0 ends an abbreviation's steps.
 */
typedef struct {
    guint32 form;
    guint32 bytes;
} HlSkipStep;

typedef struct {
    gsize specifications; /* the offset of its first in .debug_abbrev */
    guint32 first_bytes;  /* to skip before its first step */
    guint32 first_step;   /* HL_NO_ID if all its attributes have a fixed size */
    guint16 tag;
    guint8 has_children;
    guint8 has_code;
    guint8 is_kept;      /* it is a function, an inlined call or a scope that may hold one */
    guint8 shows_scopes; /* see HlUnitTraits */
    guint8 is_inline_namespace;
    guint8 has_other_name;  /* a linkage name, an abstract origin or a specification */
    guint8 is_skipped_in_c; /* there it holds no code, and its last attribute points past any children */
    guint8 origin_form;     /* if the first attribute is an abstract origin of four bytes; else 0 */
} HlAbbreviation;

typedef struct {
    GArray *all;      /* HlAbbreviation */
    GArray *steps;    /* HlSkipStep */
    guint32 in_order; /* the first so many have the codes 1, 2, 3 and so on, as is usual */
    HlIdMap by_code;  /* the indexes of the others */
} HlAbbreviations;

/* `cursor` is at the unit's first abbreviation. */
void hl_abbreviations_read(HlAbbreviations *table, HlCursor cursor, HlDwarfFormat format);
void hl_abbreviations_clear(HlAbbreviations *table);

/* NULL if there is none with that code. */
static inline const HlAbbreviation *hl_abbreviation_by_code(const HlAbbreviations *table, guint64 code)
{
    guint32 index = code <= table->in_order ? (guint32)code - 1 : hl_id_map_get(&table->by_code, code);
    return index == HL_NO_ID ? NULL : hl_at(table->all, HlAbbreviation, index);
}

/* Whether the abbreviation with `code` has addresses, without compiling any. TRUE if it is not found. */
gboolean hl_abbreviation_may_have_code(HlCursor cursor, guint64 code);
