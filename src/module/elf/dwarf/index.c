/* Notes which names are in which functions, without making bodies or reading line tables.
 *
 * A unit whose names are all plain is indexed by the thread that has just scanned it. The other units are
 * indexed afterwards on one thread, as they need libdw. There, naming a function costs more than finding its
 * addresses, so only the functions that count at some address are named. The index may thus hold functions
 * that the linker dropped, and a search leaves them out. */
#include "module/elf/dwarf/plain_names.h"
#include "module/elf/dwarf/sparse.h"

/* The index of one unit whose names are plain. */
typedef struct {
    GPtrArray *names; /* NULL for any other unit */
    /* guint32: for each function its node, the indexes in `names` of the names in it, and HL_NO_ID. */
    GArray *rows;
} PlainUnit;

typedef struct {
    HlDwarf *dwarf;
    HlNameIndexer *indexer;
    HlIdMap plain_names; /* their ids, by where they are in memory */
    HlIdMap origins;     /* the ids of the other names, by where the abstract origin is in memory */
} Indexing;

/* One past the last node that lies inside the function. */
static guint32 end_of_function(GArray *nodes, guint32 function)
{
    guint32 end = function + 1;
    for (; end < nodes->len; end++) {
        guint32 parent = hl_at(nodes, HlDieNode, end)->parent;
        if (parent < function || parent == HL_NO_ID)
            break;
    }
    return end;
}

static gboolean has_name_of_function(GArray *nodes, guint32 node, guint32 function)
{
    return node == function || hl_at(nodes, HlDieNode, node)->is_inlined;
}

/* HL_NO_ID for a region, which is named after its function. */
static guint32 intern_plain_name(Indexing *indexing, const char *name)
{
    guint32 id = hl_id_map_get(&indexing->plain_names, (guintptr)name);
    if (id != HL_NO_ID || hl_is_region_name(name))
        return id;
    return hl_id_map_intern(&indexing->plain_names, (guintptr)name,
                            hl_name_indexer_append(indexing->indexer, name));
}

static gboolean index_if_plain(const HlUnitReader *reader, guint32 index, GArray *nodes, gpointer plain_units)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autofree guint32 *name_of_node = hl_find_plain_names(reader, nodes, names);
    if (!name_of_node)
        return FALSE;
    GArray *rows = hl_array_new(guint32);
    g_autofree guint32 *last_row = g_new0(guint32, names->len + 1); /* where it starts, plus one */
    for (guint32 function = 0; function < nodes->len; function++) {
        if (!hl_at(nodes, HlDieNode, function)->is_physical)
            continue;
        guint32 row = g_array_append_val(rows, function)->len;
        for (guint32 i = function, end = end_of_function(nodes, function); i < end; i++) {
            if (!has_name_of_function(nodes, i, function) || last_row[name_of_node[i]] == row)
                continue;
            last_row[name_of_node[i]] = row;
            g_array_append_val(rows, name_of_node[i]);
        }
        hl_push(rows, guint32, HL_NO_ID);
    }
    ((PlainUnit *)plain_units)[index] = (PlainUnit){g_steal_pointer(&names), rows};
    return TRUE;
}

/* FALSE if the unit needs libdw after all. */
static gboolean add_plain_unit(Indexing *indexing, guint32 index, PlainUnit unit)
{
    g_autofree guint32 *ids = g_new(guint32, unit.names->len + 1);
    for (guint i = 0; i < unit.names->len; i++) {
        ids[i] = intern_plain_name(indexing, unit.names->pdata[i]);
        if (ids[i] == HL_NO_ID)
            return FALSE;
    }
    for (guint i = 0; i < unit.rows->len; i++) {
        hl_name_indexer_begin(indexing->indexer, (HlNameHolder){index, *hl_at(unit.rows, guint32, i)});
        while (*hl_at(unit.rows, guint32, ++i) != HL_NO_ID)
            hl_name_indexer_add(indexing->indexer, ids[*hl_at(unit.rows, guint32, i)]);
    }
    return TRUE;
}

static guint32 name_with_libdw(Indexing *indexing, HlUnit *unit, guint32 node)
{
    guint32 origin = hl_at(unit->nodes, HlDieNode, node)->origin;
    guint64 key = (guintptr)unit->die.addr - dwarf_dieoffset(&unit->die) + origin;
    guint32 name = origin ? hl_id_map_get(&indexing->origins, key) : HL_NO_ID;
    Dwarf_Die die;
    if (name != HL_NO_ID || !hl_unit_die(unit, node, &die))
        return name;
    name = hl_name_indexer_intern(indexing->indexer, hl_dwarf_function_name(indexing->dwarf, unit, &die));
    return origin ? hl_id_map_intern(&indexing->origins, key, name) : name;
}

static void index_function(Indexing *indexing, HlUnit *unit, guint32 function)
{
    for (guint32 i = function, end = end_of_function(unit->nodes, function); i < end; i++) {
        guint32 name =
            has_name_of_function(unit->nodes, i, function) ? name_with_libdw(indexing, unit, i) : HL_NO_ID;
        if (name != HL_NO_ID)
            hl_name_indexer_add(indexing->indexer, name);
    }
}

static void index_unit(Indexing *indexing, guint32 index)
{
    HlUnit *unit = indexing->dwarf->code_units->pdata[index];
    GArray *functions = hl_unit_functions(indexing->dwarf, unit);
    /* A function has an entry for each of its ranges. */
    g_autofree guint8 *is_done = g_new0(guint8, unit->nodes->len);
    for (guint i = 0; i < functions->len; i++) {
        const HlCodeRange *function = hl_at(functions, HlCodeRange, i);
        if (is_done[function->node] ||
            hl_dwarf_function_at(indexing->dwarf, function->range.start) != function)
            continue;
        is_done[function->node] = TRUE;
        hl_name_indexer_begin(indexing->indexer, (HlNameHolder){index, function->node});
        index_function(indexing, unit, function->node);
    }
}

gboolean hl_dwarf_index_names(HlDwarf *dwarf, HlNameIndexer *indexer)
{
    g_autofree PlainUnit *plain_units = g_new0(PlainUnit, dwarf->code_units->len);
    hl_dwarf_scan_code(dwarf, index_if_plain, plain_units);
    Indexing indexing = {dwarf, indexer};
    for (guint32 i = 0; i < dwarf->code_units->len; i++) {
        PlainUnit *plain = &plain_units[i];
        if (!plain->names || !add_plain_unit(&indexing, i, *plain))
            index_unit(&indexing, i);
        g_clear_pointer(&plain->names, g_ptr_array_unref);
        g_clear_pointer(&plain->rows, g_array_unref);
    }
    hl_id_map_clear(&indexing.plain_names);
    hl_id_map_clear(&indexing.origins);
    hl_elf_section_release(dwarf->file, hl_elf_section(dwarf->file, ".debug_info"));
    return !dwarf->is_damaged;
}

void hl_dwarf_add_addresses(HlDwarf *dwarf, HlNameHolder holder, GArray *addresses)
{
    if (holder.unit >= dwarf->code_units->len)
        return;
    HlUnit *unit = dwarf->code_units->pdata[holder.unit];
    Dwarf_Die die;
    if (holder.place >= hl_unit_nodes(dwarf, unit)->len || !hl_unit_die(unit, (guint32)holder.place, &die))
        return;
    g_autoptr(GArray) ranges = hl_array_new(HlCodeRange);
    hl_dwarf_add_ranges(dwarf, &die, unit, (guint32)holder.place, ranges);
    for (guint i = 0; i < ranges->len; i++) {
        guint64 start = hl_at(ranges, HlCodeRange, i)->range.start;
        const HlCodeRange *counting = hl_dwarf_function_at(dwarf, start);
        if (counting && counting->unit == unit && counting->node == holder.place)
            g_array_append_val(addresses, start);
    }
}
