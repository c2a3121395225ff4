/* Completes a function's description from its extent, the symbols and the user's source text. */
#include "module/elf/dwarf/sparse.h"

#include "module/declarations.h"
#include "module/elf/dwarf/extents.h"
#include "module/name_parts.h"

#include <dwarf.h>

/* Finding a symbol's extent may read a whole unit, so a name that is more common is left bare. */
#define MAX_NAMESAKES 32

/* How many closures may lie between one and the start of the function around it. */
#define MAX_EXTENTS_PASSED 100

typedef struct {
    guint32 first_line;
    guint32 last_line;
} Lines;

gboolean hl_is_closure_name(const char *name)
{
    return name && (g_str_has_prefix(name, "operator()") || g_str_has_prefix(name, "{closure") ||
                    g_str_has_prefix(name, "{async_"));
}

gboolean hl_is_region_name(const char *name)
{
    const char *dot = name ? strchr(name, '.') : NULL;
    return dot && (strstr(dot, "._omp_") || strstr(dot, ".omp_") || strstr(dot, ".omp.") ||
                   strstr(dot, HL_AWAIT_WRAPPER));
}

static const char *name_of(Dwarf_Die origin)
{
    const char *name = hl_die_string(&origin, DW_AT_name);
    return name ? name : hl_die_string(&origin, DW_AT_linkage_name);
}

/* Other people's source is not read: it is seldom there, and asking for it may start a download. */
static HlSource *own_source(const HlDwarf *dwarf, const char *file)
{
    gboolean is_own =
        file && hl_origin_of(&(HlFunction){.name = "", .file = file}, dwarf->facts) == HL_ORIGIN_OWN;
    return is_own ? hl_module_source(dwarf->module, file) : NULL;
}

/* Without its generic arguments. */
static char *plain_name(const char *name, HlLanguage language)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    HlFunction function = {.language = (guint8)language};
    hl_name_from_text(&function, name ? name : "{unnamed}", strings);
    return g_strdup(function.name);
}

/* Optimisation removes different lines from each copy of a function. So copies of one name are taken for one
 * function if their lines overlap, and all get the first line of the copy that was seen first. */
static guint32 agreed_line(HlDwarf *dwarf, const char *name, const HlExtent *extent)
{
    g_autofree char *key = g_strconcat(name, " ", extent->file, NULL);
    GArray *known = g_hash_table_lookup(dwarf->lines_by_name, key);
    if (!known)
        g_hash_table_insert(dwarf->lines_by_name, g_steal_pointer(&key), known = hl_array_new(Lines));
    for (guint i = 0; i < known->len; i++) {
        Lines *lines = hl_at(known, Lines, i);
        if (lines->first_line <= extent->last_line && extent->first_line <= lines->last_line) {
            lines->last_line = MAX(lines->last_line, extent->last_line);
            return lines->first_line;
        }
    }
    hl_push(known, Lines, extent->first_line, extent->last_line);
    return extent->first_line;
}

/* `name` is plain and unqualified. */
static guint32 declaring_line(HlDwarf *dwarf, const char *name, HlLanguage language, const HlExtent *extent)
{
    HlSource *source = own_source(dwarf, extent->file);
    guint32 line = hl_is_closure_name(name) ? hl_find_closure_start(source, language, extent->first_line) : 0;
    if (!line && name[0] == '{')
        return extent->first_line;
    line = line ? line : hl_find_definition(source, language, name, extent->first_line);
    /* The first line may be that of a macro, which stands above the function. */
    line = line ? line : hl_find_definition(source, language, name, extent->last_line);
    return line ? line : agreed_line(dwarf, name, extent);
}

void hl_place_by_lines(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *origin, HlFunction *function)
{
    const HlExtent *extent = hl_unit_extent(dwarf, unit, origin);
    function->file = extent ? extent->file : NULL;
    if (!function->file || function->line)
        return;
    g_autofree char *name = plain_name(name_of(*origin), function->language);
    function->line = declaring_line(dwarf, name, function->language, extent);
}

void hl_dwarf_place_symbol(HlDwarf *dwarf, const HlSymbol *symbol, HlFunction *place)
{
    HlExtent extent = hl_dwarf_extent_of_code(dwarf, symbol->range);
    if (!extent.file)
        return;
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    HlFunction named = {0};
    hl_name_from_symbol(&named, symbol->name, strings);
    place->file = extent.file;
    place->line = declaring_line(dwarf, hl_name_last_part(named.name), named.language, &extent);
}

static gboolean is_mangled(const HlSymbol *symbol)
{
    return g_str_has_prefix(symbol->name, "_Z") || g_str_has_prefix(symbol->name, "_R");
}

/* Of the symbols of merged functions, the one with that name; else the only symbol there. */
static const HlSymbol *symbol_at_entry(const HlDwarf *dwarf, guint64 entry, const char *name)
{
    const HlSymbol *first = hl_symbols_at(dwarf->symbols, entry);
    const HlSymbol *symbol = first;
    for (; symbol && symbol < hl_symbols_end(dwarf->symbols) && symbol->range.start == entry; symbol++) {
        g_autofree char *full = hl_symbol_name(symbol->name);
        if (strcmp(hl_name_last_part(full), name) == 0)
            return symbol;
    }
    return first && symbol == first + 1 ? first : NULL;
}

static GHashTable *index_by_last_part(const HlSymbols *symbols)
{
    GHashTable *index =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < symbols->symbols->len; i++) {
        HlSymbol *symbol = hl_at(symbols->symbols, HlSymbol, i);
        if (!symbol->is_code || symbol->is_plt || !is_mangled(symbol))
            continue;
        g_autofree char *name = hl_symbol_name(symbol->name);
        GPtrArray *namesakes = g_hash_table_lookup(index, hl_name_last_part(name));
        if (!namesakes)
            g_hash_table_insert(index, g_strdup(hl_name_last_part(name)), namesakes = g_ptr_array_new());
        g_ptr_array_add(namesakes, symbol);
    }
    return index;
}

/* The symbol of a physical copy, in any unit, of the user's function that is declared at that place. */
static const HlSymbol *symbol_elsewhere(HlDwarf *dwarf, const char *name, const HlFunction *place)
{
    if (!place->file || hl_origin_of_source(place->file) != HL_ORIGIN_OWN)
        return NULL;
    if (!dwarf->symbols_by_name)
        dwarf->symbols_by_name = index_by_last_part(dwarf->symbols);
    GPtrArray *namesakes = g_hash_table_lookup(dwarf->symbols_by_name, name);
    for (guint i = 0; namesakes && namesakes->len <= MAX_NAMESAKES && i < namesakes->len; i++) {
        const HlSymbol *symbol = namesakes->pdata[i];
        HlExtent extent = hl_dwarf_extent_of_code(dwarf, symbol->range);
        if (extent.file == place->file &&
            declaring_line(dwarf, name, place->language, &extent) == place->line)
            return symbol;
    }
    return NULL;
}

/* The nearest extent of the same file, before (-1) or after (1) `from`, that could hold `inner`. A region may
 * be in a closure but not the reverse, so naming the one around never leads back to `inner`. */
static const HlExtent *next_candidate(GArray *extents, const HlExtent *inner, const HlExtent *from, int step)
{
    gboolean is_closure = hl_is_closure_name(name_of(inner->origin));
    gint64 home = inner - hl_at(extents, HlExtent, 0);
    for (gint64 i = from - hl_at(extents, HlExtent, 0) + step;
         i >= 0 && i < extents->len && ABS(i - home) <= MAX_EXTENTS_PASSED; i += step) {
        const HlExtent *extent = hl_at(extents, HlExtent, i);
        const char *name = name_of(extent->origin);
        if (extent->file != inner->file)
            break;
        if (name && !hl_is_region_name(name) && !(is_closure && hl_is_closure_name(name)))
            return extent;
    }
    return NULL;
}

static gboolean is_inlined_into(HlUnit *unit, const HlExtent *inner, const HlExtent *outer)
{
    Dwarf_Die die;
    for (guint32 node = inner->node; node != HL_NO_ID; node = hl_at(unit->nodes, HlDieNode, node)->parent)
        if (hl_unit_die(unit, node, &die) && hl_die_origin(die).addr == outer->origin.addr)
            return TRUE;
    return FALSE;
}

/* The function of `outer` if the line at which `inner` starts lies within it; else NULL. */
static const HlFunction *holder(HlDwarf *dwarf, HlUnit *unit, const HlExtent *inner, const HlExtent *outer)
{
    Dwarf_Die origin = outer->origin;
    const HlFunction *function = hl_dwarf_function(dwarf, unit, &origin);
    guint32 line = inner->first_line;
    HlSource *source = own_source(dwarf, inner->file);
    gboolean holds = function->line <= line &&
                     (outer->last_line >= line || hl_definition_reaches(source, function->line, line));
    return holds ? function : NULL;
}

const HlFunction *hl_function_around(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *origin)
{
    const HlExtent *inner = hl_unit_extent(dwarf, unit, origin);
    if (!inner || !inner->file)
        return NULL;
    GArray *extents = hl_unit_extents(dwarf, unit);
    /* A function's first code may come after a closure that it starts with. */
    const HlExtent *after = next_candidate(extents, inner, inner, 1);
    const HlExtent *before = next_candidate(extents, inner, inner, -1);
    const HlFunction *function = after ? holder(dwarf, unit, inner, after) : NULL;
    for (const HlExtent *outer = before; outer && !function;
         outer = next_candidate(extents, inner, outer, -1))
        function = holder(dwarf, unit, inner, outer);
    if (function || !before)
        return function;
    /* Its last code may come before one that it ends with. Unlike `operator()`, these names are only ever
     * given to what is written in a function. */
    const char *name = name_of(*origin);
    Dwarf_Die outer = before->origin;
    gboolean is_nested = name && g_str_has_prefix(name, "{closure");
    return is_nested && is_inlined_into(unit, inner, before) ? hl_dwarf_function(dwarf, unit, &outer) : NULL;
}

/* The name of the function around a closure, and in `line` that function's line. */
static char *name_around(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *origin, const HlFunction *closure,
                         guint32 *line)
{
    /* The source also knows a function of which optimisation left only its closure. */
    HlSource *source = closure->language == HL_LANGUAGE_RUST ? own_source(dwarf, closure->file) : NULL;
    g_autofree char *name = hl_find_rust_function_around(source, closure->line, line);
    if (name) {
        HlFunction place = {.file = closure->file, .line = *line, .language = closure->language};
        const HlSymbol *symbol = symbol_elsewhere(dwarf, name, &place);
        return symbol ? hl_symbol_name(symbol->name) : g_steal_pointer(&name);
    }
    const HlFunction *around = hl_function_around(dwarf, unit, origin);
    *line = around ? around->line : 0;
    return around ? g_strdup(around->name) : NULL;
}

static void name_closure(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *origin, HlFunction *function)
{
    gboolean is_rust = function->language == HL_LANGUAGE_RUST;
    HlSource *source = own_source(dwarf, function->file);
    const char *text = hl_source_line(source, function->line);
    gboolean is_function_object = !is_rust && text && strstr(text, "operator()");
    guint32 line = 0;
    g_autofree char *around = is_function_object ? NULL : name_around(dwarf, unit, origin, function, &line);
    if (!is_rust && !around) {
        g_autofree char *signature = g_strdup_printf(" at line %u", function->line);
        function->name = function->instance = "operator()";
        function->signature = function->line ? hl_intern(dwarf->scratch, signature) : NULL;
        return;
    }
    gboolean is_async_fn = around && g_str_has_prefix(name_of(*origin), "{async_fn");
    g_autofree char *name = is_async_fn ? g_strdup(around) : hl_closure_name(around, function->line);
    function->name = function->instance = hl_intern(dwarf->scratch, name);
    function->closure_depth = !is_async_fn;
    function->line = is_async_fn ? line : function->line;
}

void hl_describe_bare_function(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *origin, HlFunction *function)
{
    if (!function->file)
        hl_place_by_lines(dwarf, unit, origin, function);
    const char *written = name_of(*origin);
    g_autofree char *name = plain_name(written, function->language);
    const HlExtent *extent = hl_unit_extent(dwarf, unit, origin);
    const HlSymbol *symbol = extent && extent->has_entry ? symbol_at_entry(dwarf, extent->entry, name)
                                                         : symbol_elsewhere(dwarf, name, function);
    if (symbol && is_mangled(symbol)) {
        function->linkage = symbol->name;
        hl_name_from_symbol(function, symbol->name, dwarf->scratch);
    } else if (hl_is_closure_name(written)) {
        name_closure(dwarf, unit, origin, function);
    } else {
        function->name = hl_intern(dwarf->scratch, name);
        function->instance = written ? written : function->name;
    }
}
