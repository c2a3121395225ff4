/* Loads as a Module. Bodies are made by the thread that asks for them. */
#include "disasm/disasm.h"
#include "module/jit/private.h"
#include "module/name_parts.h"
#include "module/origin.h"

typedef struct {
    HlModule base;
    HlJitCode *code;
    GTree *loads;
    HlDisassembler *disassembler;
} Jitted;

static HlJitLoad *load_at(HlModule *module, guint64 address)
{
    Jitted *jitted = (Jitted *)module;
    g_mutex_lock(&jitted->code->lock);
    HlJitLoad *load = hl_jit_tree_find(jitted->loads, (HlRange){address, address + 1});
    g_mutex_unlock(&jitted->code->lock);
    return load;
}

gboolean hl_jit_module_add(HlModule *module, HlJitLoad *load)
{
    Jitted *jitted = (Jitted *)module;
    g_mutex_lock(&jitted->code->lock);
    gboolean fits = !hl_jit_tree_find(jitted->loads, load->range);
    if (fits)
        g_tree_insert(jitted->loads, load, load);
    g_mutex_unlock(&jitted->code->lock);
    return fits;
}

static HlCursor read_bytes(HlModule *module, HlRange range)
{
    const HlJitLoad *load = load_at(module, range.start);
    if (!load || !load->code)
        return hl_module_no_bytes(module, range);
    HlCursor rest = hl_cursor_at(hl_cursor(g_bytes_get_data(load->code, NULL), g_bytes_get_size(load->code)),
                                 range.start - load->range.start);
    return hl_cursor_slice(&rest, range.end - range.start);
}

/* Mono counts a method's constants to its size. Its code has ended when, from the epilogue on, an
 * instruction leaves and no branch leads further. */
static guint64 end_of_instructions(Jitted *jitted, const HlJitLoad *load)
{
    HlModule *module = &jitted->base;
    if (!load->code || hl_jit_dialect(load->name) != HL_JIT_MONO || !hl_arch_is_x86(module->arch))
        return load->range.end;
    if (!jitted->disassembler)
        jitted->disassembler = hl_disassembler_new_of(module->context, "zydis", HL_SYNTAX_INTEL, NULL);
    HlCode code = {module->arch, load->range.start, read_bytes(module, load->range)};
    g_autoptr(HlDisassembly) disassembly = hl_disassemble(jitted->disassembler, &code, 1, NULL);
    guint64 furthest = 0;
    gboolean has_returned = FALSE;
    for (guint i = 0; disassembly && i < disassembly->instructions->len; i++) {
        const HlDecoded *one = hl_at(disassembly->instructions, HlDecoded, i);
        const HlMeaning *meaning = &one->meaning;
        if (meaning->ref == HL_REF_CODE && hl_range_has(load->range, meaning->target))
            furthest = MAX(furthest, meaning->target);
        has_returned |= meaning->flow == HL_FLOW_RETURN;
        if (has_returned && meaning->flow > HL_FLOW_BRANCH && furthest <= one->address)
            return one->address + one->size;
    }
    return load->range.end;
}

/* Where the runtime does not say: the lowest line in the first file. */
static void place_by_lines(HlFunction *function, GArray *lines)
{
    for (guint i = 0; lines && i < lines->len; i++) {
        const HlJitLine *line = hl_at(lines, HlJitLine, i);
        gboolean is_earlier =
            !function->line || (line->file == function->file && line->line < function->line);
        if (line->file && line->line && is_earlier) {
            function->file = line->file;
            function->line = line->line;
        }
    }
}

/* C# that has symbols is the user's. Without any such, all that is not the framework's passes for that. */
static HlFunction *function_of(HlModule *module, const HlJitLoad *load, const HlClrMethod *method)
{
    HlFunction *function = hl_module_new_function(module);
    if (method)
        *function = (HlFunction){.file = method->file, .line = method->line};
    else
        place_by_lines(function, load->lines);
    hl_jit_name(function, load, ((Jitted *)module)->code, module->strings);
    gboolean has_symbols = function->file || (method && method->has_symbols);
    if (function->origin == HL_ORIGIN_PROGRAM && has_symbols)
        function->origin = HL_ORIGIN_OWN;
    g_auto(GStrv) include = hl_settings_get_list(module->context->settings, "own.include");
    g_auto(GStrv) exclude = hl_settings_get_list(module->context->settings, "own.exclude");
    HlOriginFacts facts = {"", .include = include, .exclude = exclude};
    if (function->file && function->origin == HL_ORIGIN_OWN)
        function->origin = hl_origin_of(function, &facts);
    return function;
}

/* They become scopes without any address, so no sample counts for them. */
static void add_inlined(HlBody *body, GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        HlFunction *function = hl_module_new_function(body->module);
        hl_jit_name_managed(function, names->pdata[i], NULL, body->module->strings);
        hl_push(body->scopes, HlScope, function);
    }
}

static HlBody *body_of(HlModule *module, HlJitLoad *load)
{
    if (load->body)
        return load->body;
    const HlClrMethod *method = hl_jit_await_method(((Jitted *)module)->code, load);
    if (method && !load->lines)
        load->lines = g_array_ref(method->lines);
    HlBody *body = load->body = hl_module_new_body(module);
    body->source = load;
    hl_push(body->ranges, HlRange, load->range.start, end_of_instructions((Jitted *)module, load));
    hl_push(body->scopes, HlScope, .function = function_of(module, load, method), .parent = HL_NO_ID);
    if (method)
        add_inlined(body, method->inlined);
    return body;
}

static HlBody *body_at(HlModule *module, guint64 address)
{
    HlJitLoad *load = load_at(module, address);
    HlBody *body = load ? body_of(module, load) : NULL;
    return body && hl_array_find_range(body->ranges, address) ? body : NULL;
}

/* Only those that have been asked for by address. */
static void list_bodies(HlModule *module, const HlWord *word, GPtrArray *bodies)
{
    g_ptr_array_extend(bodies, module->bodies, NULL, NULL);
}

static void load_spans(HlModule *module, HlBody *body)
{
    GArray *lines = ((const HlJitLoad *)body->source)->lines;
    HlRange whole = *hl_at(body->ranges, HlRange, 0);
    HlSpan span = {whole};
    for (guint i = 0; lines && i < lines->len && hl_at(lines, HlJitLine, i)->address < whole.end; i++) {
        const HlJitLine *line = hl_at(lines, HlJitLine, i);
        span.range.end = MAX(line->address, span.range.start);
        if (span.range.start < span.range.end)
            g_array_append_val(body->spans, span);
        span = (HlSpan){{span.range.end, whole.end}, line->file, line->line};
    }
    g_array_append_val(body->spans, span);
}

static gboolean describe(HlModule *module, guint64 address, HlPlace *place)
{
    HlJitLoad *load = load_at(module, address);
    if (!load || !load->code || body_at(module, address))
        return hl_jit_describe(((Jitted *)module)->code, module, address, place);
    HlRange constant = {address, MIN(load->range.end, address + HL_PLACE_BYTES)};
    *place = (HlPlace){HL_PLACE_CONSTANT, .bytes = read_bytes(module, constant)};
    return TRUE;
}

static HlSource *read_source(HlModule *module, const char *path)
{
    return g_path_is_absolute(path) ? hl_module_read_file(module, path) : NULL;
}

static const char *code_advice(HlModule *module)
{
    return "a perf map has no code, and the process's memory could not be read";
}

static gboolean unwind_row(HlModule *module, guint64 address, HlUnwindRow *row)
{
    const HlJitLoad *load = load_at(module, address);
    return load && load->code && module->arch == &hl_arch_x86_64 && hl_jit_unwind_row(load, address, row);
}

static void clear(HlModule *module)
{
    Jitted *jitted = (Jitted *)module;
    g_clear_pointer(&jitted->disassembler, hl_disassembler_free);
    g_tree_unref(jitted->loads);
    hl_jit_code_unref(jitted->code);
}

HlModule *hl_jit_module_new(HlJitCode *code, const char *runtime, const HlArch *arch,
                            const HlContext *context)
{
    static const HlModuleOps ops = {.body_at = body_at,
                                    .bodies = list_bodies,
                                    .bytes = read_bytes,
                                    .describe = describe,
                                    .clear = clear,
                                    .load_spans = load_spans,
                                    .read_source = read_source,
                                    .code_advice = code_advice,
                                    .unwind_row = unwind_row};
    g_autofree char *path = g_strdup_printf(HL_JIT_PATH_PREFIX "%s]", runtime);
    Jitted *jitted = hl_module_alloc(sizeof *jitted, &ops, path, context);
    jitted->base.arch = arch;
    jitted->code = g_atomic_rc_box_acquire(code);
    jitted->loads = hl_jit_tree_new();
    return &jitted->base;
}
