/* Builds TARGET, and finds what each of its programs is to race: a kept build, or that of another commit. */
#include "base/files.h"
#include "base/spawn.h"
#include "bench/commit.h"
#include "bench/edits.h"
#include "bench/loads.h"
#include "bench/private.h"
#include "bench/shell_words.h"
#include "module/elf/elf.h"
#include "module/origin.h"

#define CURRENT "current"
#define PREVIOUS "previous"

void hl_bench_build_clear(gpointer data)
{
    HlBenchBuild *build = data;
    g_clear_pointer(&build->store, hl_baseline_store_free);
    hl_program_free(build->program);
    g_clear_pointer(&build->baseline, hl_baseline_free);
    for (HlSide side = 0; side < HL_SIDES; side++)
        g_hash_table_unref(build->loads[side]);
    g_free(build->words);
    g_free(build->variant);
}

/* The same target in another commit. */
typedef struct {
    char *name;
    char *manifest;
    char *target_dir;
    HlTarget *target;
    HlCommit *commit;
} Checkout;

static void clear_checkout(Checkout *checkout)
{
    g_clear_pointer(&checkout->target, hl_target_free);
    g_clear_pointer(&checkout->commit, hl_commit_free);
    g_free(checkout->name);
    g_free(checkout->manifest);
    g_free(checkout->target_dir);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checkout, clear_checkout)

static gboolean open_checkout(const HlBench *bench, const HlTarget *target, Checkout *checkout,
                              GError **error)
{
    const HlContext *context = bench->context;
    HlTargetRequest request = target->request;
    gboolean is_project = g_file_test(request.name, G_FILE_TEST_IS_DIR);
    g_autofree char *folder = is_project ? g_strdup(request.name) : g_path_get_dirname(request.name);
    const HlCommit *commit = checkout->commit =
        hl_commit_open(bench->request->against, bench->request->build ? "." : folder, context, error);
    if (!commit)
        return FALSE;
    if (!(checkout->name = hl_commit_path(commit, request.name)))
        return hl_fail(error, HL_ERROR_FAILED,
                       "%s is not in %s\nname a program, script or project of the repository", request.name,
                       commit->top);
    g_autofree char *here = hl_commit_path(commit, ".");
    if (bench->request->build &&
        !hl_run_build_command(bench->request->build, here, bench->context->sink, error))
        return FALSE;
    if (!g_file_test(checkout->name, G_FILE_TEST_EXISTS))
        return hl_fail(error, HL_ERROR_FAILED, "that commit has no %s%s", request.name,
                       bench->request->build ? ", even after --build"
                                             : "\n"
                                               "give the command that builds it, as in --build make");
    request.name = checkout->name;
    request.build.original = target->root;
    if (request.build.manifest_path)
        request.build.manifest_path = checkout->manifest =
            hl_commit_path(commit, request.build.manifest_path);
    /* In a folder that both share, one build would replace the other. */
    if ((is_project && !hl_target_generates_code(target)) || request.build.target_dir)
        request.build.target_dir = checkout->target_dir = g_build_filename(commit->checkout, "target", NULL);
    return (checkout->target = hl_target_open(&request, context, error)) != NULL;
}

/* NULL with no error if that commit lacks the unit. */
static HlBaseline *build_checkout(const Checkout *checkout, const HlUnit *unit, const HlBenchBuild *new,
                                  GError **error)
{
    GArray *units = checkout->target->units;
    for (guint i = 0; i < units->len; i++) {
        const HlUnit *other = hl_at(units, HlUnit, i);
        if (strcmp(other->label, unit->label) != 0 && strcmp(other->label, checkout->name) != 0)
            continue;
        HlProgram *old = hl_target_build(checkout->target, other, (HlRecipe){.variant = new->variant}, error);
        if (!old)
            return NULL;
        g_free(old->command);
        old->command = g_strdup(new->program->command);
        HlBaseline *baseline = g_new(HlBaseline, 1);
        *baseline = (HlBaseline){old, .new_root = g_strdup(checkout->commit->top),
                                 .old_root = realpath(checkout->commit->checkout, NULL)};
        return baseline;
    }
    return NULL;
}

/* An unwritable folder is no reason not to measure. */
static gboolean open_store(const HlBench *bench, const HlTarget *target, const HlUnit *unit,
                           HlBenchBuild *build, GError **error)
{
    const HlProgram *program = build->program;
    const char *source = program->assembly ? target->request.name : unit->source;
    gboolean is_tool = !source && (!g_file_test(target->request.name, G_FILE_TEST_EXISTS) ||
                                   hl_is_system_module(program->path));
    g_autofree char *place = g_canonicalize_filename(source ? source : program->path, NULL);
    g_autofree char *here = g_get_current_dir();
    char *key[] = {hl_path_is_under(place, here) ? place + strlen(here) : place,
                   is_tool ? program->command : build->variant, NULL};
    g_autoptr(GError) cause = NULL;
    build->store = hl_baseline_store_open(key, program, is_tool,
                                          bench->request->save || bench->request->baseline ? error : &cause);
    if (cause)
        hl_warn(bench->context->sink, "not-kept", "this build is not kept for the next run: %s",
                cause->message);
    return build->store || cause;
}

static char *words_for_asm(const HlTarget *target, const HlUnit *unit)
{
    g_autofree char *name = hl_shell_word(target->request.name);
    return *unit->label == '-' ? g_strdup_printf("%s %s", name, unit->label) : g_steal_pointer(&name);
}

/* What all the units of a target share. */
typedef struct {
    HlTarget *target;
    const Checkout *checkout;
    const HlProgram *prepare;
    char *const *variables; /* NAME=value; may be NULL */
    GStrv old_labels;       /* of the units that a project had in the baseline */
    GStrv variants;
} Project;

/* NULL with no error if there is none. */
static HlBaseline *find_baseline(const HlBench *bench, const Project *project, const HlUnit *unit,
                                 const HlBenchBuild *build, GError **error)
{
    if (project->checkout->target) {
        HlBaseline *baseline = build_checkout(project->checkout, unit, build, error);
        if (baseline)
            hl_program_assign(baseline->program, project->variables);
        return baseline;
    }
    g_autoptr(GError) cause = NULL;
    HlBaseline *baseline =
        build->store ? hl_baseline_store_find(build->store, bench->request->baseline, &cause) : NULL;
    gboolean is_new_unit =
        *project->old_labels && !g_strv_contains((const char *const *)project->old_labels, unit->label);
    if (cause && (bench->request->allows_missing || is_new_unit))
        hl_warn(bench->context->sink, "no-baseline", "%s", cause->message);
    else if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return baseline;
}

static void name_program(const HlBench *bench, const Project *project, HlProgram *program)
{
    g_autofree char *plain = program->command;
    g_autofree char *variables = project->variables ? g_strjoinv(" ", (GStrv)project->variables) : NULL;
    if (bench->request->names->len && project->target->units->len == 1)
        program->command = g_strdup(bench->request->names->pdata[0]);
    else
        program->command = variables && *variables ? g_strjoin(" ", variables, plain, NULL) : g_strdup(plain);
}

/* Among several variants, a side is known by its variant too. */
static char *name_side(const Project *project, const char *variant, const char *side)
{
    return g_strv_length(project->variants) > 1 ? g_strjoin(" ", variant, side, NULL) : g_strdup(side);
}

/* `variant` may be NULL. */
static gboolean add_against_baseline(HlBench *bench, const Project *project, const HlUnit *unit,
                                     const char *variant, GError **error)
{
    HlSink *sink = bench->context->sink;
    HlTarget *target = project->target;
    HlProgram *program = hl_target_build(target, unit, (HlRecipe){.variant = variant}, error);
    if (!program)
        return FALSE;
    hl_program_assign(program, project->variables);
    hl_push(bench->builds, HlBenchBuild, program, .words = words_for_asm(target, unit),
            .first_race = bench->races->len, .loads = {hl_loads_new(), hl_loads_new()},
            .variant = g_strdup(variant));
    HlBenchBuild *build = hl_last(bench->builds, HlBenchBuild);
    if (!bench->request->keeps_nothing && !open_store(bench, target, unit, build, error))
        return FALSE;
    name_program(bench, project, program);
    const HlBaseline *baseline = build->baseline = find_baseline(bench, project, unit, build, error);
    if (*error)
        return FALSE;
    const HlProgram *old = baseline ? baseline->program : NULL;
    const char *old_name = bench->request->against    ? bench->request->against
                           : bench->request->baseline ? bench->request->baseline
                                                      : PREVIOUS;
    if (baseline && !old)
        hl_warn(sink, "not-raced",
                "`%s` is compared with stored numbers, and its old build is not run: %s\n"
                "a change in the machine's speed may then look like a change in the program; --against "
                "GITREF runs both versions",
                program->command, baseline->obstacle);
    if (project->checkout->target && !old)
        hl_warn(sink, "no-baseline", "%s has no %s, so there is nothing to compare that with", old_name,
                unit->label);
    g_autofree char *old_side = name_side(project, variant, old_name);
    g_autofree char *new_side = name_side(project, variant, CURRENT);
    HlCandidateProgram entries[] = {
        {old, old_side, project->prepare, baseline},
        {program, baseline ? new_side : variant, project->prepare, NULL, unit->is_benchmark}};
    gboolean is_entered =
        hl_bench_add_races(bench, entries + !old, old ? 2 : 1, old ? NULL : baseline, old_side, error);
    build->end_race = bench->races->len;
    return is_entered;
}

/* The labels of the units that the baseline has, if the target is a project. Others have only one. */
static GStrv find_old_labels(HlBench *bench, const HlTarget *target, const Checkout *checkout)
{
    g_autoptr(GStrvBuilder) labels = g_strv_builder_new();
    if (bench->request->keeps_nothing || *hl_at(target->units, HlUnit, 0)->label != '-')
        return g_strv_builder_end(labels);
    bench->roster = hl_roster_of(target);
    if (!checkout->target)
        return hl_roster_read(target, bench->request->baseline);
    for (guint i = 0; i < checkout->target->units->len; i++)
        g_strv_builder_add(labels, hl_at(checkout->target->units, HlUnit, i)->label);
    return g_strv_builder_end(labels);
}

static void add_missing_units(const HlBench *bench, const Project *project)
{
    GArray *units = project->target->units;
    for (char **label = project->old_labels; *label; label++) {
        gboolean is_there = FALSE;
        for (guint i = 0; i < units->len; i++)
            is_there |= strcmp(hl_at(units, HlUnit, i)->label, *label) == 0;
        if (!is_there)
            g_ptr_array_add(bench->measurement->missing, g_strdup(*label));
    }
}

/* A variant that cannot even name its benchmarks would end the race for all. */
static gboolean can_list(const HlBench *bench, const HlProgram *program, GError **error)
{
    const HlRunner *runner = hl_runner_find(program->runner, program, error);
    if (!runner || !runner->list)
        return runner != NULL;
    g_autoptr(GPtrArray) names = runner->list(program, bench->interrupts, error);
    return names != NULL;
}

/* The first variant is the baseline of the others. One that fails costs only its own results. */
static gboolean add_variants(HlBench *bench, const Project *project, const HlUnit *unit, GError **error)
{
    g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func((GDestroyNotify)hl_program_free);
    g_autoptr(GArray) entries = hl_array_new(HlCandidateProgram);
    for (char **variant = project->variants; *variant; variant++) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(HlProgram) program =
            hl_target_build(project->target, unit, (HlRecipe){.variant = *variant}, &cause);
        if (program)
            hl_program_assign(program, project->variables);
        if (program && can_list(bench, program, &cause)) {
            hl_push(entries, HlCandidateProgram, program, *variant, project->prepare);
            g_ptr_array_add(programs, g_steal_pointer(&program));
        } else if (g_error_matches(cause, HL_ERROR, HL_ERROR_USAGE)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        } else if (cause) {
            hl_target_warn_of_variant(project->target, *variant, cause);
            bench->measurement->failures++;
        }
    }
    if (entries->len == 0)
        return TRUE;
    guint first_race = bench->races->len;
    if (!hl_bench_add_races(bench, hl_at(entries, HlCandidateProgram, 0), entries->len, NULL, NULL, error))
        return FALSE;
    hl_push(bench->builds, HlBenchBuild, hl_program_with(programs->pdata[0], NULL),
            .words = words_for_asm(project->target, unit), .first_race = first_race,
            .end_race = bench->races->len, .loads = {hl_loads_new(), hl_loads_new()}, .races_variants = TRUE);
    return TRUE;
}

/* Several variants race each other, unless the user speaks of baselines. Then each races its own old build.
 */
static gboolean add_unit(HlBench *bench, const Project *project, const HlUnit *unit, GError **error)
{
    const HlBenchRequest *request = bench->request;
    guint count = g_strv_length(project->variants);
    if (count > 1 && !request->save && !request->baseline && !request->against)
        return add_variants(bench, project, unit, error);
    for (guint i = 0; i < MAX(1, count); i++)
        if (!add_against_baseline(bench, project, unit, project->variants[i], error))
            return FALSE;
    return TRUE;
}

/* A word that names no file is a whole command. */
static gboolean parse_target(const HlBench *bench, HlCommandLine *line, GError **error)
{
    const HlBenchRequest *request = bench->request;
    const char *name = request->command_count ? request->operands[0] : ".";
    gboolean is_file = g_file_test(name, G_FILE_TEST_EXISTS);
    if (!is_file && !hl_command_line_parse(line, name, request->shell, bench->context->sink, error))
        return FALSE;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    hl_add_words(words, is_file ? (char *[]){(char *)name, NULL} : line->words);
    hl_add_words(words, request->operands + request->command_count);
    g_strfreev(line->words);
    line->words = g_strv_builder_end(words);
    return TRUE;
}

gboolean hl_bench_add_target(HlBench *bench, GError **error)
{
    const HlBenchRequest *asked = bench->request;
    if (asked->build && !hl_run_build_command(bench->request->build, NULL, bench->context->sink, error))
        return FALSE;
    g_auto(HlCommandLine) line = {0};
    if (!parse_target(bench, &line, error))
        return FALSE;
    HlTargetRequest request = {line.words[0], line.words + 1, HL_PURPOSE_BENCH, asked->build_options};
    g_autoptr(HlTarget) target = hl_target_open(&request, bench->context, error);
    if (!target)
        return FALSE;
    g_auto(Checkout) checkout = {0};
    if (asked->against && !open_checkout(bench, target, &checkout, error)) {
        g_prefix_error(error, "--against %s: ", asked->against);
        return FALSE;
    }
    g_auto(GStrv) variants = hl_target_variants(target, error);
    if (!variants)
        return FALSE;
    const char *prepare_command = asked->prepares->len ? asked->prepares->pdata[0] : NULL;
    g_autoptr(HlProgram) prepare = hl_bench_resolve(bench, prepare_command, error);
    if (prepare_command && !prepare)
        return FALSE;
    g_auto(GStrv) old_labels = find_old_labels(bench, target, &checkout);
    Project project = {target, &checkout, prepare, line.variables, old_labels, variants};
    add_missing_units(bench, &project);
    for (guint i = 0; i < target->units->len; i++)
        if (!add_unit(bench, &project, hl_at(target->units, HlUnit, i), error))
            return FALSE;
    return TRUE;
}

/* The source will have been edited by the time that this build is the old one. */
static json_object *digest_sources(const HlBench *bench, const HlBenchBuild *build)
{
    g_autoptr(HlSink) held = hl_sink_new_holding(bench->context->sink);
    HlContext quiet = {held, bench->context->settings};
    json_object *digests = json_object_new_object();
    g_autoptr(GList) paths = g_hash_table_get_values(build->loads[HL_NEW]);
    if (!paths && !build->program->assembly)
        paths = g_list_prepend(NULL, build->program->path);
    for (const GList *path = paths; path && hl_baseline_store_has_build(build->store); path = path->next) {
        g_autoptr(HlModule) module = hl_elf_module_open(path->data, &quiet, NULL);
        if (module)
            hl_add_source_digests(digests, module);
    }
    return digests;
}

gboolean hl_bench_keep_builds(HlBench *bench, GError **error)
{
    for (guint i = 0; i < bench->builds->len; i++) {
        const HlBenchBuild *build = hl_at(bench->builds, HlBenchBuild, i);
        g_autoptr(GPtrArray) results = g_ptr_array_new();
        for (guint race = build->first_race; race < build->end_race; race++)
            g_ptr_array_add(results,
                            hl_last(hl_at(bench->races, HlRace, race)->candidates, HlCandidate)->result);
        if (build->store && (results->len || bench->request->save) &&
            !hl_baseline_store_keep(build->store, results, digest_sources(bench, build), bench->request->save,
                                    error))
            return FALSE;
    }
    return TRUE;
}
