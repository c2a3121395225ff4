/* The thread that compiles a method tells first of each method that it inlines, then of the finished code,
 * and last of the map to IL. Code that is made at run time, such as a stub, has no token and gets no map. */
#include "module/clr/methods.h"

#include "module/clr/assembly.h"

enum { METHOD_LOAD = 143, MODULE_LOAD = 152, INLINING_SUCCEEDED = 185, IL_TO_NATIVE_MAP = 190 };

#define METHOD_IS_DYNAMIC 1

/* An offset in IL of this or more marks code of no statement. */
#define IL_EPILOGUE ((guint32)-3)

typedef struct {
    guint64 native;
    guint32 il;
} Boundary;

typedef struct {
    HlClrMethod public; /* `lines` is NULL until it is first asked for */
    guint64 start;
    guint64 id;
    guint64 module;
    guint32 token;
    const char *name; /* "::Name(", as it stands in the jitdump's name */
    GArray *map;      /* Boundary; NULL while one is still to come */
} Method;

typedef struct {
    char *path;
    gboolean was_opened;
    HlAssembly *assembly; /* or NULL */
} Module;

/* What a thread is compiling. */
typedef struct {
    char *method; /* its type and name */
    GPtrArray *inlined;
    guint64 last_start; /* of the code that it finished last */
} Compiler;

struct HlClrMethods {
    HlNettrace *trace;
    GHashTable *methods;   /* by start */
    GHashTable *modules;   /* by id */
    GHashTable *compilers; /* by thread */
    GStringChunk *strings;
};

static void free_method(gpointer data)
{
    Method *method = data;
    g_clear_pointer(&method->public.lines, g_array_unref);
    g_clear_pointer(&method->map, g_array_unref);
    g_ptr_array_unref(method->public.inlined);
    g_free(method);
}

static void free_module(gpointer data)
{
    Module *module = data;
    g_clear_pointer(&module->assembly, hl_assembly_free);
    g_free(module->path);
    g_free(module);
}

static void free_compiler(gpointer data)
{
    Compiler *compiler = data;
    g_ptr_array_unref(compiler->inlined);
    g_free(compiler->method);
    g_free(compiler);
}

static Compiler *compiler_of(HlClrMethods *methods, guint32 thread)
{
    Compiler *compiler = g_hash_table_lookup(methods->compilers, GUINT_TO_POINTER(thread));
    if (!compiler) {
        compiler = g_memdup2(&(Compiler){.inlined = g_ptr_array_new()}, sizeof *compiler);
        g_hash_table_insert(methods->compilers, GUINT_TO_POINTER(thread), compiler);
    }
    return compiler;
}

/* Takes a type, a name and a signature, and joins them as a jitdump does, but for the assembly. */
static char *take_method_name(HlCursor *payload)
{
    g_autofree char *type = hl_clr_take_text(payload);
    g_autofree char *name = hl_clr_take_text(payload);
    g_autofree char *signature = hl_clr_take_text(payload);
    const char *parameters = strstr(signature, "  (");
    return g_strdup_printf("[] %s::%s%s", type, name, parameters ? parameters + 2 : "()");
}

/* What was noted for another method is dropped, as that one's compilation has failed or was interrupted. */
static void begin_method(Compiler *compiler, const char *method)
{
    if (g_strcmp0(compiler->method, method) == 0)
        return;
    g_free(compiler->method);
    compiler->method = g_strdup(method);
    g_ptr_array_set_size(compiler->inlined, 0);
}

static void note_inlining(HlClrMethods *methods, Compiler *compiler, HlCursor payload)
{
    g_autofree char *host = take_method_name(&payload);
    g_free(take_method_name(&payload)); /* the caller, which may be inlined itself */
    g_autofree char *callee = take_method_name(&payload);
    if (payload.failed)
        return;
    begin_method(compiler, host);
    char *name = g_string_chunk_insert_const(methods->strings, callee);
    if (!g_ptr_array_find(compiler->inlined, name, NULL))
        g_ptr_array_add(compiler->inlined, name);
}

static void note_load(HlClrMethods *methods, Compiler *compiler, HlCursor payload)
{
    Method method = {.id = hl_cursor_u64(&payload)};
    method.module = hl_cursor_u64(&payload);
    method.start = hl_cursor_u64(&payload);
    hl_cursor_u32(&payload); /* its size */
    method.token = hl_cursor_u32(&payload);
    guint32 flags = hl_cursor_u32(&payload);
    g_autofree char *name = take_method_name(&payload);
    if (payload.failed)
        return;
    begin_method(compiler, name);
    method.public.inlined = compiler->inlined;
    compiler->inlined = g_ptr_array_new();
    compiler->last_start = method.start;
    const char *own_part = strstr(name, "::");
    g_autofree char *mark = g_strndup(own_part, strcspn(own_part, "(") + 1);
    method.name = g_string_chunk_insert_const(methods->strings, mark);
    method.map = flags & METHOD_IS_DYNAMIC ? hl_array_new(Boundary) : NULL;
    g_hash_table_insert(methods->methods, GSIZE_TO_POINTER(method.start), g_memdup2(&method, sizeof method));
}

/* A long map comes in several events. */
static void note_map(HlClrMethods *methods, const Compiler *compiler, HlCursor payload)
{
    Method *method = g_hash_table_lookup(methods->methods, GSIZE_TO_POINTER(compiler->last_start));
    guint64 id = hl_cursor_u64(&payload);
    hl_cursor_skip(&payload, 9); /* which compilation it is, and which part of the code */
    guint count = hl_cursor_u16(&payload);
    HlCursor il = hl_cursor_slice(&payload, 4 * count);
    HlCursor native = hl_cursor_slice(&payload, 4 * count);
    if (payload.failed || !method || method->id != id)
        return;
    if (!method->map)
        method->map = hl_array_new(Boundary);
    for (; count > 0; count--)
        hl_push(method->map, Boundary, hl_cursor_u32(&native), hl_cursor_u32(&il));
}

char *hl_clr_loaded_module(const HlClrEvent *event, guint64 *id)
{
    if (event->id != MODULE_LOAD)
        return NULL;
    HlCursor payload = event->payload;
    *id = hl_cursor_u64(&payload);
    hl_cursor_skip(&payload, 16); /* its assembly's id, and flags */
    return hl_clr_take_text(&payload);
}

static void take_event(gpointer data, const HlClrEvent *event)
{
    HlClrMethods *methods = data;
    guint64 module;
    char *path = hl_clr_loaded_module(event, &module);
    if (path)
        g_hash_table_insert(methods->modules, GSIZE_TO_POINTER(module),
                            g_memdup2(&(Module){path}, sizeof(Module)));
    else if (event->id == INLINING_SUCCEEDED)
        note_inlining(methods, compiler_of(methods, event->thread), event->payload);
    else if (event->id == METHOD_LOAD)
        note_load(methods, compiler_of(methods, event->thread), event->payload);
    else if (event->id == IL_TO_NATIVE_MAP)
        note_map(methods, compiler_of(methods, event->thread), event->payload);
}

HlClrMethods *hl_clr_methods_new(const char *path)
{
    HlClrMethods *methods = g_new(HlClrMethods, 1);
    *methods = (HlClrMethods){
        hl_nettrace_new(path, take_event, methods), g_hash_table_new_full(NULL, NULL, NULL, free_method),
        g_hash_table_new_full(NULL, NULL, NULL, free_module),
        g_hash_table_new_full(NULL, NULL, NULL, free_compiler), g_string_chunk_new(16384)};
    return methods;
}

void hl_clr_methods_free(HlClrMethods *methods)
{
    hl_nettrace_free(methods->trace);
    g_hash_table_unref(methods->methods);
    g_hash_table_unref(methods->modules);
    g_hash_table_unref(methods->compilers);
    g_string_chunk_free(methods->strings);
    g_free(methods);
}

gboolean hl_clr_methods_read(HlClrMethods *methods)
{
    return hl_nettrace_read(methods->trace) == HL_NETTRACE_GROWING;
}

static HlAssembly *assembly_of(HlClrMethods *methods, const Method *method)
{
    Module *module = g_hash_table_lookup(methods->modules, GSIZE_TO_POINTER(method->module));
    if (module && !module->was_opened) {
        module->was_opened = TRUE;
        module->assembly = g_path_is_absolute(module->path) ? hl_assembly_open(module->path) : NULL;
    }
    return module ? module->assembly : NULL;
}

/* An epilogue stays with the statement before it. A prologue has no line. */
static void map_lines(Method *method, GArray *points)
{
    hl_array_sort(method->map, NULL);
    for (guint i = 0; points->len > 0 && i < method->map->len; i++) {
        const Boundary *boundary = hl_at(method->map, Boundary, i);
        const HlSequencePoint *point =
            boundary->il < IL_EPILOGUE ? hl_array_floor(points, boundary->il) : NULL;
        if (boundary->il != IL_EPILOGUE)
            hl_push(method->public.lines, HlJitLine, method->start + boundary->native,
                    point ? point->file : NULL, point ? point->line : 0);
    }
}

static void find_source(HlClrMethods *methods, Method *method)
{
    HlClrMethod *result = &method->public;
    result->lines = hl_array_new(HlJitLine);
    HlAssembly *assembly = assembly_of(methods, method);
    result->has_symbols = assembly && hl_assembly_has_symbols(assembly);
    if (!result->has_symbols)
        return;
    g_autoptr(GArray) points = hl_assembly_sequence_points(assembly, method->token, methods->strings);
    map_lines(method, points);
    for (guint i = 0; i < points->len; i++) {
        const HlSequencePoint *point = hl_at(points, HlSequencePoint, i);
        if (!result->file || (point->file == result->file && point->line < result->line)) {
            result->file = point->file;
            result->line = point->line;
        }
    }
}

const HlClrMethod *hl_clr_methods_find(HlClrMethods *methods, guint64 start, const char *name)
{
    Method *method = g_hash_table_lookup(methods->methods, GSIZE_TO_POINTER(start));
    if (!method || !method->map || !strstr(name, method->name))
        return NULL;
    if (!method->public.lines)
        find_source(methods, method);
    return &method->public;
}
