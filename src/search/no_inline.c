/* Finds the linkage names of the chosen functions, and has the compiler keep those out of line.
 *
 * That takes two builds. The usual build cannot give the names, because a small function may leave no trace
 * in it, not even in the debug info. So the first build inlines nothing, and the second is the usual one but
 * for the names that the first has shown. */
#include "search/no_inline.h"

#include "module/elf/elf.h"
#include "module/find.h"

/* A warning names this many functions, and counts the rest. */
#define MAX_NAMED 5

typedef struct {
    HlProgram *program;
    HlModule *module;
    GPtrArray *chosen; /* HlMatch */
} Build;

static void clear_build(Build *build)
{
    g_clear_pointer(&build->chosen, g_ptr_array_unref);
    g_clear_pointer(&build->module, hl_module_unref);
    g_clear_pointer(&build->program, hl_program_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, clear_build)

static GPtrArray *choose(HlModule *module, char *const *patterns)
{
    if (!patterns || !*patterns)
        return hl_module_list(module, HL_ORIGIN_PROGRAM);
    GPtrArray *chosen = NULL;
    for (; *patterns; patterns++) {
        g_autoptr(HlPattern) pattern = hl_pattern_new(*patterns);
        GPtrArray *matches = hl_module_find(module, pattern);
        if (chosen)
            g_ptr_array_extend_and_steal(chosen, matches);
        else
            chosen = matches;
    }
    return chosen;
}

static gboolean make_build(Build *build, HlTarget *target, const HlUnit *unit, HlRecipe recipe,
                           char *const *patterns, GError **error)
{
    build->program = hl_target_build(target, unit, recipe, error);
    if (!build->program)
        return FALSE;
    build->module = hl_elf_module_open(build->program->path, target->context, error);
    if (!build->module)
        return FALSE;
    build->chosen = choose(build->module, patterns);
    return TRUE;
}

/* The debug info gives none for a function whose name is not mangled. */
static const char *linkage_name(const HlFunction *function)
{
    if (function->linkage)
        return function->linkage;
    const char *last_scope = g_strrstr(function->name, "::");
    return last_scope ? last_scope + strlen("::") : function->name;
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The names are sorted, so that the same functions always make the same recipe. The caller frees only the
 * array, which ends with NULL. */
static char **linkage_names(const GPtrArray *matches)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < matches->len; i++) {
        const HlMatch *match = matches->pdata[i];
        /* Each instance of a generic function has a name of its own. */
        for (guint j = 0; j < match->copies->len; j++) {
            const HlFunction *instance = hl_copy_function(*hl_at(match->copies, HlCopy, j));
            gboolean is_alias = !hl_function_equal(instance, match->function);
            g_hash_table_add(names, (gpointer)linkage_name(is_alias ? match->function : instance));
        }
    }
    guint count;
    char **sorted = (char **)g_hash_table_get_keys_as_array(names, &count);
    qsort(sorted, count, sizeof *sorted, compare_names);
    return sorted;
}

/* Physical copies come first. */
static gboolean has_inlined_copy(const HlMatch *match)
{
    return hl_last(match->copies, HlCopy)->scope != 0;
}

/* HlFunction: those of `symbols` of which `build` has an inlined copy, or nothing at all. */
static GPtrArray *still_inlined(const Build *symbols, const Build *build)
{
    g_autoptr(GHashTable) real = g_hash_table_new(hl_function_hash, hl_function_equal);
    for (guint i = 0; i < build->chosen->len; i++) {
        const HlMatch *match = build->chosen->pdata[i];
        if (!has_inlined_copy(match))
            g_hash_table_add(real, (gpointer)match->function);
    }
    GPtrArray *functions = g_ptr_array_new();
    for (guint i = 0; i < symbols->chosen->len; i++) {
        const HlMatch *match = symbols->chosen->pdata[i];
        /* Adding it keeps a function that two patterns match from being listed twice. */
        if (g_hash_table_add(real, (gpointer)match->function))
            g_ptr_array_add(functions, (gpointer)match->function);
    }
    return functions;
}

static void warn_still_inlined(HlSink *sink, const GPtrArray *functions)
{
    if (functions->len == 0)
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < MIN(functions->len, MAX_NAMED); i++) {
        const HlFunction *function = functions->pdata[i];
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", function->name);
    }
    if (functions->len > MAX_NAMED)
        g_string_append_printf(names, " and %u more", functions->len - MAX_NAMED);
    hl_warn(sink, "still-inlined",
            "the compiler still inlined or removed %s\n"
            "an attribute such as always_inline overrides --no-inline, and a call whose result is known or "
            "unused is removed",
            names->str);
}

/* GCC cannot keep a function that is declared `inline` unless it inlines nothing at all. The first build is
 * just that, and for C and C++ it is fit to be run. */
static gboolean prefers_first_build(const GPtrArray *inlined_in_first, const GPtrArray *inlined_in_second)
{
    if (inlined_in_first->len >= inlined_in_second->len)
        return FALSE;
    const HlFunction *function = inlined_in_second->pdata[0];
    return function->language == HL_LANGUAGE_C || function->language == HL_LANGUAGE_CXX;
}

static HlProgram *rebuild(HlTarget *target, const HlUnit *unit, char *const *patterns, GError **error)
{
    HlSink *sink = target->context->sink;
    g_auto(Build) first = {0};
    if (!make_build(&first, target, unit, (HlRecipe){.inlining = HL_INLINE_NOTHING}, patterns, error))
        return NULL;
    g_autofree char **names = linkage_names(first.chosen);
    HlRecipe recipe = {.inlining = HL_INLINE_THE_REST, .real_calls = names};
    g_auto(Build) second = {0};
    if (!make_build(&second, target, unit, recipe, patterns, error))
        return NULL;

    g_autoptr(GPtrArray) inlined_in_first = still_inlined(&first, &first);
    g_autoptr(GPtrArray) inlined_in_second = still_inlined(&first, &second);
    if (!prefers_first_build(inlined_in_first, inlined_in_second)) {
        warn_still_inlined(sink, inlined_in_second);
        return g_steal_pointer(&second.program);
    }
    const HlFunction *cause = inlined_in_second->pdata[0];
    hl_say(sink, HL_SAY_STATUS, "built with -fno-inline, as no other flag keeps %s a real call", cause->name);
    warn_still_inlined(sink, inlined_in_first);
    return g_steal_pointer(&first.program);
}

static gboolean check_patterns(char *const *patterns, GError **error)
{
    for (; patterns && *patterns; patterns++) {
        g_autoptr(HlPattern) pattern = hl_pattern_new(*patterns);
        if (pattern->kind == HL_PATTERN_ADDRESS)
            return hl_fail(error, HL_ERROR_USAGE,
                           "--no-inline makes a new build, in which %s is the address of other code\n"
                           "give the function's name, or FILE:LINE",
                           *patterns);
    }
    return TRUE;
}

static gboolean check_target(const HlTarget *target, GError **error)
{
    const char *name = target->request.name;
    if (hl_target_generates_code(target))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--no-inline does not apply to %s, whose code is compiled as it runs\n"
                       "it works for C, C++ and Rust",
                       name);
    if (!hl_target_controls_inlining(target))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--no-inline must rebuild the program, and %s is already compiled\n"
                       "name its project or its source file, or build it yourself with -fno-inline",
                       name);
    return TRUE;
}

HlProgram *hl_no_inline_resolve(const HlTargetRequest *request, char *const *patterns,
                                const HlContext *context, GError **error)
{
    if (!check_patterns(patterns, error))
        return NULL;
    g_autoptr(HlTarget) target = hl_target_open(request, context, error);
    if (!target || !check_target(target, error))
        return NULL;
    const HlUnit *unit = hl_target_only_unit(target, error);
    return unit ? rebuild(target, unit, patterns, error) : NULL;
}
