/* Units, and the attributes of their DIEs. */
#include "module/elf/dwarf/units.h"

#include <dwarf.h>

static HlLanguage language_of(Dwarf_Die *unit)
{
    switch (dwarf_srclang(unit)) {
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

HlUnit *hl_dwarf_unit(HlDwarf *dwarf, Dwarf_CU *cu)
{
    HlUnit *unit = g_hash_table_lookup(dwarf->units, cu);
    if (unit)
        return unit;
    unit = g_new0(HlUnit, 1);
    dwarf_cu_info(cu, NULL, NULL, &unit->die, NULL, NULL, NULL, NULL);
    unit->skeleton = unit->die;
    unit->language = language_of(&unit->die);
    g_hash_table_insert(dwarf->units, cu, unit);
    return unit;
}

void hl_unit_free(gpointer data)
{
    HlUnit *unit = data;
    g_clear_pointer(&unit->lines, hl_line_table_free);
    g_clear_pointer(&unit->nodes, g_array_unref);
    g_clear_pointer(&unit->functions, g_array_unref);
    g_free(unit);
}

static const HlDwarfSections *sections_of(HlDwarf *dwarf, const Dwarf_Die *die)
{
    Dwarf *handle = dwarf_cu_getdwarf(die->cu);
    HlDwarfSections *sections = g_hash_table_lookup(dwarf->sections, handle);
    if (!sections) {
        sections = g_new(HlDwarfSections, 1);
        *sections = hl_dwarf_sections(handle);
        g_hash_table_insert(dwarf->sections, handle, sections);
    }
    return sections;
}

HlLineTable *hl_unit_lines(HlDwarf *dwarf, HlUnit *unit)
{
    if (!unit->lines) {
        Dwarf_Attribute attribute;
        Dwarf_Word offset;
        if (dwarf_formudata(dwarf_attr(&unit->skeleton, DW_AT_stmt_list, &attribute), &offset) != 0)
            offset = G_MAXUINT64;
        unit->lines = hl_line_table_new(sections_of(dwarf, &unit->skeleton), offset,
                                        hl_die_string(&unit->skeleton, DW_AT_comp_dir), &dwarf->pool);
    }
    return unit->lines;
}

GArray *hl_unit_nodes(HlDwarf *dwarf, HlUnit *unit)
{
    if (!unit->nodes) {
        const HlDwarfSections *sections = sections_of(dwarf, &unit->die);
        guint64 offset = dwarf_dieoffset(&unit->die) - dwarf_cuoffset(&unit->die);
        unit->nodes = hl_array_new(HlDieNode);
        gboolean is_whole = hl_scan_unit(sections->info, sections->abbrev, offset, unit->nodes);
        dwarf->is_damaged |= !is_whole;
        if (!is_whole)
            hl_warn(dwarf->module->context->sink, "debug-info",
                    "part of the debug info of %s is damaged, so some inlined functions are missing\nbuild "
                    "or copy it again",
                    dwarf->module->path);
    }
    return unit->nodes;
}

gboolean hl_unit_die(HlUnit *unit, guint32 node, Dwarf_Die *die)
{
    return dwarf_offdie(dwarf_cu_getdwarf(unit->die.cu), hl_at(unit->nodes, HlDieNode, node)->offset, die) !=
           NULL;
}

void hl_dwarf_add_ranges(const HlDwarf *dwarf, Dwarf_Die *die, HlUnit *unit, guint32 node, GArray *ranges)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start < end && hl_range_has(dwarf->pool.code, start) && end <= dwarf->pool.code.end)
            hl_push(ranges, HlCodeRange, {start, end}, unit, node);
}

guint32 hl_die_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &value) == 0 ? (guint32)value : 0;
}

const char *hl_die_string(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

const char *hl_die_file(HlDwarf *dwarf, Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word number;
    if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) != 0)
        return NULL;
    /* After link-time optimisation the attribute may stand in another unit, with other file numbers. */
    return hl_line_table_file(hl_unit_lines(dwarf, hl_dwarf_unit(dwarf, found.cu)), number);
}
