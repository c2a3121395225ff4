/* scanner FILE: checks the DIE scanner against a walk by libdw, at each depth, and prints how many nodes
 * agreed. */
#include "module/elf/dwarf/scan.h"
#include "module/elf/file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdio.h>

static gboolean is_scope(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return dwarf_haschildren(die) &&
           (tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
            tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type);
}

static guint32 origin_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    return dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin)
               ? (guint32)dwarf_dieoffset(&origin)
               : 0;
}

static void walk(Dwarf_Die *above, HlScanDepth depth, guint32 parent, GArray *nodes)
{
    Dwarf_Die die;
    for (int end = dwarf_child(above, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
        gboolean is_function = dwarf_tag(&die) == DW_TAG_subprogram;
        gboolean is_inlined = dwarf_tag(&die) == DW_TAG_inlined_subroutine;
        gboolean is_physical =
            is_function && (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges));
        gboolean is_node = (is_function || is_inlined || is_scope(&die)) &&
                           (depth == HL_SCAN_ALL || is_physical || parent != HL_NO_ID);
        if (is_node)
            hl_push(nodes, HlDieNode, (guint32)dwarf_cuoffset(&die), is_physical, is_inlined, parent,
                    origin_of(&die));
        walk(&die, depth, is_node ? nodes->len - 1 : parent, nodes);
    }
}

/* The quickest depth may leave out types, and so has other numbers for its parents. */
static void check_code_nodes(GArray *ours, GArray *theirs)
{
    guint at = 0;
    for (guint i = 0; i < theirs->len; i++) {
        const HlDieNode *node = hl_at(theirs, HlDieNode, i);
        if (at < ours->len && hl_at(ours, HlDieNode, at)->offset == node->offset)
            at++;
        else
            g_assert_false(node->is_physical || node->is_inlined);
    }
    g_assert_cmpuint(at, ==, ours->len);
}

static guint check_unit(HlCursor info, HlCursor abbreviations, Dwarf_Die *unit, HlScanDepth depth)
{
    g_autoptr(GArray) ours = hl_array_new(HlDieNode);
    g_autoptr(GArray) theirs = hl_array_new(HlDieNode);
    guint64 offset = dwarf_dieoffset(unit) - dwarf_cuoffset(unit);
    g_assert_true(hl_scan_unit(info, abbreviations, offset, depth, ours, NULL));
    walk(unit, depth, HL_NO_ID, theirs);
    g_assert_cmpint(hl_unit_may_have_code(info, abbreviations, offset), ==,
                    dwarf_hasattr(unit, DW_AT_low_pc) || dwarf_hasattr(unit, DW_AT_ranges));
    if (depth == HL_SCAN_CODE_OF_C) {
        check_code_nodes(ours, theirs);
        return ours->len;
    }
    g_assert_cmpuint(ours->len, ==, theirs->len);
    for (guint i = 0; i < ours->len; i++) {
        HlDieNode expected = *hl_at(theirs, HlDieNode, i);
        if (hl_at(ours, HlDieNode, i)->origin == 0)
            expected.origin = 0;
        g_assert_cmpmem(hl_at(ours, HlDieNode, i), sizeof expected, &expected, sizeof expected);
    }
    return ours->len;
}

int main(int argc, char **argv)
{
    g_autoptr(HlElfFile) file = hl_elf_file_open(argc > 1 ? argv[1] : "", NULL);
    Dwarf *dwarf = file ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        return 1;
    HlCursor info = hl_elf_section_raw(file, hl_elf_section(file, ".debug_info"));
    HlCursor abbreviations = hl_elf_section_raw(file, hl_elf_section(file, ".debug_abbrev"));
    guint count = 0;
    Dwarf_Die unit;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;) {
        count += check_unit(info, abbreviations, &unit, HL_SCAN_ALL);
        count += check_unit(info, abbreviations, &unit, HL_SCAN_CODE);
        if (dwarf_srclang(&unit) == DW_LANG_C11 || dwarf_srclang(&unit) == DW_LANG_C99)
            count += check_unit(info, abbreviations, &unit, HL_SCAN_CODE_OF_C);
    }
    dwarf_end(dwarf);
    printf("%u\n", count);
    return 0;
}
