/* Has a runtime compile one method, and makes bodies of what it reports. */
#include "target/dotnet/private.h"

typedef struct {
    HlHarnessRun *run;
    HlFunction function;
} State;

static void free_state(gpointer data)
{
    State *state = data;
    hl_harness_run_free(state->run);
    g_free(state);
}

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
    /* Only on Mono does the harness have them. */
    GArray *lines = hl_member_at(code, "lines", 0) ? hl_array_new(HlJitLine) : NULL;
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

/* HlBody: one for each compilation, the last being the one that stays. */
static GPtrArray *make_bodies(State *state)
{
    const HlHarnessRun *run = state->run;
    GPtrArray *bodies = g_ptr_array_new();
    json_object *item;
    for (gsize i = 0; (item = hl_member_at(run->report, "entries", i)); i++)
        hl_jit_name_entry(run->jit, (guint64)hl_member_number(item, "start"), hl_member_text(item, "name"));
    for (gsize i = 0; (item = hl_member_at(run->report, "code", i)); i++) {
        HlBody *body = make_body(state, item);
        if (body)
            g_ptr_array_add(bodies, body);
    }
    return bodies;
}

/* Whether a later body is of the same tier: .NET may instrument a method twice. */
static gboolean is_superseded(GPtrArray *bodies, guint index)
{
    const char *instance = hl_body_scope(bodies->pdata[index], 0)->function->instance;
    for (guint i = index + 1; i < bodies->len; i++)
        if (strcmp(hl_body_scope(bodies->pdata[i], 0)->function->instance, instance) == 0)
            return TRUE;
    return FALSE;
}

static char *title_of(const HlRuntime *runtime, const char *tier)
{
    if (runtime->is_mono || !tier)
        return g_strdup_printf("%s: %s", runtime->name, runtime->title);
    return g_strdup_printf("%s %s: %s", runtime->name, tier, runtime->title);
}

/* Adds the bodies of the tier that was asked for. */
static gboolean choose_tiers(HlGeneratedCode *code, GPtrArray *bodies, const HlRuntime *runtime,
                             HlTier wanted, const char *remark, GError **error)
{
    g_auto(GStrv) names = g_strsplit(HL_TIER_NAMES, "|", -1);
    gboolean wants_last = wanted == HL_TIER_FINAL || wanted == HL_TIER_FULL_OPTS || runtime->is_mono;
    g_autoptr(GString) present = g_string_new(NULL);
    for (guint i = wants_last ? bodies->len - 1 : 0; i < bodies->len; i++) {
        if (is_superseded(bodies, i))
            continue;
        g_autofree char *tier = hl_jit_tier_of(hl_body_scope(bodies->pdata[i], 0)->function);
        g_string_append_printf(present, "%s%s", present->len ? ", " : "", tier ? tier : "unknown");
        if (wants_last || wanted == HL_TIER_ALL || (tier && g_str_has_prefix(tier, names[wanted])))
            hl_push(code->bodies, HlGeneratedBody, bodies->pdata[i], title_of(runtime, tier), remark);
    }
    const State *state = code->state;
    return code->bodies->len > 0 ||
           hl_fail(error, HL_ERROR_FAILED, "%s never had %s code; its tiers were: %s", state->function.name,
                   names[wanted], present->str);
}

static const char *remark_on(const HlHarnessRun *run, const char *variant, gboolean has_run)
{
    if (hl_names_framework(variant))
        return has_run ? "in place of .NET Framework"
                       : "in place of .NET Framework\ncompiled without running it";
    if (!has_run)
        return "compiled without running it";
    gboolean is_made_up = json_object_get_boolean(json_object_object_get(run->report, "made_up"));
    return is_made_up && !run->is_mono ? "run with made-up arguments" : NULL;
}

HlGeneratedCode *hl_dotnet_generate(HlTarget *target, const HlFunction *method, HlRecipe recipe,
                                    GError **error)
{
    const HlDotnet *dotnet = target->state;
    const HlRuntime *runtime = hl_runtime_named(dotnet->runtimes, recipe.variant, error);
    if (!runtime)
        return NULL;
    /* A lambda or a local function has the compiler's name for it as its linkage name. */
    const char *instance = method->linkage ? method->linkage : method->instance;
    char *const words[] = {(char *)instance, (char *)(recipe.types ? recipe.types : ""), NULL};
    g_autofree char *obstacle = NULL;
    gboolean runs = recipe.tier != HL_TIER_FULL_OPTS;
    HlHarnessRun *run = runs ? try_to_run(target, runtime, words, &obstacle, error) : NULL;
    if (!runs || obstacle)
        run = hl_harness_run(target, runtime, "compile", words, error);
    if (!run)
        return NULL;
    if (obstacle)
        hl_warn(target->context->sink, "not-run", "%s: %s is compiled without running it, because %s",
                runtime->name, method->name, obstacle);

    State *state = g_new(State, 1);
    *state = (State){run, *method};
    if (!method->linkage)
        state->function.instance = hl_member_text(run->report, "instance");
    g_autoptr(HlGeneratedCode) code = g_new(HlGeneratedCode, 1);
    *code = (HlGeneratedCode){hl_array_new(HlGeneratedBody), state, free_state};
    g_autoptr(GPtrArray) bodies = make_bodies(state);
    if (bodies->len == 0) {
        hl_fail(error, HL_ERROR_FAILED, "%s reported no code for %s", runtime->title, method->name);
        return NULL;
    }
    const char *remark = remark_on(run, recipe.variant, runs && !obstacle);
    return choose_tiers(code, bodies, runtime, recipe.tier, remark, error) ? g_steal_pointer(&code) : NULL;
}
