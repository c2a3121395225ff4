/* What all kinds of module share. */
#include "module/module.h"

#include "base/files.h"
#include "module/name_parts.h"

typedef struct {
    HlModule base;
    const char *advice;
} Opaque;

static void free_body(gpointer data)
{
    HlBody *body = data;
    g_array_unref(body->ranges);
    g_array_unref(body->scopes);
    g_clear_pointer(&body->spans, g_array_unref);
    g_ptr_array_unref(body->aliases);
    g_free(body);
}

HlFunction *hl_module_new_function(HlModule *module)
{
    HlFunction *function = g_new0(HlFunction, 1);
    g_ptr_array_add(module->functions, function);
    return function;
}

HlBody *hl_module_new_body(HlModule *module)
{
    HlBody *body = g_new(HlBody, 1);
    *body = (HlBody){.module = module,
                     .ranges = hl_array_new(HlRange),
                     .scopes = hl_array_new(HlScope),
                     .aliases = g_ptr_array_new()};
    g_ptr_array_add(module->bodies, body);
    return body;
}

gpointer hl_module_alloc(gsize size, const HlModuleOps *ops, const char *path, const HlContext *context)
{
    HlModule *module = g_atomic_rc_box_alloc0(size);
    module->ops = ops;
    module->context = context;
    module->path = g_strdup(path);
    module->name = hl_path_base(module->path);
    module->strings = g_string_chunk_new(16384);
    module->functions = g_ptr_array_new_with_free_func(g_free);
    module->bodies = g_ptr_array_new_with_free_func(free_body);
    module->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)hl_source_free);

    /* Function 0 stands for all code that nothing names. */
    g_autofree char *name = g_strdup_printf(path[0] == '[' ? "%s" : "[%s]", module->name);
    HlFunction *unnamed = hl_module_new_function(module);
    unnamed->name = unnamed->instance = hl_intern(module->strings, name);
    unnamed->origin = HL_ORIGIN_LIBRARY;
    return module;
}

HlModule *hl_module_ref(HlModule *module)
{
    return g_atomic_rc_box_acquire(module);
}

static void clear_module(gpointer data)
{
    HlModule *module = data;
    module->ops->clear(module);
    g_hash_table_unref(module->sources);
    g_ptr_array_unref(module->bodies);
    g_ptr_array_unref(module->functions);
    g_string_chunk_free(module->strings);
    g_free(module->build_id);
    g_free(module->path);
}

void hl_module_unref(HlModule *module)
{
    g_atomic_rc_box_release_full(module, clear_module);
}

HlBody *hl_module_frames(HlModule *module, guint64 address, GArray *frames)
{
    HlBody *body = module->ops->body_at(module, address);
    if (body) {
        hl_body_frames(body, address, frames);
    } else {
        g_array_set_size(frames, 0);
        hl_push(frames, HlFrame, .function = module->functions->pdata[0]);
    }
    return body;
}

HlSource *hl_module_source(HlModule *module, const char *path)
{
    gpointer source = NULL;
    if (path && module->ops->read_source &&
        !g_hash_table_lookup_extended(module->sources, path, NULL, &source)) {
        source = module->ops->read_source(module, path);
        if (hl_source_is_withheld(source, module->context))
            g_clear_pointer(&source, hl_source_free);
        g_hash_table_insert(module->sources, g_strdup(path), source);
    }
    return source;
}

const char *hl_module_debug_advice(HlModule *module)
{
    return module->ops->debug_advice ? module->ops->debug_advice(module) : NULL;
}

HlBody *hl_module_no_body(HlModule *module, guint64 address)
{
    return NULL;
}

static void no_bodies(HlModule *module, const HlWord *word, GPtrArray *bodies)
{
}

HlCursor hl_module_no_bytes(HlModule *module, HlRange range)
{
    return (HlCursor){.failed = true};
}

gboolean hl_module_no_place(HlModule *module, guint64 address, HlPlace *place)
{
    return FALSE;
}

void hl_module_plain_spans(HlModule *module, HlBody *body)
{
    for (guint i = 0; i < body->ranges->len; i++)
        hl_push(body->spans, HlSpan, .range = *hl_at(body->ranges, HlRange, i));
    g_array_sort(body->spans, hl_compare_keys);
}

static void clear_nothing(HlModule *module)
{
}

static const char *opaque_advice(HlModule *module)
{
    return ((Opaque *)module)->advice;
}

HlModule *hl_module_new_opaque(const char *path, const char *advice, const HlContext *context)
{
    static const HlModuleOps ops = {hl_module_no_body,  no_bodies,     hl_module_no_bytes,
                                    hl_module_no_place, clear_nothing, .debug_advice = opaque_advice};
    Opaque *opaque = hl_module_alloc(sizeof *opaque, &ops, path, context);
    opaque->advice = hl_intern(opaque->base.strings, advice);
    return &opaque->base;
}

HlSource *hl_module_read_file(const HlModule *module, const char *path)
{
    g_autofree char *inside = module->root ? g_build_filename(module->root, path, NULL) : NULL;
    HlSource *source = inside ? hl_source_read(inside) : NULL;
    return source ? source : hl_source_read(path);
}
