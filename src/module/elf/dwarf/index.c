/* Notes which names are in which functions, without making bodies or reading line tables. */
#include "module/elf/dwarf/units.h"

typedef struct {
    HlDwarf *dwarf;
    HlNameIndexer *indexer;
    HlIdMap names; /* by where the abstract origin is in memory */
} Indexing;

static guint32 name_of_node(Indexing *indexing, HlUnit *unit, guint32 node)
{
    guint32 origin = hl_at(unit->nodes, HlDieNode, node)->origin;
    guint64 key = (guintptr)unit->die.addr - dwarf_dieoffset(&unit->die) + origin;
    guint32 name = origin ? hl_id_map_get(&indexing->names, key) : HL_NO_ID;
    Dwarf_Die die;
    if (name != HL_NO_ID || !hl_unit_die(unit, node, &die))
        return name;
    name = hl_name_indexer_intern(indexing->indexer, hl_dwarf_function_name(indexing->dwarf, unit, &die));
    return origin ? hl_id_map_intern(&indexing->names, key, name) : name;
}

static void index_function(Indexing *indexing, const HlCodeRange *function)
{
    GArray *nodes = function->unit->nodes;
    for (guint32 i = function->node; i < nodes->len; i++) {
        const HlDieNode *node = hl_at(nodes, HlDieNode, i);
        if (i > function->node && (node->parent < function->node || node->parent == HL_NO_ID))
            break;
        guint32 name =
            i == function->node || node->is_inlined ? name_of_node(indexing, function->unit, i) : HL_NO_ID;
        if (name != HL_NO_ID)
            hl_name_indexer_add(indexing->indexer, name, function->range.start);
    }
}

gboolean hl_dwarf_index_names(HlDwarf *dwarf, HlNameIndexer *indexer)
{
    Indexing indexing = {dwarf, indexer};
    hl_dwarf_scan_code(dwarf);
    for (guint i = 0; i < dwarf->code_units->len; i++) {
        GArray *functions = hl_unit_functions(dwarf, dwarf->code_units->pdata[i]);
        for (guint j = 0; j < functions->len; j++) {
            const HlCodeRange *function = hl_at(functions, HlCodeRange, j);
            if (hl_dwarf_function_at(dwarf, function->range.start) == function)
                index_function(&indexing, function);
        }
    }
    hl_id_map_clear(&indexing.names);
    return !dwarf->is_damaged;
}
