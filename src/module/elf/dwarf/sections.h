/* Opens a file's DWARF with libdw, and finds the sections that we read ourselves. */
#pragma once

#include "module/elf/file.h"

#include <elfutils/libdw.h>

typedef struct {
    HlCursor info;
    HlCursor abbrev;
    HlCursor line;
    HlCursor str;
    HlCursor line_str;
    HlCursor aranges;
    HlCursor addr;
    HlCursor ranges;
    HlCursor str_offsets;
} HlDwarfSections;

/* Shows libdw only the sections that code needs, inflated by us. `keep` gets the GBytes that must
 * outlive the result. */
Dwarf *hl_dwarf_begin(HlElfFile *file, GPtrArray *keep, GError **error);

HlDwarfSections hl_dwarf_sections(Dwarf *dwarf);
