/* The body at an address of an ELF module: from DWARF, else from a symbol, else from the call-frame table. */
#include "module/elf/private.h"
#include "module/name_parts.h"
#include "module/names.h"

HlFunction *hl_elf_function_of_symbol(HlElfModule *elf, const HlSymbol *symbol, const HlFunction *place)
{
    HlFunction *function = hl_module_new_function(&elf->base);
    *function = (HlFunction){.linkage = symbol->name, .file = place->file, .line = place->line};
    hl_name_from_symbol(function, symbol->name, elf->base.strings);
    if (symbol->is_plt) {
        g_autofree char *name = g_strconcat(function->name, "@plt", NULL);
        function->name = function->instance = hl_intern(elf->base.strings, name);
    }
    if (symbol->is_resolver) {
        g_autofree char *instance =
            g_strconcat(function->name, " (this only picks one of its variants for the processor)", NULL);
        function->instance = hl_intern(elf->base.strings, instance);
    }
    function->origin = (guint8)hl_origin_of(function, &elf->facts);
    return function;
}

static void add_what_symbols_tell(HlElfModule *elf, HlBody *body)
{
    const HlSymbol *symbol = hl_symbols_at(elf->symbols, hl_body_entry(body));
    hl_at(body->scopes, HlScope, 0)->is_split_part = symbol && strstr(symbol->name, ".part.");
    hl_elf_add_aliases(elf, body);
}

static HlBody *complete(HlElfModule *elf, HlBody *body)
{
    if (g_hash_table_add(elf->completed, body))
        add_what_symbols_tell(elf, body);
    return body;
}

typedef struct {
    guint64 hash;
    const HlSymbol *symbol;
} Stem;

static guint hash_stem(const HlSymbol *symbol)
{
    g_autofree char *stem = hl_symbol_stem(symbol->name);
    return g_str_hash(stem);
}

/* The code symbols that may have the same stem as `symbol`, itself among them. */
static GPtrArray *namesakes(HlElfModule *elf, const HlSymbol *symbol)
{
    if (!elf->by_stem) {
        elf->by_stem = hl_array_new(Stem);
        for (const HlSymbol *each = hl_at(elf->symbols->symbols, HlSymbol, 0);
             each < hl_symbols_end(elf->symbols); each++)
            if (each->is_code)
                hl_push(elf->by_stem, Stem, hash_stem(each), each);
        hl_array_sort(elf->by_stem, NULL);
    }
    guint hash = hash_stem(symbol);
    GPtrArray *group = g_ptr_array_new();
    for (guint i = hash ? hl_array_rank(elf->by_stem, hash - 1) : 0, end = hl_array_rank(elf->by_stem, hash);
         i < end; i++)
        g_ptr_array_add(group, (gpointer)hl_at(elf->by_stem, Stem, i)->symbol);
    return group;
}

static gboolean is_cold_part(const HlSymbol *part, const HlSymbol *whole)
{
    return g_str_has_prefix(part->name, whole->name) &&
           g_str_has_prefix(part->name + strlen(whole->name), ".cold") &&
           (!whole->unit || whole->unit == part->unit);
}

static HlBody *new_plain_body(HlElfModule *elf, const HlFunction *function)
{
    HlBody *body = hl_module_new_body(&elf->base);
    hl_push(body->scopes, HlScope, .function = function, .parent = HL_NO_ID);
    return body;
}

/* Only for the body made last. */
static void add_part(HlElfModule *elf, HlBody *body, HlRange range)
{
    g_array_append_val(body->ranges, range);
    hl_id_map_intern(&elf->plain_bodies, range.start, elf->base.bodies->len - 1);
}

static HlBody *known_body(const HlElfModule *elf, guint64 start)
{
    guint32 index = hl_id_map_get(&elf->plain_bodies, start);
    return index == HL_NO_ID ? NULL : elf->base.bodies->pdata[index];
}

static HlBody *body_of_symbol(HlElfModule *elf, const HlSymbol *symbol)
{
    HlBody *body = known_body(elf, symbol->range.start);
    if (body)
        return body;
    g_autoptr(GPtrArray) group = namesakes(elf, symbol);
    for (guint i = 0; i < group->len; i++)
        if (is_cold_part(symbol, group->pdata[i]))
            symbol = group->pdata[i];
    HlFunction place = {0};
    if (elf->dwarf && !symbol->is_plt)
        hl_dwarf_place_symbol(elf->dwarf, symbol, &place);
    HlFunction *function = hl_elf_function_of_symbol(elf, symbol, &place);
    body = new_plain_body(elf, function);
    add_part(elf, body, symbol->range);
    for (guint i = 0; i < group->len; i++) {
        const HlSymbol *other = group->pdata[i];
        if (is_cold_part(other, symbol)) {
            add_part(elf, body, other->range);
        } else if (symbol->unit && other->unit != symbol->unit && !function->signature && !function->file &&
                   strcmp(other->name, symbol->name) == 0) {
            g_autofree char *unit = g_strdup_printf(" in %s", symbol->unit);
            function->signature = hl_intern(elf->base.strings, unit);
        }
    }
    add_what_symbols_tell(elf, body);
    return body;
}

static HlBody *body_of_extent(HlElfModule *elf, HlRange extent)
{
    HlBody *body = known_body(elf, extent.start);
    if (body)
        return body;
    g_autofree char *name = g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", elf->base.name, extent.start);
    HlFunction *function = hl_module_new_function(&elf->base);
    function->name = function->instance = hl_intern(elf->base.strings, name);
    function->origin = (guint8)hl_origin_of(function, &elf->facts);
    body = new_plain_body(elf, function);
    add_part(elf, body, extent);
    return body;
}

HlBody *hl_elf_body_at(HlModule *module, guint64 address)
{
    HlElfModule *elf = hl_elf_load(module);
    HlBody *body = elf->dwarf ? hl_dwarf_body_at(elf->dwarf, address) : NULL;
    if (body)
        return complete(elf, body);
    const HlSymbol *symbol = hl_symbols_at(elf->symbols, address);
    if (symbol && symbol->is_code)
        return body_of_symbol(elf, symbol);
    HlRange extent;
    return elf->call_frames && hl_call_frames_extent(elf->call_frames, address, &extent)
               ? body_of_extent(elf, extent)
               : NULL;
}

void hl_elf_bodies(HlModule *module, const HlWord *word, GPtrArray *bodies)
{
    if (word) {
        hl_elf_search(hl_elf_open_dwarf(module), word, bodies);
        return;
    }
    HlElfModule *elf = hl_elf_load(module);
    guint first = bodies->len;
    if (elf->dwarf)
        hl_dwarf_bodies(elf->dwarf, bodies);
    for (guint i = first; i < bodies->len; i++)
        complete(elf, bodies->pdata[i]);
    for (guint i = 0; i < elf->symbols->symbols->len; i++) {
        const HlSymbol *symbol = hl_at(elf->symbols->symbols, HlSymbol, i);
        guint64 start = symbol->range.start;
        if (!symbol->is_code || symbol->is_plt || (i > 0 && symbol[-1].range.start == start) ||
            (elf->dwarf && hl_dwarf_covers(elf->dwarf, start)))
            continue;
        HlBody *body = body_of_symbol(elf, symbol);
        if (hl_at(body->ranges, HlRange, 0)->start == start)
            g_ptr_array_add(bodies, body);
    }
}

void hl_elf_load_spans(HlModule *module, HlBody *body)
{
    HlElfModule *elf = hl_elf_load(module);
    if (elf->dwarf)
        hl_dwarf_add_spans(elf->dwarf, body, TRUE, body->spans);
    else
        hl_module_plain_spans(module, body);
}

GArray *hl_elf_scope_spans(HlModule *module, HlBody *body)
{
    HlElfModule *elf = hl_elf_load(module);
    if (!elf->dwarf)
        return g_array_ref(hl_body_spans(body));
    GArray *spans = hl_array_new(HlSpan);
    hl_dwarf_add_spans(elf->dwarf, body, FALSE, spans);
    return spans;
}
