/* The index from addresses to units to functions, and the making of bodies.
 *
 * The index of units is our own, as Clang emits no .debug_aranges. */
#include "module/elf/dwarf/units.h"

#include <dwarf.h>

/* What a body remembers in order to make its spans. */
typedef struct {
    HlUnit *unit;
    GArray *nodes; /* the node of each scope */
} BodySource;

typedef struct {
    HlBody *body;
    BodySource source;
} CachedBody;

static void free_cached_body(gpointer data)
{
    g_array_unref(((CachedBody *)data)->source.nodes);
    g_free(data);
}

static void note_unit_source(HlDwarf *dwarf, HlUnit *unit)
{
    const char *name = hl_die_string(&unit->die, DW_AT_name);
    name = name ? name : hl_die_string(&unit->skeleton, DW_AT_dwo_name);
    name = name ? name : hl_die_string(&unit->skeleton, DW_AT_GNU_dwo_name);
    if (!name || name[0] == '<' || dwarf->summary.has_own_source)
        return;
    g_autofree char *path = hl_source_path(hl_die_string(&unit->skeleton, DW_AT_comp_dir), name);
    HlOrigin origin = hl_origin_of_source(path);
    dwarf->summary.has_own_source |= origin == HL_ORIGIN_OWN;
    dwarf->summary.has_program_source |= origin > HL_ORIGIN_TOOLCHAIN;
}

/* libdw opens whatever a unit names, and would wait on a FIFO for ever. */
static gboolean may_open_split_file(Dwarf_Die *die)
{
    const char *name =
        hl_die_string(die, dwarf_hasattr(die, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
    const char *folder = hl_die_string(die, DW_AT_comp_dir);
    g_autofree char *path =
        name ? g_build_filename(folder && name[0] != '/' ? folder : "", name, NULL) : NULL;
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static void index_units(HlDwarf *dwarf)
{
    uint8_t type;
    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf->handle, cu, &cu, NULL, &type, &die, NULL) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        Dwarf_Die split = {0};
        if (type == DW_UT_skeleton && may_open_split_file(&die))
            dwarf_cu_info(cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
        HlUnit *unit = hl_dwarf_unit(dwarf, type == DW_UT_skeleton && split.addr ? split.cu : cu);
        unit->skeleton = die;
        dwarf->summary.is_split |= type == DW_UT_skeleton;
        if (type == DW_UT_skeleton && !split.addr)
            hl_warn(dwarf->module->context->sink, "debug-info",
                    "the split debug info (.dwo files) of %s is missing, so its inlined functions cannot be "
                    "shown\n"
                    "keep the .dwo files where the compiler wrote them; a .dwp package is not read",
                    dwarf->module->path);
        guint before = dwarf->unit_ranges->len;
        hl_dwarf_add_ranges(dwarf, &die, unit, HL_NO_ID, dwarf->unit_ranges);
        if (dwarf->unit_ranges->len > before)
            g_ptr_array_add(dwarf->code_units, unit);
        note_unit_source(dwarf, unit);
    }
    hl_array_sort(dwarf->unit_ranges, NULL);
}

HlDwarf *hl_dwarf_open(HlElfFile *file, HlElfFile *shared, HlModule *module, const HlOriginFacts *facts,
                       GError **error)
{
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    Dwarf *handle = hl_dwarf_begin(file, buffers, error);
    Dwarf *shared_handle = handle && shared ? hl_dwarf_begin(shared, buffers, NULL) : NULL;
    if (!handle)
        return NULL;
    if (shared_handle)
        dwarf_setalt(handle, shared_handle);
    HlDwarf *dwarf = g_new(HlDwarf, 1);
    *dwarf = (HlDwarf){.module = module,
                       .facts = facts,
                       .handle = handle,
                       .shared_handle = shared_handle,
                       .buffers = g_steal_pointer(&buffers),
                       .sections = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       .units = g_hash_table_new_full(NULL, NULL, NULL, hl_unit_free),
                       .unit_ranges = hl_array_new(HlCodeRange),
                       .code_units = g_ptr_array_new(),
                       .functions = g_hash_table_new(NULL, NULL),
                       .bodies = g_hash_table_new_full(NULL, NULL, NULL, free_cached_body),
                       .pool = {module->strings, g_hash_table_new(NULL, NULL), file->code}};
    index_units(dwarf);
    return dwarf;
}

void hl_dwarf_free(HlDwarf *dwarf)
{
    g_hash_table_unref(dwarf->pool.checksums);
    g_hash_table_unref(dwarf->bodies);
    g_hash_table_unref(dwarf->functions);
    g_ptr_array_unref(dwarf->code_units);
    g_array_unref(dwarf->unit_ranges);
    g_hash_table_unref(dwarf->units);
    g_hash_table_unref(dwarf->sections);
    dwarf_end(dwarf->handle);
    dwarf_end(dwarf->shared_handle);
    g_ptr_array_unref(dwarf->buffers);
    g_free(dwarf);
}

HlDwarfSummary hl_dwarf_summary(const HlDwarf *dwarf)
{
    return dwarf->summary;
}

const guint8 *hl_dwarf_checksum(const HlDwarf *dwarf, const char *path)
{
    return g_hash_table_lookup(dwarf->pool.checksums, hl_intern(dwarf->pool.strings, path));
}

static GArray *functions_of(HlDwarf *dwarf, HlUnit *unit)
{
    if (unit->functions)
        return unit->functions;
    unit->functions = hl_array_new(HlCodeRange);
    GArray *nodes = hl_unit_nodes(dwarf, unit);
    for (guint32 i = 0; i < nodes->len; i++) {
        const HlDieNode *node = hl_at(nodes, HlDieNode, i);
        Dwarf_Die die;
        if (node->tag == DW_TAG_subprogram && node->has_code && hl_unit_die(unit, i, &die))
            hl_dwarf_add_ranges(dwarf, &die, unit, i, unit->functions);
    }
    hl_array_sort(unit->functions, NULL);
    return unit->functions;
}

static void add_scope(HlDwarf *dwarf, CachedBody *cached, guint32 node, guint32 parent)
{
    HlUnit *unit = cached->source.unit;
    Dwarf_Die die;
    HlScope scope = {.function = dwarf->module->functions->pdata[0], .parent = parent};
    if (hl_unit_die(unit, node, &die)) {
        scope.function = hl_dwarf_function(dwarf, unit, &die);
        if (parent != HL_NO_ID) {
            scope.call_file = hl_die_file(dwarf, &die, DW_AT_call_file);
            scope.call_line = hl_die_number(&die, DW_AT_call_line);
        }
    }
    g_array_append_val(cached->body->scopes, scope);
    g_array_append_val(cached->source.nodes, node);
}

static void add_scopes(HlDwarf *dwarf, CachedBody *cached, guint32 root)
{
    GArray *nodes = cached->source.unit->nodes;
    g_auto(HlIdMap) scope_of = {0};
    hl_id_map_intern(&scope_of, root, 0);
    add_scope(dwarf, cached, root, HL_NO_ID);
    for (guint32 i = root + 1; i < nodes->len; i++) {
        const HlDieNode *node = hl_at(nodes, HlDieNode, i);
        if (node->parent < root || node->parent == HL_NO_ID)
            break;
        guint32 parent = hl_id_map_get(&scope_of, node->parent);
        if (node->tag == DW_TAG_inlined_subroutine && parent != HL_NO_ID) {
            hl_id_map_intern(&scope_of, i, cached->body->scopes->len);
            add_scope(dwarf, cached, i, parent);
        }
    }
}

static GArray *ranges_of(const HlDwarf *dwarf, HlUnit *unit, guint32 node)
{
    GArray *ranges = hl_array_new(HlCodeRange);
    Dwarf_Die die;
    if (hl_unit_die(unit, node, &die))
        hl_dwarf_add_ranges(dwarf, &die, unit, node, ranges);
    return ranges;
}

static HlBody *body_of(HlDwarf *dwarf, const HlCodeRange *function)
{
    gpointer key = hl_at(function->unit->nodes, HlDieNode, function->node);
    CachedBody *cached = g_hash_table_lookup(dwarf->bodies, key);
    if (cached)
        return cached->body;
    cached = g_new(CachedBody, 1);
    *cached = (CachedBody){hl_module_new_body(dwarf->module), {function->unit, hl_array_new(guint32)}};
    cached->body->source = &cached->source;
    g_autoptr(GArray) ranges = ranges_of(dwarf, function->unit, function->node);
    for (guint i = 0; i < ranges->len; i++)
        g_array_append_val(cached->body->ranges, hl_at(ranges, HlCodeRange, i)->range);
    add_scopes(dwarf, cached, function->node);
    g_hash_table_insert(dwarf->bodies, key, cached);
    return cached->body;
}

static const HlCodeRange *function_at(HlDwarf *dwarf, guint64 address)
{
    const HlCodeRange *unit = hl_array_find_range(dwarf->unit_ranges, address);
    return unit ? hl_array_find_range(functions_of(dwarf, unit->unit), address) : NULL;
}

HlBody *hl_dwarf_body_at(HlDwarf *dwarf, guint64 address)
{
    const HlCodeRange *function = function_at(dwarf, address);
    return function ? body_of(dwarf, function) : NULL;
}

gboolean hl_dwarf_covers(HlDwarf *dwarf, guint64 address)
{
    return function_at(dwarf, address) != NULL;
}

void hl_dwarf_bodies(HlDwarf *dwarf, GPtrArray *bodies)
{
    for (guint i = 0; i < dwarf->code_units->len; i++) {
        GArray *functions = functions_of(dwarf, dwarf->code_units->pdata[i]);
        for (guint j = 0; j < functions->len; j++) {
            const HlCodeRange *function = hl_at(functions, HlCodeRange, j);
            /* Many units may describe the one copy of an inline function that the linker kept. */
            if (function_at(dwarf, function->range.start) != function)
                continue;
            HlBody *body = body_of(dwarf, function);
            if (hl_at(body->ranges, HlRange, 0)->start == function->range.start)
                g_ptr_array_add(bodies, body);
        }
    }
}

typedef struct {
    HlDwarf *dwarf;
    HlNameIndexer *indexer;
    HlIdMap names; /* by where the abstract origin is in memory */
    GStringChunk *strings;
} Indexing;

static guint32 name_of_node(Indexing *indexing, HlUnit *unit, guint32 node)
{
    guint32 origin = hl_at(unit->nodes, HlDieNode, node)->origin;
    guint64 key = (guintptr)unit->die.addr - dwarf_dieoffset(&unit->die) + origin;
    guint32 name = origin ? hl_id_map_get(&indexing->names, key) : HL_NO_ID;
    Dwarf_Die die;
    if (name != HL_NO_ID || !hl_unit_die(unit, node, &die))
        return name;
    name = hl_name_indexer_intern(indexing->indexer,
                                  hl_dwarf_function_name(indexing->dwarf, unit, &die, indexing->strings));
    return origin ? hl_id_map_intern(&indexing->names, key, name) : name;
}

static void index_function(Indexing *indexing, const HlCodeRange *function)
{
    GArray *nodes = function->unit->nodes;
    for (guint32 i = function->node; i < nodes->len; i++) {
        const HlDieNode *node = hl_at(nodes, HlDieNode, i);
        if (i > function->node && (node->parent < function->node || node->parent == HL_NO_ID))
            break;
        guint32 name = i == function->node || node->tag == DW_TAG_inlined_subroutine
                           ? name_of_node(indexing, function->unit, i)
                           : HL_NO_ID;
        if (name != HL_NO_ID)
            hl_name_indexer_add(indexing->indexer, name, function->range.start);
    }
}

gboolean hl_dwarf_index_names(HlDwarf *dwarf, HlNameIndexer *indexer)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(65536);
    Indexing indexing = {dwarf, indexer, .strings = strings};
    for (guint i = 0; i < dwarf->code_units->len; i++) {
        GArray *functions = functions_of(dwarf, dwarf->code_units->pdata[i]);
        for (guint j = 0; j < functions->len; j++) {
            const HlCodeRange *function = hl_at(functions, HlCodeRange, j);
            if (function_at(dwarf, function->range.start) == function)
                index_function(&indexing, function);
        }
    }
    hl_id_map_clear(&indexing.names);
    return !dwarf->is_damaged;
}

/* Appends the spans of one of the body's ranges. `inlined` has the ranges of its scopes, parents first. */
static void add_spans(HlBody *body, HlRange range, GArray *inlined, HlLineTable *lines)
{
    GArray *rows = lines ? hl_line_table_rows(lines) : NULL;
    g_autoptr(GArray) cuts = hl_array_new(guint64);
    g_array_append_val(cuts, range.start);
    for (guint i = rows ? hl_array_rank(rows, range.start) : 0;
         rows && i < rows->len && hl_at(rows, HlLineRow, i)->address < range.end; i++)
        g_array_append_val(cuts, hl_at(rows, HlLineRow, i)->address);
    for (guint i = 0; i < inlined->len; i++) {
        HlRange part = hl_at(inlined, HlCodeRange, i)->range;
        if (hl_range_has(range, part.start))
            g_array_append_val(cuts, part.start);
        if (hl_range_has(range, part.end))
            g_array_append_val(cuts, part.end);
    }
    hl_array_sort(cuts, NULL);

    g_autofree guint32 *scopes = g_new0(guint32, cuts->len);
    for (guint i = 0; i < inlined->len; i++) {
        const HlCodeRange *part = hl_at(inlined, HlCodeRange, i);
        for (guint cut = hl_array_rank(cuts, part->range.end - 1);
             cut-- > 0 && *hl_at(cuts, guint64, cut) >= part->range.start;)
            scopes[cut] = part->node;
    }
    for (guint i = 0; i < cuts->len; i++) {
        HlSpan span = {
            {*hl_at(cuts, guint64, i), i + 1 < cuts->len ? *hl_at(cuts, guint64, i + 1) : range.end},
            .scope = scopes[i]};
        if (span.range.start == span.range.end)
            continue;
        const HlLineRow *row = rows ? hl_array_floor(rows, span.range.start) : NULL;
        span.file = row ? hl_line_table_file(lines, row->file) : NULL;
        span.line = span.file ? row->line : 0;
        g_array_append_val(body->spans, span);
    }
}

void hl_dwarf_load_spans(HlDwarf *dwarf, HlBody *body)
{
    const BodySource *source = body->source;
    g_autoptr(GArray) inlined = hl_array_new(HlCodeRange);
    for (guint32 scope = 1; scope < body->scopes->len; scope++) {
        Dwarf_Die die;
        if (hl_unit_die(source->unit, *hl_at(source->nodes, guint32, scope), &die))
            hl_dwarf_add_ranges(dwarf, &die, NULL, scope, inlined);
    }
    for (guint i = 0; i < body->ranges->len; i++) {
        HlRange range = *hl_at(body->ranges, HlRange, i);
        const HlCodeRange *unit = hl_array_find_range(dwarf->unit_ranges, range.start);
        add_spans(body, range, inlined,
                  source ? hl_unit_lines(dwarf, source->unit)
                  : unit ? hl_unit_lines(dwarf, unit->unit)
                         : NULL);
    }
    hl_array_sort(body->spans, NULL);
}
