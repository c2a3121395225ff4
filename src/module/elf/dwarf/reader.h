/* One unit, opened for reading its DIEs without libdw. Unlike libdw, this can be used on any thread. */
#pragma once

#include "module/elf/dwarf/abbreviations.h"
#include "module/elf/dwarf/sections.h"
#include "module/function.h"

typedef struct {
    const HlDwarfSections *sections;
    guint64 offset; /* of its header, in .debug_info */
    HlCursor dies; /* spans the unit from its header, as references count from there. It is at the root DIE */
    HlDwarfFormat format;
    HlAbbreviations abbreviations;
    HlLanguage language;
    HlCursor string_offsets; /* its part of .debug_str_offsets; a failed cursor if it names none */
} HlUnitReader;

/* A damaged header gives a reader whose `dies` has failed. */
void hl_unit_reader_init(HlUnitReader *reader, const HlDwarfSections *sections, guint64 offset);
void hl_unit_reader_clear(HlUnitReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlUnitReader, hl_unit_reader_clear)

/* Goes through the attributes of one DIE. */
typedef struct {
    const HlUnitReader *reader;
    gboolean has_other_name; /* see HlAbbreviation */
    HlCursor specifications; /* in .debug_abbrev */
    HlCursor values;         /* fails if the DIE is damaged */
    HlAttributeSpecification attribute;
    HlCursor value; /* is at that of `attribute` */
} HlAttributeWalk;

/* Starts before the first attribute of the DIE at `offset` from the unit's header. */
void hl_attribute_walk_init(HlAttributeWalk *walk, const HlUnitReader *reader, guint64 offset);

/* FALSE after the last. */
gboolean hl_attribute_walk_next(HlAttributeWalk *walk);

/* The attribute's value as a string. NULL if it is none, or lies in another file. */
const char *hl_attribute_walk_string(const HlAttributeWalk *walk);

/* The offset from the unit's header of the DIE that the attribute refers to. 0 if that is in another unit. */
guint64 hl_attribute_walk_reference(const HlAttributeWalk *walk);

/* Of a value of DW_AT_language. */
HlLanguage hl_dwarf_language(guint64 code);

/* Whether the unit's own DIE may have addresses. That is quicker than opening the unit, here or in libdw. */
gboolean hl_unit_may_have_code(const HlDwarfSections *sections, guint64 offset);
