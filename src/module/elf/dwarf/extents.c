/* Tallies, for each function of a unit, the lines of its own code in each file. */
#include "module/elf/dwarf/extents.h"

#include <dwarf.h>

/* A line's weight is its bytes of code. These two are better evidence than any one instruction. */
#define WEIGHT_OF_CALL 16
#define WEIGHT_OF_ENTRY 1000000

typedef struct {
    guint32 extent;
    const char *file;
    guint32 first_line;
    guint32 last_line;
    guint64 weight;
} Tally;

typedef struct {
    HlDwarf *dwarf;
    HlUnit *unit;
    GArray *extents;
    HlIdMap extent_ids; /* by where the origin is in memory */
    GArray *tallies;
    HlIdMap tally_ids; /* by extent and file id */
    HlIdMap file_ids;
    guint32 *extent_of_node;
    guint32 *root_of_node; /* the physical function that a node is inlined into, plus one */
} Survey;

static void tally_line(Survey *survey, guint32 node, const char *file, guint32 line, guint64 weight)
{
    if (!file || !line)
        return;
    guint32 extent = survey->extent_of_node[node];
    guint32 file_id = hl_id_map_intern(&survey->file_ids, (guintptr)file, (guint32)survey->file_ids.count);
    guint32 id = hl_id_map_intern(&survey->tally_ids, hl_id_pair(extent, file_id), survey->tallies->len);
    if (id == survey->tallies->len)
        hl_push(survey->tallies, Tally, extent, file, line, line);
    Tally *tally = hl_at(survey->tallies, Tally, id);
    tally->first_line = MIN(tally->first_line, line);
    tally->last_line = MAX(tally->last_line, line);
    tally->weight += weight;
}

static HlExtent *add_node(Survey *survey, guint32 node, guint32 root, Dwarf_Die *die)
{
    Dwarf_Die origin = hl_die_origin(*die);
    guint32 id = hl_id_map_intern(&survey->extent_ids, (guintptr)origin.addr, survey->extents->len);
    if (id == survey->extents->len) {
        Dwarf_Attribute found;
        const char *file =
            hl_attribute_file(survey->dwarf, dwarf_attr_integrate(&origin, DW_AT_decl_file, &found));
        guint32 line = hl_attribute_number(dwarf_attr_integrate(&origin, DW_AT_decl_line, &found));
        hl_push(survey->extents, HlExtent, file, line, line, origin, node);
    }
    survey->extent_of_node[node] = id;
    survey->root_of_node[node] = root + 1;
    return hl_at(survey->extents, HlExtent, id);
}

/* Tallies the calls that are inlined into `root`, and gives their ranges. */
static GArray *add_inlined(Survey *survey, guint32 root)
{
    GArray *nodes = survey->unit->nodes;
    GArray *ranges = hl_array_new(HlCodeRange);
    for (guint32 i = root + 1; i < nodes->len; i++) {
        const HlDieNode *node = hl_at(nodes, HlDieNode, i);
        if (node->parent < root || node->parent == HL_NO_ID)
            break;
        Dwarf_Die die;
        if (!node->is_inlined || survey->root_of_node[node->parent] != root + 1 ||
            !hl_unit_die(survey->unit, i, &die))
            continue;
        add_node(survey, i, root, &die);
        hl_dwarf_add_ranges(survey->dwarf, &die, NULL, i, ranges);
        Dwarf_Attribute found;
        const char *file = hl_attribute_file(survey->dwarf, dwarf_attr(&die, DW_AT_call_file, &found));
        guint32 line = hl_attribute_number(dwarf_attr(&die, DW_AT_call_line, &found));
        tally_line(survey, node->parent, file, line, WEIGHT_OF_CALL);
    }
    return ranges;
}

static void add_physical(Survey *survey, guint32 root)
{
    g_autoptr(GArray) ranges = hl_array_new(HlCodeRange);
    Dwarf_Die die;
    if (hl_unit_die(survey->unit, root, &die))
        hl_dwarf_add_ranges(survey->dwarf, &die, NULL, root, ranges);
    if (ranges->len == 0)
        return;
    guint64 entry = hl_at(ranges, HlCodeRange, 0)->range.start;
    HlExtent *extent = add_node(survey, root, root, &die);
    extent->has_entry = TRUE;
    extent->entry = entry;
    g_autoptr(GArray) inlined = add_inlined(survey, root);
    g_autoptr(GArray) spans = hl_array_new(HlSpan);
    for (guint i = 0; i < ranges->len; i++)
        hl_cut_into_spans(spans, hl_at(ranges, HlCodeRange, i)->range, inlined,
                          hl_unit_lines(survey->dwarf, survey->unit));
    /* A span's scope is its node, or 0 for the physical function. */
    for (guint i = 0; i < spans->len; i++) {
        const HlSpan *span = hl_at(spans, HlSpan, i);
        gboolean is_entry = span->scope == 0 && span->range.start == entry;
        tally_line(survey, span->scope ? span->scope : root, span->file, span->line,
                   is_entry ? WEIGHT_OF_ENTRY : span->range.end - span->range.start);
    }
}

static int heaviest_first(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const Tally *)b)->weight, ((const Tally *)a)->weight);
}

static void apply_tallies(Survey *survey)
{
    g_array_sort(survey->tallies, heaviest_first);
    for (guint i = 0; i < survey->tallies->len; i++) {
        const Tally *tally = hl_at(survey->tallies, Tally, i);
        HlExtent *extent = hl_at(survey->extents, HlExtent, tally->extent);
        if (extent->file && extent->file != tally->file)
            continue;
        extent->file = tally->file;
        extent->first_line = extent->first_line ? extent->first_line : tally->first_line;
        extent->last_line = MAX(extent->last_line, tally->last_line);
    }
}

/* Of two that start on one line, the longer holds the shorter, and goes first. */
static int compare_extents(gconstpointer a, gconstpointer b)
{
    const HlExtent *left = a;
    const HlExtent *right = b;
    int order = HL_COMPARE((guintptr)left->file, (guintptr)right->file);
    order = order ? order : HL_COMPARE(left->first_line, right->first_line);
    return order ? order : HL_COMPARE(right->last_line, left->last_line);
}

GArray *hl_unit_extents(HlDwarf *dwarf, HlUnit *unit)
{
    if (unit->extents)
        return unit->extents;
    GArray *nodes = hl_unit_nodes(dwarf, unit);
    g_autoptr(GArray) tallies = hl_array_new(Tally);
    g_autofree guint32 *extent_of_node = g_new0(guint32, nodes->len);
    g_autofree guint32 *root_of_node = g_new0(guint32, nodes->len);
    unit->extents = hl_array_new(HlExtent);
    Survey survey = {dwarf,
                     unit,
                     unit->extents,
                     .tallies = tallies,
                     .extent_of_node = extent_of_node,
                     .root_of_node = root_of_node};
    for (guint32 i = 0; i < nodes->len; i++)
        if (hl_at(nodes, HlDieNode, i)->is_physical)
            add_physical(&survey, i);
    apply_tallies(&survey);
    hl_id_map_clear(&survey.extent_ids);
    hl_id_map_clear(&survey.tally_ids);
    hl_id_map_clear(&survey.file_ids);

    g_array_sort(unit->extents, compare_extents);
    for (guint32 i = 0; i < unit->extents->len; i++)
        hl_id_map_intern(&unit->extent_ids, (guintptr)hl_at(unit->extents, HlExtent, i)->origin.addr, i);
    return unit->extents;
}

const HlExtent *hl_unit_extent(HlDwarf *dwarf, HlUnit *unit, const Dwarf_Die *origin)
{
    GArray *extents = hl_unit_extents(dwarf, unit);
    guint32 id = hl_id_map_get(&unit->extent_ids, (guintptr)origin->addr);
    return id == HL_NO_ID ? NULL : hl_at(extents, HlExtent, id);
}

/* LLVM leaves out the DIE only of a function that inlines nothing, so all lines are the function's own. */
static HlExtent extent_without_die(HlLineTable *lines, HlRange range)
{
    HlExtent extent = {.has_entry = TRUE, .entry = range.start};
    g_autoptr(GArray) nothing_inlined = hl_array_new(HlCodeRange);
    g_autoptr(GArray) spans = hl_array_new(HlSpan);
    hl_cut_into_spans(spans, range, nothing_inlined, lines);
    for (guint i = 0; i < spans->len; i++) {
        const HlSpan *span = hl_at(spans, HlSpan, i);
        if (!span->line || (extent.file && extent.file != span->file))
            continue;
        extent.first_line = extent.file ? extent.first_line : span->line;
        extent.last_line = MAX(extent.last_line, span->line);
        extent.file = span->file;
    }
    return extent;
}

HlExtent hl_dwarf_extent_of_code(HlDwarf *dwarf, HlRange range)
{
    const HlCodeRange *function = hl_dwarf_function_at(dwarf, range.start);
    Dwarf_Die die;
    if (function && hl_unit_die(function->unit, function->node, &die)) {
        Dwarf_Die origin = hl_die_origin(die);
        const HlExtent *extent = hl_unit_extent(dwarf, function->unit, &origin);
        return extent ? *extent : (HlExtent){0};
    }
    const HlCodeRange *unit = hl_array_find_range(dwarf->unit_ranges, range.start);
    /* GCC describes every function that has lines, and a missing split unit may have had inlined ones. */
    if (!unit || unit->unit->is_missing || hl_dwarf_is_from_gcc(dwarf, range.start))
        return (HlExtent){0};
    return extent_without_die(hl_unit_lines(dwarf, unit->unit), range);
}
