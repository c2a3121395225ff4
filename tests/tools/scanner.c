/* scanner FILE: checks the DIE scanner against a walk by libdw, at each depth, and the plain names against
 * libdw's. It prints how many nodes agreed, and how many names. */
#include "module/elf/dwarf/plain_names.h"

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

/* A scan of C's code may leave out types, and so has other numbers for its parents. */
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

static guint check_nodes(const HlUnitReader *reader, Dwarf_Die *unit, HlScanDepth depth, GArray *ours)
{
    g_autoptr(GArray) theirs = hl_array_new(HlDieNode);
    HlUnitTraits traits = {0};
    g_assert_true(hl_scan_unit(reader, depth, ours, &traits));
    g_clear_pointer(&traits.inline_namespaces, g_array_unref);
    walk(unit, depth, HL_NO_ID, theirs);
    if (depth == HL_SCAN_CODE && reader->language == HL_LANGUAGE_C) {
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

static guint check_plain_names(const HlUnitReader *reader, Dwarf *dwarf, GArray *nodes)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autofree guint32 *name_of_node = hl_find_plain_names(reader, nodes, names);
    for (guint i = 0; name_of_node && i < nodes->len; i++) {
        const HlDieNode *node = hl_at(nodes, HlDieNode, i);
        Dwarf_Die die;
        g_assert_nonnull(dwarf_offdie(dwarf, reader->offset + node->offset, &die));
        if (node->is_physical || node->is_inlined)
            g_assert_cmpstr(names->pdata[name_of_node[i]], ==, dwarf_diename(&die));
    }
    return name_of_node ? names->len : 0;
}

int main(int argc, char **argv)
{
    g_autoptr(HlElfFile) file = hl_elf_file_open(argc > 1 ? argv[1] : "", NULL);
    Dwarf *dwarf = file ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        return 1;
    HlDwarfSections sections = hl_dwarf_sections(dwarf);
    guint node_count = 0;
    guint name_count = 0;
    Dwarf_Die unit;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;) {
        g_auto(HlUnitReader) reader;
        hl_unit_reader_init(&reader, &sections, dwarf_dieoffset(&unit) - dwarf_cuoffset(&unit));
        g_assert_cmpint(reader.language, ==, hl_dwarf_language((guint64)dwarf_srclang(&unit)));
        g_assert_cmpint(hl_unit_may_have_code(&sections, reader.offset), ==,
                        dwarf_hasattr(&unit, DW_AT_low_pc) || dwarf_hasattr(&unit, DW_AT_ranges));
        g_autoptr(GArray) all = hl_array_new(HlDieNode);
        g_autoptr(GArray) code = hl_array_new(HlDieNode);
        node_count += check_nodes(&reader, &unit, HL_SCAN_ALL, all);
        node_count += check_nodes(&reader, &unit, HL_SCAN_CODE, code);
        name_count += check_plain_names(&reader, dwarf, code);
    }
    dwarf_end(dwarf);
    printf("%u %u\n", node_count, name_count);
    return 0;
}
