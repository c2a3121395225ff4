/* Opens a module's DWARF, and makes bodies of its functions. */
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
                       .file = file,
                       .handle = handle,
                       .shared_handle = shared_handle,
                       .buffers = g_steal_pointer(&buffers),
                       .sections = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       .units = g_hash_table_new_full(NULL, NULL, NULL, hl_unit_free),
                       .code_units = g_ptr_array_new(),
                       .bodies = g_hash_table_new_full(NULL, NULL, NULL, free_cached_body),
                       .lines_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                              (GDestroyNotify)g_array_unref),
                       .pool = {module->strings, g_hash_table_new(NULL, NULL), file->code},
                       .scratch = g_string_chunk_new(1024)};
    hl_dwarf_index_units(dwarf);
    return dwarf;
}

void hl_dwarf_free(HlDwarf *dwarf)
{
    g_string_chunk_free(dwarf->scratch);
    g_hash_table_unref(dwarf->lines_by_name);
    g_clear_pointer(&dwarf->symbols_by_name, g_hash_table_unref);
    hl_id_map_clear(&dwarf->origins);
    g_hash_table_unref(dwarf->pool.checksums);
    g_hash_table_unref(dwarf->bodies);
    hl_id_map_clear(&dwarf->functions);
    g_ptr_array_unref(dwarf->code_units);
    g_array_unref(dwarf->unit_ranges);
    g_hash_table_unref(dwarf->units);
    g_hash_table_unref(dwarf->sections);
    g_clear_pointer(&dwarf->package, hl_package_free);
    dwarf_end(dwarf->handle);
    dwarf_end(dwarf->shared_handle);
    g_ptr_array_unref(dwarf->buffers);
    g_free(dwarf);
}

void hl_dwarf_set_symbols(HlDwarf *dwarf, const HlSymbols *symbols)
{
    dwarf->symbols = symbols;
}

HlDwarfSummary hl_dwarf_summary(const HlDwarf *dwarf)
{
    return dwarf->summary;
}

const guint8 *hl_dwarf_checksum(const HlDwarf *dwarf, const char *path)
{
    return g_hash_table_lookup(dwarf->pool.checksums, hl_intern(dwarf->pool.strings, path));
}

static gboolean have_same_number(Dwarf_Die *die, unsigned attribute, unsigned other)
{
    Dwarf_Attribute found;
    guint64 number = hl_attribute_number(dwarf_attr_integrate(die, attribute, &found));
    return number != 0 && number == hl_attribute_number(dwarf_attr_integrate(die, other, &found));
}

/* GCC places the call of a split part at the function's own name, where no call in the source can be. */
static gboolean is_called_at_its_name(Dwarf_Die *die)
{
    return have_same_number(die, DW_AT_call_line, DW_AT_decl_line) &&
           have_same_number(die, DW_AT_call_column, DW_AT_decl_column);
}

static void add_scope(HlDwarf *dwarf, CachedBody *cached, guint32 node, guint32 parent)
{
    HlUnit *unit = cached->source.unit;
    Dwarf_Die die;
    HlScope scope = {.function = dwarf->module->functions->pdata[0], .parent = parent};
    if (hl_unit_die(unit, node, &die)) {
        scope.function = hl_dwarf_function(dwarf, unit, &die);
        if (parent != HL_NO_ID) {
            Dwarf_Attribute found;
            scope.call_file = hl_attribute_file(dwarf, dwarf_attr(&die, DW_AT_call_file, &found));
            scope.call_line = hl_attribute_number(dwarf_attr(&die, DW_AT_call_line, &found));
            /* rustc splits no function, and so Rust is spared the reading of four more attributes. */
            scope.is_split_part =
                scope.function->language != HL_LANGUAGE_RUST &&
                hl_function_equal(scope.function, hl_body_scope(cached->body, parent)->function) &&
                is_called_at_its_name(&die);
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
        if (node->is_inlined && parent != HL_NO_ID) {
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

HlBody *hl_dwarf_body_at(HlDwarf *dwarf, guint64 address)
{
    const HlCodeRange *function = hl_dwarf_function_at(dwarf, address);
    return function ? body_of(dwarf, function) : NULL;
}

gboolean hl_dwarf_covers(HlDwarf *dwarf, guint64 address)
{
    return hl_dwarf_function_at(dwarf, address) != NULL;
}

static void add_functions_starting_at(HlDwarf *dwarf, HlUnit *unit, guint64 address, GPtrArray *found)
{
    GArray *functions = hl_unit_functions(dwarf, unit);
    for (guint i = hl_array_rank(functions, address);
         i-- > 0 && hl_at(functions, HlCodeRange, i)->range.start == address;) {
        Dwarf_Die die;
        if (hl_unit_die(unit, hl_at(functions, HlCodeRange, i)->node, &die))
            g_ptr_array_add(found, (gpointer)hl_dwarf_function(dwarf, unit, &die));
    }
}

GPtrArray *hl_dwarf_functions_starting_at(HlDwarf *dwarf, guint64 address)
{
    GPtrArray *found = g_ptr_array_new();
    /* A function that can be folded has a section of its own, and so a range of its own in its unit. */
    for (guint i = hl_array_rank(dwarf->unit_ranges, address);
         i-- > 0 && hl_at(dwarf->unit_ranges, HlCodeRange, i)->range.start == address;)
        add_functions_starting_at(dwarf, hl_at(dwarf->unit_ranges, HlCodeRange, i)->unit, address, found);
    return found;
}

static GHashTable *find_discarded(HlDwarf *dwarf, HlUnit *unit)
{
    GHashTable *discarded = g_hash_table_new(g_str_hash, g_str_equal);
    GArray *nodes = hl_unit_nodes(dwarf, unit);
    for (guint32 i = 0; i < nodes->len; i++) {
        Dwarf_Die die;
        if (!hl_at(nodes, HlDieNode, i)->is_physical || !hl_unit_die(unit, i, &die))
            continue;
        g_autoptr(GArray) ranges = ranges_of(dwarf, unit, i);
        if (ranges->len > 0)
            continue;
        const char *linkage = hl_die_string(&die, DW_AT_linkage_name);
        const char *symbol = linkage ? linkage : hl_die_string(&die, DW_AT_name);
        if (symbol)
            g_hash_table_insert(discarded, (gpointer)symbol, GUINT_TO_POINTER(i));
    }
    return discarded;
}

const HlFunction *hl_dwarf_discarded_function(HlDwarf *dwarf, guint64 address, const char *symbol)
{
    const HlCodeRange *code = hl_array_find_range(dwarf->unit_ranges, address);
    if (!code)
        return NULL;
    HlUnit *unit = code->unit;
    if (!unit->discarded)
        unit->discarded = find_discarded(dwarf, unit);
    gpointer node;
    Dwarf_Die die;
    if (!g_hash_table_lookup_extended(unit->discarded, symbol, NULL, &node) ||
        !hl_unit_die(unit, GPOINTER_TO_UINT(node), &die))
        return NULL;
    return hl_dwarf_function(dwarf, unit, &die);
}

gboolean hl_dwarf_is_from_gcc(HlDwarf *dwarf, guint64 address)
{
    const HlCodeRange *unit = hl_array_find_range(dwarf->unit_ranges, address);
    const char *producer = unit ? hl_die_string(&unit->unit->die, DW_AT_producer) : NULL;
    return producer && g_str_has_prefix(producer, "GNU ") && !g_str_has_prefix(producer, "GNU AS");
}

HlPosition hl_dwarf_position(HlDwarf *dwarf, guint64 address)
{
    const HlCodeRange *unit = hl_array_find_range(dwarf->unit_ranges, address);
    HlLineTable *lines = unit ? hl_unit_lines(dwarf, unit->unit) : NULL;
    const HlLineRow *row = lines ? hl_array_floor(hl_line_table_rows(lines), address) : NULL;
    const char *file = row ? hl_line_table_file(lines, row->file) : NULL;
    return file ? (HlPosition){file, row->line, hl_line_table_column(lines, address)} : (HlPosition){0};
}

void hl_dwarf_bodies(HlDwarf *dwarf, GPtrArray *bodies)
{
    hl_dwarf_scan_code(dwarf, NULL, NULL);
    for (guint i = 0; i < dwarf->code_units->len; i++) {
        GArray *functions = hl_unit_functions(dwarf, dwarf->code_units->pdata[i]);
        for (guint j = 0; j < functions->len; j++) {
            const HlCodeRange *function = hl_at(functions, HlCodeRange, j);
            if (hl_dwarf_function_at(dwarf, function->range.start) != function)
                continue;
            HlBody *body = body_of(dwarf, function);
            if (hl_at(body->ranges, HlRange, 0)->start == function->range.start)
                g_ptr_array_add(bodies, body);
        }
    }
}

static void drop_repeated(GArray *addresses)
{
    guint64 *all = hl_at(addresses, guint64, 0);
    guint kept = 0;
    for (guint i = 0; i < addresses->len; i++)
        if (kept == 0 || all[i] != all[kept - 1])
            all[kept++] = all[i];
    g_array_set_size(addresses, kept);
}

/* The addresses (guint64) in `range` at which a span starts, in order. `rows` are those that start in it. */
static GArray *find_cuts(HlRange range, GArray *inlined, const HlLineRow *rows, guint row_count)
{
    GArray *cuts = g_array_set_size(hl_array_new(guint64), 1 + row_count + 2 * inlined->len);
    guint64 *addresses = hl_at(cuts, guint64, 0);
    guint count = 0;
    addresses[count++] = range.start;
    for (guint i = 0; i < row_count; i++)
        addresses[count++] = rows[i].address;
    for (guint i = 0; i < inlined->len; i++) {
        HlRange part = hl_at(inlined, HlCodeRange, i)->range;
        if (hl_range_has(range, part.start))
            addresses[count++] = part.start;
        if (hl_range_has(range, part.end))
            addresses[count++] = part.end;
    }
    hl_array_sort(g_array_set_size(cuts, count), NULL);
    drop_repeated(cuts);
    return cuts;
}

void hl_cut_into_spans(GArray *spans, HlRange range, GArray *inlined, HlLineTable *lines)
{
    if (range.start >= range.end)
        return;
    GArray *rows = lines ? hl_line_table_rows(lines) : NULL;
    guint next_row = rows ? hl_array_rank(rows, range.start) : 0;
    guint end_row = rows ? hl_array_rank(rows, range.end - 1) : 0;
    const HlLineRow *inner_rows = next_row < end_row ? hl_at(rows, HlLineRow, next_row) : NULL;
    g_autoptr(GArray) cuts = find_cuts(range, inlined, inner_rows, end_row - next_row);

    guint first = spans->len;
    HlSpan *added = hl_at(g_array_set_size(spans, first + cuts->len), HlSpan, first);
    for (guint i = 0; i < cuts->len; i++) {
        guint64 start = *hl_at(cuts, guint64, i);
        while (next_row < end_row && hl_at(rows, HlLineRow, next_row)->address <= start)
            next_row++;
        const HlLineRow *row = next_row > 0 ? hl_at(rows, HlLineRow, next_row - 1) : NULL;
        const char *file = row ? hl_line_table_file(lines, row->file) : NULL;
        guint64 end = i + 1 < cuts->len ? *hl_at(cuts, guint64, i + 1) : range.end;
        added[i] = (HlSpan){{start, end}, .file = file, .line = file ? row->line : 0};
    }
    for (guint i = 0; i < inlined->len; i++) {
        const HlCodeRange *part = hl_at(inlined, HlCodeRange, i);
        for (guint cut = hl_array_rank(cuts, part->range.end - 1);
             cut-- > 0 && added[cut].range.start >= part->range.start;)
            added[cut].scope = part->node;
    }
}

void hl_dwarf_add_spans(HlDwarf *dwarf, const HlBody *body, gboolean with_lines, GArray *spans)
{
    const BodySource *source = body->source;
    g_autoptr(GArray) inlined = hl_array_new_to_fill(sizeof(HlCodeRange), 2 * body->scopes->len);
    for (guint32 scope = 1; scope < body->scopes->len; scope++) {
        Dwarf_Die die;
        if (hl_unit_die(source->unit, *hl_at(source->nodes, guint32, scope), &die))
            hl_dwarf_add_ranges(dwarf, &die, NULL, scope, inlined);
    }
    for (guint i = 0; i < body->ranges->len; i++) {
        HlRange range = *hl_at(body->ranges, HlRange, i);
        const HlCodeRange *unit = hl_array_find_range(dwarf->unit_ranges, range.start);
        hl_cut_into_spans(spans, range, inlined,
                          !with_lines ? NULL
                          : source    ? hl_unit_lines(dwarf, source->unit)
                          : unit      ? hl_unit_lines(dwarf, unit->unit)
                                      : NULL);
    }
    hl_array_sort(spans, NULL);
}
