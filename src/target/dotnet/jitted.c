/* Has a runtime compile one method, and makes bodies of what it reports. */
#include "target/dotnet/private.h"

typedef struct {
    HlHarnessRun *run;
    HlFunction function;
} State;

/* NULL with `*obstacle` set where the method could not be run to its last tier. */
static HlHarnessRun *try_to_run(HlTarget *target, const HlRuntime *runtime, char *const *words,
                                char **obstacle, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(HlHarnessRun) run = hl_harness_run(target, runtime, "run", words, &cause);
    if (run && !*hl_member_text(run->report, "obstacle"))
        return g_steal_pointer(&run);
    if (run || g_error_matches(cause, HL_ERROR, HL_ERROR_CANNOT_RUN))
        *obstacle = g_strdup(run ? hl_member_text(run->report, "obstacle") : cause->message);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

static HlBody *make_body(State *state, json_object *code)
{
    guint64 start = (guint64)hl_member_number(code, "start");
    GArray *lines = hl_array_new(HlJitLine);
    json_object *line;
    for (gsize i = 0; (line = hl_member_at(code, "lines", i)); i++) {
        const char *file = hl_member_text(line, "file");
        hl_push(lines, HlJitLine, start + (guint64)hl_member_number(line, "offset"), *file ? file : NULL,
                (guint32)hl_member_number(line, "line"));
    }
    HlJit *jit = state->run->jit;
    if (!hl_jit_explain(jit, (HlRange){start, start + 1}, &state->function, lines))
        return NULL;
    HlModule *module = hl_jit_locate(jit, start);
    return module->ops->body_at(module, start);
}

HlJitted *hl_dotnet_jit(HlTarget *target, const HlRuntime *runtime, const HlMethod *method, const char *types,
                        gboolean runs, GError **error)
{
    char *const words[] = {(char *)method->function.instance, (char *)types, NULL};
    g_autofree char *obstacle = NULL;
    HlHarnessRun *run = runs ? try_to_run(target, runtime, words, &obstacle, error) : NULL;
    if (!runs || obstacle)
        run = hl_harness_run(target, runtime, "compile", words, error);
    if (!run)
        return NULL;
    if (obstacle)
        hl_warn(target->context->sink, "not-run", "%s: %s is compiled without running it, because %s",
                runtime->name, method->function.name, obstacle);
    State *state = g_new(State, 1);
    *state = (State){run, method->function};
    state->function.instance = hl_member_text(run->report, "instance");
    gboolean is_made_up = json_object_get_boolean(json_object_object_get(run->report, "made_up"));
    g_autoptr(HlJitted) jitted = g_new(HlJitted, 1);
    *jitted = (HlJitted){g_ptr_array_new(),
                         g_strdup(!runs || obstacle                 ? "compiled without running it"
                                  : is_made_up && !runtime->is_mono ? "run with made-up arguments"
                                                                    : NULL),
                         state};
    json_object *item;
    for (gsize i = 0; (item = hl_member_at(run->report, "entries", i)); i++)
        hl_jit_name_entry(run->jit, (guint64)hl_member_number(item, "start"), hl_member_text(item, "name"));
    for (gsize i = 0; (item = hl_member_at(run->report, "code", i)); i++) {
        HlBody *body = make_body(state, item);
        if (body)
            g_ptr_array_add(jitted->bodies, body);
    }
    if (jitted->bodies->len > 0)
        return g_steal_pointer(&jitted);
    hl_fail(error, HL_ERROR_FAILED, "%s reported no code for %s", runtime->title, method->function.name);
    return NULL;
}

void hl_jitted_free(HlJitted *jitted)
{
    hl_harness_run_free(((State *)jitted->state)->run);
    g_free(jitted->state);
    g_ptr_array_unref(jitted->bodies);
    g_free(jitted->remark);
    g_free(jitted);
}
