/* Makes source functions of the methods in .NET's and Mono's logs. */
#include "base/units.h"
#include "module/clr/names.h"
#include "module/jit/private.h"

/* .NET writes its events every 100 ms, so they come later than a method's first samples. */
#define PATIENCE (2 * HL_NS_PER_SECOND)
#define POLL_MICROSECONDS 10000

static gboolean is_framework(const char *name, const char *text)
{
    static const char *const prefixes[] = {"System.",      "Microsoft.", "Mono.",   "Interop",
                                           "dynamicClass", "string.",    "object.", "Hotloupe."};
    for (guint i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return TRUE;
    return strstr(text, "(wrapper ") || strstr(text, "[System.Private.CoreLib] ");
}

/* Gives a state machine the parameters of the method that the user wrote, so that the two are one function.
 * Its name does not tell overloads apart. But a stub is compiled just before it first starts its machine. */
static void adopt_parameters_of_stub(HlJitCode *code, HlManagedName *method)
{
    g_free(method->signature);
    g_free(method->parameters);
    method->signature = g_strdup(method->machine);
    method->parameters = g_strdup("");
    g_mutex_lock(&code->lock);
    for (guint i = 0; i < code->loads->len; i++) {
        const char *text = ((const HlJitLoad *)code->loads->pdata[i])->name;
        if (!strstr(text, method->compiled))
            continue;
        g_auto(HlManagedName) other = hl_managed_name_parse(text);
        if (strcmp(other.name, method->name) != 0 || strcmp(other.compiled, method->compiled) != 0)
            continue;
        if (g_strcmp0(other.machine, method->machine) == 0)
            break;
        if (other.machine)
            continue;
        g_free(method->signature);
        g_free(method->parameters);
        method->signature = g_steal_pointer(&other.signature);
        method->parameters = g_steal_pointer(&other.parameters);
    }
    g_mutex_unlock(&code->lock);
}

void hl_jit_name_managed(HlFunction *function, const char *text, HlJitCode *code, GStringChunk *strings)
{
    g_auto(HlManagedName) method = hl_managed_name_parse(text);
    if (method.machine && code)
        adopt_parameters_of_stub(code, &method);
    g_autofree char *lambda = method.is_lambda ? hl_closure_name(method.name, function->line) : NULL;
    g_autoptr(GString) instance = g_string_new(lambda ? lambda : method.instance);
    g_string_append(instance, method.parameters);
    if (method.machine)
        g_string_append_printf(instance, " {state machine: %s}", method.part);
    function->name = hl_intern(strings, lambda ? lambda : method.name);
    function->instance = hl_intern(strings, instance->str);
    function->signature = hl_intern(strings, method.signature);
    function->closure_depth = (guint8)method.is_lambda;
    function->language = HL_LANGUAGE_CSHARP;
    function->origin = is_framework(method.name, text) ? HL_ORIGIN_TOOLCHAIN : HL_ORIGIN_PROGRAM;
}

static gboolean is_alive(const HlJitCode *code, const HlJitLoad *load)
{
    guint8 byte;
    return hl_jit_read_memory(code, load->range.start, &byte, sizeof byte);
}

const HlClrMethod *hl_jit_await_method(HlJitCode *code, const HlJitLoad *load)
{
    gboolean is_jitted =
        hl_jit_dialect(load->name) == HL_JIT_CLR && !g_str_has_suffix(load->name, "[PreJIT]");
    if (!code->methods || !is_jitted)
        return NULL;
    for (;; g_usleep(POLL_MICROSECONDS)) {
        /* This is asked first, so that the read has all that an ended process wrote. */
        gboolean may_write = is_alive(code, load) && hl_now() < load->time + PATIENCE;
        gboolean is_growing = hl_clr_methods_read(code->methods);
        const HlClrMethod *method = hl_clr_methods_find(code->methods, load->range.start, load->name);
        if (method || !may_write || !is_growing)
            return method;
    }
}
