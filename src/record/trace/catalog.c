/* Keeps the modules and the chosen functions. */
#include "record/trace/catalog.h"

#include "probe/planner.h"

static void free_module(gpointer data)
{
    HlCatalogModule *module = data;
    hl_shared_plan_clear(&module->plan);
    g_clear_pointer(&module->matches, g_ptr_array_unref);
    g_hash_table_unref(module->chosen);
    hl_module_unref(module->module);
    g_free(module);
}

static void free_function(gpointer data)
{
    HlChosenFunction *function = data;
    g_clear_pointer(&function->durations, hl_durations_free);
    g_free(function);
}

HlCatalog *hl_catalog_new(const HlTraceOptions *options, const HlContext *context)
{
    HlCatalog *catalog = g_new(HlCatalog, 1);
    *catalog = (HlCatalog){context,
                           hl_choice_new(options),
                           .modules = g_ptr_array_new_with_free_func(free_module),
                           .by_file = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           .sites = g_ptr_array_new_with_free_func(g_free),
                           .functions = g_ptr_array_new_with_free_func(free_function),
                           .chosen = g_hash_table_new(hl_function_hash, hl_function_equal),
                           .tail_caller_names = g_hash_table_new(g_str_hash, g_str_equal),
                           .strings = g_string_chunk_new(4096)};
    g_ptr_array_add(catalog->sites, NULL);
    return catalog;
}

void hl_catalog_free(HlCatalog *catalog)
{
    hl_choice_free(catalog->choice);
    g_hash_table_unref(catalog->by_file);
    g_hash_table_unref(catalog->chosen);
    g_hash_table_unref(catalog->tail_caller_names);
    g_ptr_array_unref(catalog->sites);
    g_ptr_array_unref(catalog->functions);
    g_ptr_array_unref(catalog->modules);
    g_string_chunk_free(catalog->strings);
    g_free(catalog);
}

HlCatalogModule *hl_catalog_open(HlCatalog *catalog, int fd, GError **error)
{
    g_autofree char *key = hl_sent_module_key(fd, error);
    if (!key)
        return NULL;
    HlCatalogModule *known = g_hash_table_lookup(catalog->by_file, key);
    if (known)
        return known;
    HlModule *opened = hl_sent_module_open(fd, catalog->context, error);
    if (!opened)
        return NULL;
    HlCatalogModule *module = g_new(HlCatalogModule, 1);
    *module = (HlCatalogModule){opened, catalog->modules->len + 1, HL_NO_ID,
                                .chosen = g_hash_table_new(hl_function_hash, hl_function_equal),
                                .plan = HL_NO_PLAN};
    g_ptr_array_add(catalog->modules, module);
    g_hash_table_insert(catalog->by_file, g_steal_pointer(&key), module);
    return module;
}

static GHashTable *table_of(const HlCatalog *catalog, const HlCatalogModule *module,
                            const HlFunction *function)
{
    return function->file ? catalog->chosen : module->chosen;
}

HlChosenFunction *hl_catalog_find(const HlCatalog *catalog, const HlCatalogModule *module,
                                  const HlFunction *function)
{
    return g_hash_table_lookup(table_of(catalog, module, function), function);
}

static void add_function(HlCatalog *catalog, HlCatalogModule *module, const HlFunction *function)
{
    if (hl_catalog_find(catalog, module, function))
        return;
    HlChosenFunction *chosen = g_new(HlChosenFunction, 1);
    *chosen = (HlChosenFunction){function, .location = HL_NO_ID};
    g_ptr_array_add(catalog->functions, chosen);
    g_hash_table_insert(table_of(catalog, module, function), (gpointer)function, chosen);
}

/* Other modules know a library's function by its name alone. */
static void note_tail_callers(HlCatalog *catalog, HlPlanner *planner, const HlMatch *match)
{
    for (guint i = 0; i < match->copies->len; i++) {
        HlCopy copy = *hl_at(match->copies, HlCopy, i);
        const HlFunction *function = hl_copy_function(copy);
        if (copy.scope == 0 &&
            hl_callee_at(hl_planner_callees(planner), hl_body_entry(copy.body)).has_tail_call)
            g_hash_table_add(catalog->tail_caller_names,
                             (gpointer)(function->linkage ? function->linkage : function->name));
    }
}

void hl_catalog_select(HlCatalog *catalog, HlCatalogModule *module, gboolean is_subject)
{
    if (module->matches)
        return;
    module->matches = hl_choice_select(catalog->choice, module->module, is_subject);
    gboolean is_library = module->matches->len > 0 && !module->module->is_executable;
    g_autoptr(HlPlanner) planner = is_library ? hl_planner_new(module->module, NULL) : NULL;
    for (guint i = 0; i < module->matches->len; i++) {
        const GPtrArray *list = module->matches->pdata[i];
        for (guint j = 0; j < list->len; j++) {
            const HlMatch *match = list->pdata[j];
            add_function(catalog, module, match->function);
            if (planner)
                note_tail_callers(catalog, planner, match);
        }
    }
}

void hl_catalog_refuse(HlCatalog *catalog, const HlCatalogModule *module, const char *reason)
{
    for (guint32 i = module->first_site; i < module->end_site; i++) {
        HlChosenFunction *chosen = hl_catalog_site(catalog, i)->chosen;
        if (!chosen)
            continue;
        chosen->refusal = reason;
        chosen->has_probes = FALSE;
    }
}

void hl_catalog_report(const HlCatalog *catalog, HlTrace *trace)
{
    for (guint i = 0; i < catalog->functions->len; i++) {
        const HlChosenFunction *chosen = catalog->functions->pdata[i];
        gboolean was_called = chosen->location != HL_NO_ID;
        gboolean has_probes = chosen->has_probes || was_called;
        trace->probed_functions += has_probes;
        if (chosen->refusal)
            hl_trace_add_untraced(trace, (HlUntraced){chosen->function->name, chosen->function->file,
                                                      chosen->refusal, has_probes});
        if (!was_called)
            continue;
        HlTracedFunction function = {chosen->location,
                                     chosen->flags | (chosen->refusal ? HL_CALLS_PARTIAL : 0),
                                     .histogram = hl_array_new(HlBucket)};
        if (chosen->durations)
            hl_durations_report(chosen->durations, &function, trace->calls);
        g_array_append_val(trace->functions, function);
    }
}
