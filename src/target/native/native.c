/* A TARGET that is a CMake or Meson project. */
#include "base/files.h"
#include "module/module.h"
#include "module/name_parts.h"
#include "module/pattern.h"
#include "target/mentions.h"
#include "target/native/private.h"

/* One build folder of ours. */
typedef struct {
    char *folder;
    GArray *products; /* HlProduct */
} Build;

typedef struct {
    const HlBuildSystem *system;
    char *user_folder; /* or NULL */
    Build usual;
    GHashTable *remarked; /* the source files whose remarks the target has */
} Project;

static void clear_product(gpointer data)
{
    HlProduct *product = data;
    g_free(product->name);
    g_free(product->goal);
    g_free(product->path);
    g_strfreev(product->sources);
}

static void clear_build(Build *build)
{
    g_free(build->folder);
    g_clear_pointer(&build->products, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, clear_build)

static void free_project(gpointer state)
{
    Project *project = state;
    clear_build(&project->usual);
    g_free(project->user_folder);
    g_hash_table_unref(project->remarked);
    g_free(project);
}

static gboolean claims(const HlTargetRequest *request)
{
    const HlBuildSystem *system;
    g_autofree char *root = hl_native_find_root(request->name, &system);
    return root != NULL;
}

static GStrv flags_for(const HlBuildOptions *options, HlInlining inlining, GError **error)
{
    static char *const inlining_flags[] = {[HL_INLINE_AS_USUAL] = NULL,
                                           [HL_INLINE_NOTHING] = "-fno-inline",
                                           [HL_INLINE_THE_REST] = "-fno-inline-functions"};
    g_auto(GStrv) flags = hl_split_flags("--cflags", options->flags, error);
    g_auto(GStrv) with = flags ? hl_split_flags("--with", options->with, error) : NULL;
    if (!with)
        return NULL;
    if (with[0] && with[0][0] != '-') {
        hl_fail(error, HL_ERROR_USAGE,
                "for a whole project, --with takes only flags, and no compiler\n"
                "name one source file to try %s on it",
                with[0]);
        return NULL;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (options->cpu)
        hl_add_word(words, "-march=%s", options->cpu);
    hl_add_words(words, flags);
    hl_add_words(words, with);
    hl_add_words(words, (char *[]){inlining_flags[inlining], NULL});
    return g_strv_builder_end(words);
}

/* Each set of flags has a folder to itself. */
static gboolean configure(const HlTarget *target, HlInlining inlining, Build *build, GError **error)
{
    const Project *project = target->state;
    const HlBuildOptions *options = &target->request.build;
    g_auto(GStrv) flags = flags_for(options, inlining, error);
    if (!flags)
        return FALSE;
    g_autofree char *typed = hl_shell_command(flags);
    g_autofree char *parent =
        g_canonicalize_filename(options->target_dir ? options->target_dir : target->root, NULL);
    char *key[] = {(char *)project->system->name, target->root, typed, (char *)options->profile, NULL};
    if (!(build->folder = hl_native_own_folder(parent, key, error)))
        return FALSE;
    build->products = hl_array_new(HlProduct);
    g_array_set_clear_func(build->products, clear_product);
    HlConfiguration configuration = {target->root,     build->folder, project->user_folder,
                                     options->profile, flags,         target->context->sink};
    return project->system->configure(&configuration, error) &&
           project->system->list_products(&configuration, build->products, error);
}

static gboolean open_project(HlTarget *target, GError **error)
{
    const HlBuildOptions *options = &target->request.build;
    Project *project = target->state = g_new0(Project, 1);
    project->remarked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    target->root = hl_native_find_root(target->request.name, &project->system);
    if (options->package || options->workspace || (options->features && options->features->len) ||
        options->all_features || options->no_default_features || options->manifest_path ||
        (options->configs && options->configs->len) || options->triple)
        return hl_fail(error, HL_ERROR_USAGE,
                       "%s is a %s project, so Cargo's options and --target do not apply\n"
                       "--bin chooses a program, and hotloupe takes all other options from your build folder",
                       hl_path_base(target->root), project->system->name);
    if (!options->profile)
        project->user_folder =
            hl_native_find_user_folder(project->system, options->original ? options->original : target->root);
    return configure(target, HL_INLINE_AS_USUAL, &project->usual, error) &&
           hl_native_select(target, project->usual.products, error);
}

/* A program may load any of the project's shared libraries as it runs. */
static gboolean compile(const HlTarget *target, const Build *build, const HlProduct *wanted, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, wanted->goal);
    for (guint i = 0; target->request.purpose != HL_PURPOSE_LIST && i < build->products->len; i++) {
        const HlProduct *product = hl_at(build->products, HlProduct, i);
        if (product->kind == HL_PRODUCT_SHARED && !product->is_foreign)
            g_strv_builder_add(words, product->goal);
    }
    g_auto(GStrv) goals = g_strv_builder_end(words);
    int status = hl_native_make(build->folder, goals, target->context->sink, error);
    if (status > 0)
        hl_fail(error, HL_ERROR_FAILED, "cannot build %s; the message above says why", wanted->name);
    return status == 0;
}

/* One source file of the project as a target of its own, which is compiled as in our build. */
static HlProgram *build_alone(HlTarget *target, const char *file, HlRecipe recipe, gboolean wants_remarks,
                              GError **error)
{
    const Project *project = target->state;
    HlTargetRequest request = {file,
                               NULL,
                               HL_PURPOSE_LIST,
                               {.wants_remarks = wants_remarks, .compiled_in = project->usual.folder},
                               target->request.function};
    g_autoptr(HlTarget) alone =
        hl_target_is_built(file) ? hl_target_open(&request, target->context, error) : NULL;
    HlProgram *program = alone ? hl_target_build(alone, hl_at(alone->units, HlUnit, 0), recipe, error) : NULL;
    if (program)
        g_string_append(target->remarks, alone->remarks->str);
    return program;
}

/* To keep a function, or to show its IR, only the file that names it is compiled again. */
static HlProgram *rebuild_file(HlTarget *target, const HlUnit *unit, HlRecipe recipe, GError **error)
{
    g_autoptr(HlPattern) pattern = target->request.function ? hl_pattern_new(target->request.function) : NULL;
    g_auto(HlMention) mention = hl_unit_mention(unit, pattern ? pattern->word : NULL);
    return mention.file ? build_alone(target, mention.file, recipe, FALSE, error) : NULL;
}

static HlProgram *build_product(HlTarget *target, const HlUnit *unit, HlRecipe recipe, GError **error)
{
    const Project *project = target->state;
    const HlProduct *product = unit->detail;
    g_auto(Build) special = {0};
    if (recipe.inlining != HL_INLINE_AS_USUAL && !configure(target, recipe.inlining, &special, error))
        return NULL;
    for (guint i = 0; special.products && i < special.products->len; i++)
        if (strcmp(hl_at(special.products, HlProduct, i)->goal, product->goal) == 0)
            product = hl_at(special.products, HlProduct, i);
    /* A rebuild comes after the real build, which has made the generated headers. */
    if (recipe.keep == HL_KEEP_NOTHING &&
        !compile(target, special.products ? &special : &project->usual, product, error))
        return NULL;
    if (recipe.keep != HL_KEEP_NOTHING || recipe.emit != HL_EMIT_CODE)
        return rebuild_file(target, unit, recipe, error);
    return hl_program_new(target, product->path, (char *[]){product->name, NULL}, NULL);
}

/* A function of a header is compiled in a file that names it. */
static char *find_compiled_file(const Project *project, const HlBody *body)
{
    const HlFunction *function = hl_body_scope(body, 0)->function;
    g_autofree char *word = hl_last_identifier(function->name);
    g_auto(HlMention) best = {0};
    for (guint i = 0; i < project->usual.products->len; i++)
        for (char **source = hl_at(project->usual.products, HlProduct, i)->sources; *source; source++)
            if (function->file && hl_target_is_built(*source) && hl_is_same_file(*source, function->file))
                return g_strdup(*source);
    for (guint i = 0; i < project->usual.products->len && !best.file && *word; i++) {
        const HlProduct *product = hl_at(project->usual.products, HlProduct, i);
        if (hl_is_same_file(product->path, body->module->path))
            best = hl_unit_mention(&(HlUnit){.source = product->name, .files = product->sources}, word);
    }
    return g_steal_pointer(&best.file);
}

static gboolean add_remarks(HlTarget *target, const HlBody *body, GError **error)
{
    Project *project = target->state;
    char *file = find_compiled_file(project, body);
    if (!file || !g_hash_table_add(project->remarked, file))
        return TRUE;
    g_autoptr(GError) cause = NULL;
    g_autoptr(HlProgram) object = build_alone(target, file, (HlRecipe){0}, TRUE, &cause);
    if (object || !cause)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}

static void inputs(const HlTarget *target, GPtrArray *paths)
{
    const Project *project = target->state;
    g_ptr_array_add(paths, g_build_filename(target->root, project->system->manifest, NULL));
    hl_list_native_files(target->root, paths);
}

const HlTargetKind hl_native_target = {claims,
                                       open_project,
                                       build_product,
                                       inputs,
                                       free_project,
                                       .controls_inlining = TRUE,
                                       .add_remarks = add_remarks};
