/* Units, and the attributes of their DIEs. */
#include "module/elf/dwarf/units.h"

#include "base/parallel.h"

#include <dwarf.h>

#define UNITS_FOR_THREAD 4

HlLanguage hl_unit_language(HlUnit *unit)
{
    if (!unit->knows_language)
        unit->language = hl_dwarf_language((guint64)dwarf_srclang(&unit->die));
    unit->knows_language = TRUE;
    return unit->language;
}

HlUnit *hl_dwarf_unit(HlDwarf *dwarf, Dwarf_CU *cu)
{
    HlUnit *unit = g_hash_table_lookup(dwarf->units, cu);
    if (unit)
        return unit;
    unit = g_new0(HlUnit, 1);
    dwarf_cu_info(cu, NULL, NULL, &unit->die, NULL, NULL, NULL, NULL);
    unit->skeleton = unit->die;
    unit->offset = dwarf_dieoffset(&unit->die) - dwarf_cuoffset(&unit->die);
    g_hash_table_insert(dwarf->units, cu, unit);
    return unit;
}

void hl_unit_free(gpointer data)
{
    HlUnit *unit = data;
    g_clear_pointer(&unit->lines, hl_line_table_free);
    g_clear_pointer(&unit->nodes, g_array_unref);
    g_clear_pointer(&unit->all_nodes, g_array_unref);
    g_clear_pointer(&unit->functions, g_array_unref);
    g_clear_pointer(&unit->discarded, g_hash_table_unref);
    g_clear_pointer(&unit->traits.inline_namespaces, g_array_unref);
    g_clear_pointer(&unit->extents, g_array_unref);
    hl_id_map_clear(&unit->extent_ids);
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

static void note_damage(HlDwarf *dwarf)
{
    dwarf->is_damaged = TRUE;
    hl_warn(dwarf->module->context->sink, "debug-info",
            "part of the debug info of %s is damaged, so some inlined functions are missing\nbuild "
            "or copy it again",
            dwarf->module->path);
}

static GArray *scanned(HlDwarf *dwarf, HlUnit *unit, HlScanDepth depth)
{
    GArray **nodes = depth == HL_SCAN_ALL ? &unit->all_nodes : &unit->nodes;
    if (*nodes)
        return *nodes;
    *nodes = hl_array_new(HlDieNode);
    g_auto(HlUnitReader) reader;
    hl_unit_reader_init(&reader, sections_of(dwarf, &unit->die), unit->offset);
    HlUnitTraits unused = {0};
    if (!hl_scan_unit(&reader, depth, *nodes, depth == HL_SCAN_ALL ? &unused : &unit->traits))
        note_damage(dwarf);
    g_clear_pointer(&unused.inline_namespaces, g_array_unref);
    return *nodes;
}

GArray *hl_unit_nodes(HlDwarf *dwarf, HlUnit *unit)
{
    return scanned(dwarf, unit, HL_SCAN_CODE);
}

const HlUnitTraits *hl_unit_traits(HlDwarf *dwarf, HlUnit *unit)
{
    hl_unit_nodes(dwarf, unit);
    return &unit->traits;
}

/* The part of a scan of all units that one thread does. It touches no other unit, and does not call libdw. */
typedef struct {
    HlUnit *unit;
    guint32 index; /* in `code_units` */
    const HlDwarfSections *sections;
    HlUseScan *use;
    gpointer data;
    gboolean is_whole;
} Scan;

static void run_scan(guint index, gpointer scans)
{
    Scan *scan = hl_at((GArray *)scans, Scan, index);
    HlUnit *unit = scan->unit;
    g_auto(HlUnitReader) reader;
    hl_unit_reader_init(&reader, scan->sections, unit->offset);
    scan->is_whole = hl_scan_unit(&reader, HL_SCAN_CODE, unit->nodes, &unit->traits);
    if (scan->is_whole && scan->use && scan->use(&reader, scan->index, unit->nodes, scan->data)) {
        g_clear_pointer(&unit->nodes, g_array_unref);
        g_clear_pointer(&unit->traits.inline_namespaces, g_array_unref);
    }
}

void hl_dwarf_scan_code(HlDwarf *dwarf, HlUseScan *use, gpointer data)
{
    g_autoptr(GArray) scans = hl_array_new(Scan);
    for (guint32 i = 0; i < dwarf->code_units->len; i++) {
        HlUnit *unit = dwarf->code_units->pdata[i];
        if (unit->nodes)
            continue;
        unit->nodes = hl_array_new(HlDieNode);
        hl_push(scans, Scan, unit, i, sections_of(dwarf, &unit->die), use, data);
    }
    hl_parallel_for(scans->len, UNITS_FOR_THREAD, run_scan, scans);
    for (guint i = 0; i < scans->len; i++)
        if (!hl_at(scans, Scan, i)->is_whole)
            note_damage(dwarf);
}

Dwarf_Die hl_die_origin(Dwarf_Die die)
{
    Dwarf_Attribute found;
    Dwarf_Die origin;
    return dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &found), &origin) ? origin : die;
}

gboolean hl_unit_die(HlUnit *unit, guint32 node, Dwarf_Die *die)
{
    return dwarf_offdie(dwarf_cu_getdwarf(unit->die.cu),
                        unit->offset + hl_at(unit->nodes, HlDieNode, node)->offset, die) != NULL;
}

static int compare_offsets(const void *a, const void *b)
{
    return HL_COMPARE(((const HlDieNode *)a)->offset, ((const HlDieNode *)b)->offset);
}

gboolean hl_die_parent(HlDwarf *dwarf, Dwarf_Die *die, Dwarf_Die *parent)
{
    HlUnit *unit = hl_dwarf_unit(dwarf, die->cu);
    GArray *nodes = scanned(dwarf, unit, HL_SCAN_ALL);
    guint found;
    if (!g_array_binary_search(nodes, &(HlDieNode){(guint32)dwarf_cuoffset(die)}, compare_offsets, &found))
        return FALSE;
    guint32 node = hl_at(nodes, HlDieNode, found)->parent;
    return node != HL_NO_ID && dwarf_offdie(dwarf_cu_getdwarf(die->cu),
                                            unit->offset + hl_at(nodes, HlDieNode, node)->offset, parent);
}

/* How many lines above its first instruction's line a function is declared. */
static guint32 distance_to_entry(HlDwarf *dwarf, const HlCodeRange *function)
{
    const HlLineRow *row =
        hl_array_floor(hl_line_table_rows(hl_unit_lines(dwarf, function->unit)), function->range.start);
    Dwarf_Die die;
    int line = 0;
    if (!row || !hl_unit_die(function->unit, function->node, &die) || dwarf_decl_line(&die, &line) != 0)
        return G_MAXUINT32;
    return row->line >= (guint32)line ? row->line - (guint32)line : G_MAXUINT32;
}

/* gold leaves the DIEs of all folded functions at one address. The last counts, so this puts last the
 * function to which the line table's rows belong. */
static void order_folded(HlDwarf *dwarf, GArray *functions)
{
    for (guint i = 1; i < functions->len; i++) {
        HlCodeRange *later = hl_at(functions, HlCodeRange, i);
        HlCodeRange earlier = later[-1];
        if (earlier.range.start == later->range.start &&
            distance_to_entry(dwarf, &earlier) < distance_to_entry(dwarf, later)) {
            later[-1] = *later;
            *later = earlier;
        }
    }
}

GArray *hl_unit_functions(HlDwarf *dwarf, HlUnit *unit)
{
    if (unit->functions)
        return unit->functions;
    unit->functions = hl_array_new(HlCodeRange);
    GArray *nodes = hl_unit_nodes(dwarf, unit);
    for (guint32 i = 0; i < nodes->len; i++) {
        const HlDieNode *node = hl_at(nodes, HlDieNode, i);
        Dwarf_Die die;
        if (node->is_physical && hl_unit_die(unit, i, &die))
            hl_dwarf_add_ranges(dwarf, &die, unit, i, unit->functions);
    }
    hl_array_sort(unit->functions, NULL);
    order_folded(dwarf, unit->functions);
    return unit->functions;
}

const HlCodeRange *hl_dwarf_function_at(HlDwarf *dwarf, guint64 address)
{
    const HlCodeRange *unit = hl_array_find_range(dwarf->unit_ranges, address);
    return unit ? hl_array_find_range(hl_unit_functions(dwarf, unit->unit), address) : NULL;
}

gboolean hl_dwarf_is_live(const HlDwarf *dwarf, HlRange range)
{
    return range.start < range.end && hl_range_has(dwarf->pool.code, range.start) &&
           range.end <= dwarf->pool.code.end;
}

void hl_dwarf_add_ranges(const HlDwarf *dwarf, Dwarf_Die *die, HlUnit *unit, guint32 node, GArray *ranges)
{
    const HlPackagedUnit *packaged = dwarf->package ? hl_package_unit_of(dwarf->package, die) : NULL;
    if (packaged) {
        g_autoptr(GArray) all = hl_array_new(HlRange);
        hl_packaged_ranges(packaged, die, all);
        for (guint i = 0; i < all->len; i++)
            if (hl_dwarf_is_live(dwarf, *hl_at(all, HlRange, i)))
                hl_push(ranges, HlCodeRange, *hl_at(all, HlRange, i), unit, node);
        return;
    }
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (hl_dwarf_is_live(dwarf, (HlRange){start, end}))
            hl_push(ranges, HlCodeRange, {start, end}, unit, node);
}

guint32 hl_attribute_number(Dwarf_Attribute *attribute)
{
    Dwarf_Word value;
    return dwarf_formudata(attribute, &value) == 0 ? (guint32)value : 0;
}

const char *hl_die_string(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

const char *hl_attribute_file(HlDwarf *dwarf, Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    if (dwarf_formudata(attribute, &number) != 0)
        return NULL;
    /* After link-time optimisation the attribute may stand in another unit, with other file numbers. */
    return hl_line_table_file(hl_unit_lines(dwarf, hl_dwarf_unit(dwarf, attribute->cu)), number);
}
