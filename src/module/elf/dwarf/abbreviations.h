/* A unit's abbreviations, compiled for the DIE scanner.
 *
 * In DWARF every DIE starts with the code of an abbreviation, which gives its tag and the forms of its
 * attributes. The scanner reads hardly any attribute, so it needs only the quickest way past them: neighbours
 * of fixed size are joined into one skip. */
#pragma once

#include "module/elf/dwarf/scan.h"

/* Skip `bytes`, and then one value of `form`, whose size varies. A `form` of 0 ends an abbreviation's steps.
 */
typedef struct {
    guint32 bytes;
    guint32 form;
} HlSkipStep;

typedef struct {
    guint32 first_step;
    guint16 tag;
    guint8 has_children;
    guint8 has_code;
    guint8 is_kept;      /* it is a function, an inlined call or a scope that may hold one */
    guint8 shows_scopes; /* see HlUnitTraits */
    guint8 is_inline_namespace;
    guint8 skips_children; /* none of them can matter, and its last attribute points past them */
    guint8 origin_form;    /* if the first attribute is an abstract origin of four bytes; else 0 */
} HlAbbreviation;

typedef struct {
    GArray *all;      /* HlAbbreviation */
    GArray *steps;    /* HlSkipStep */
    guint32 in_order; /* the first so many have the codes 1, 2, 3 and so on, as is usual */
    HlIdMap by_code;  /* the indexes of the others */
} HlAbbreviations;

/* `cursor` is at the unit's first abbreviation. With `types_hold_no_code`, a type's children are skipped. */
void hl_abbreviations_read(HlAbbreviations *table, HlCursor cursor, HlDwarfFormat format,
                           gboolean types_hold_no_code);
void hl_abbreviations_clear(HlAbbreviations *table);

/* NULL if there is none with that code. */
static inline const HlAbbreviation *hl_abbreviation_by_code(const HlAbbreviations *table, guint64 code)
{
    guint32 index = code <= table->in_order ? (guint32)code - 1 : hl_id_map_get(&table->by_code, code);
    return index == HL_NO_ID ? NULL : hl_at(table->all, HlAbbreviation, index);
}

/* Whether the abbreviation with `code` has addresses, without compiling any. TRUE if it is not found. */
gboolean hl_abbreviation_may_have_code(HlCursor cursor, guint64 code);
