/* Builds one Cargo target in a profile of our own.
 *
 * That profile is given on the command line and inherits the user's, so no file changes, all their settings
 * stay in force, and target/release is left alone. */
#include "base/files.h"
#include "target/cargo/helper.h"
#include "target/cargo/private.h"
#include "target/rustc.h"

/* How long criterion runs each benchmark for a profile, in seconds. */
#define PROFILE_TIME "2"

static const char *base_profile(const HlTarget *target, const HlCargoUnit *unit)
{
    const char *named = target->request.build.profile;
    return named ? named : unit->kind == HL_CARGO_BENCH ? "bench" : "release";
}

/* Cargo does not see the flags that we add to rustc's, so each set of them has a profile to itself. */
static char *profile_name(const HlTarget *target, const HlCargoUnit *unit, HlRecipe recipe)
{
    static const char *const inlining_suffixes[] = {
        [HL_INLINE_AS_USUAL] = "", [HL_INLINE_NOTHING] = "-symbols", [HL_INLINE_THE_REST] = "-no-inline"};
    const HlCargo *cargo = target->state;
    const char *base = base_profile(target, unit);
    GString *name = g_string_new("hotloupe");
    if (strcmp(base, "release") != 0)
        g_string_append_printf(name, "-%s", base);
    if (*cargo->rustc_flags) {
        g_autofree char *digest = hl_digest_words(cargo->rustc_flags);
        g_string_append_printf(name, "-%.8s", digest);
    }
    g_string_append(name, inlining_suffixes[recipe.inlining]);
    return g_string_free(name, FALSE);
}

/* Adds the options that say into which folder Cargo builds. */
static void add_profile(GStrvBuilder *words, const HlTarget *target, const HlCargoUnit *unit, HlRecipe recipe)
{
    g_autofree char *profile = profile_name(target, unit, recipe);
    if (target->request.build.triple)
        hl_add_word(words, "--target=%s", target->request.build.triple);
    hl_add_word(words, "--profile=%s", profile);
    hl_add_word(words, "--config=profile.%s.inherits=\"%s\"", profile, base_profile(target, unit));
    /* Less than 1 loses module paths. */
    hl_add_word(words, "--config=profile.%s.debug=1", profile);
    hl_add_word(words, "--config=profile.%s.strip=\"none\"", profile);
    hl_add_word(words, "--config=profile.%s.split-debuginfo=\"off\"", profile);
}

static void add_features(GStrvBuilder *words, const HlBuildOptions *options, const HlCargoUnit *unit)
{
    json_object *required;
    for (gsize i = 0; (required = hl_member_at(unit->target, "required-features", i)); i++)
        hl_add_word(words, "--features=%s", hl_text_of(required));
    for (guint i = 0; options->features && i < options->features->len; i++)
        hl_add_word(words, "--features=%s", (const char *)options->features->pdata[i]);
    if (options->all_features)
        g_strv_builder_add(words, "--all-features");
    if (options->no_default_features)
        g_strv_builder_add(words, "--no-default-features");
}

static GStrvBuilder *unit_command(const HlTarget *target, const HlCargoUnit *unit, HlRecipe recipe,
                                  const char *command)
{
    const HlBuildOptions *options = &target->request.build;
    GStrvBuilder *words = hl_cargo_command(target, command);
    /* A dependency may have the package's name. Before Cargo 1.77 an id has spaces, and is not for -p. */
    const char *id = hl_member_text(unit->package, "id");
    if (unit->spec)
        hl_add_word(words, "--package=%s", *id && !strchr(id, ' ') ? id : unit->spec);
    if (unit->kind == HL_CARGO_LIB)
        g_strv_builder_add(words, "--lib");
    else
        hl_add_word(words, "--%s=%s", hl_cargo_kind_name(unit->kind), unit->name);
    /* Cargo takes no features for a dependency. */
    if (unit->package || unit->kind != HL_CARGO_LIB)
        add_features(words, options, unit);
    add_profile(words, target, unit, recipe);
    return words;
}

/* Of a library's several files, a linked one is the best. */
static const char *file_of(json_object *artifact)
{
    const char *best = hl_member_text(artifact, "executable");
    json_object *file;
    if (*best)
        return best;
    for (gsize i = 0; (file = hl_member_at(artifact, "filenames", i)); i++)
        if (!*best || g_str_has_suffix(hl_text_of(file), ".so"))
            best = hl_text_of(file);
    return best;
}

/* What was asked for is built last, but for the programs that Cargo builds beside a test or benchmark. */
static char *find_artifact(const char *messages, const HlCargoUnit *unit)
{
    g_auto(GStrv) lines = g_strsplit(messages, "\n", -1);
    char *path = NULL;
    for (char **line = lines; *line; line++) {
        g_autoptr(HlDocument) message = json_tokener_parse(*line);
        json_object *built = json_object_object_get(message, "target");
        if (strcmp(hl_member_text(message, "reason"), "compiler-artifact") != 0 ||
            (unit->target &&
             strcmp(hl_member_text(built, "src_path"), hl_member_text(unit->target, "src_path")) != 0) ||
            (unit->kind != HL_CARGO_LIB && !hl_member_has(built, "kind", hl_cargo_kind_name(unit->kind))))
            continue;
        g_free(path);
        path = g_strdup(file_of(message));
    }
    return path;
}

/* Where rustc may put what Cargo does not know of; each way of building a unit has its own. */
static char *scratch_stem(const HlTarget *target, const HlCargoUnit *unit, HlRecipe recipe)
{
    const HlCargo *cargo = target->state;
    g_autoptr(GStrvBuilder) command = unit_command(target, unit, recipe, "rustc");
    hl_add_word(command, "%d %s", recipe.keep, g_getenv("RUSTFLAGS") ? g_getenv("RUSTFLAGS") : "");
    g_auto(GStrv) words = g_strv_builder_end(command);
    g_autofree char *digest = hl_digest_words(words + 1);
    g_autofree char *profile = profile_name(target, unit, recipe);
    return g_build_filename(hl_member_text(cargo->metadata, "target_directory"), profile, digest, NULL);
}

static char *compile(const HlTarget *target, const HlUnit *unit, HlRecipe recipe, char *const *environment,
                     GError **error)
{
    gboolean is_plain = recipe.keep == HL_KEEP_NOTHING && recipe.emit == HL_EMIT_CODE;
    g_autoptr(GStrvBuilder) command =
        unit_command(target, unit->detail, recipe, is_plain ? "build" : "rustc");
    g_autofree char *profile = profile_name(target, unit->detail, recipe);
    g_autofree char *stem = scratch_stem(target, unit->detail, recipe);
    g_strv_builder_add(command, "--message-format=json-render-diagnostics");
    /* Told to Cargo and not to rustc, as the dependencies too must then hold machine code. */
    if (recipe.keep != HL_KEEP_NOTHING)
        hl_add_word(command, "--config=profile.%s.lto=false", profile);
    if (!is_plain)
        g_strv_builder_add(command, "--");
    g_autofree char *emitted = hl_rustc_add_recipe(command, recipe, stem);
    g_autofree char *failure = g_strdup_printf("cannot build %s", unit->label);
    g_autoptr(HlSpawned) built = hl_cargo_run(target, command, environment, failure, error);
    if (!built)
        return NULL;
    char *path = emitted ? g_steal_pointer(&emitted) : find_artifact(built->out->str, unit->detail);
    if (!path)
        hl_fail(error, HL_ERROR_FAILED, "Cargo built nothing for %s", unit->label);
    return path;
}

/* The platform that `path` was built for: Cargo names a folder after it, unless it is the host by default. */
static char *triple_of(const HlTarget *target, const HlCargoUnit *unit, HlRecipe recipe, const char *path,
                       GError **error)
{
    const HlCargo *cargo = target->state;
    /* Tests and benchmarks stay in build.build-dir, which may itself lie in the target folder. */
    const char *top = hl_member_text(cargo->metadata, "target_directory");
    const char *intermediate = hl_member_text(cargo->metadata, "build_directory");
    if (*intermediate && hl_path_is_under(path, intermediate) &&
        (!hl_path_is_under(path, top) || strlen(intermediate) > strlen(top)))
        top = intermediate;
    g_autofree char *profile = profile_name(target, unit, recipe);
    g_auto(GStrv) parts = g_strsplit(hl_path_is_under(path, top) ? path + strlen(top) + 1 : profile, "/", 2);
    if (strcmp(parts[0], profile) != 0)
        return g_strdup(parts[0]);
    g_autoptr(GStrvBuilder) any = hl_cargo_command(target, "version");
    g_auto(GStrv) words = g_strv_builder_end(any);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    hl_add_words(command, (char *[]){words[0], cargo->toolchain, NULL});
    g_strv_builder_add(command, "-vV");
    g_autoptr(HlSpawned) version = hl_cargo_run(target, command, NULL, "cannot tell Cargo's version", error);
    if (!version)
        return NULL;
    const char *line = strstr(version->out->str, "\nhost: ");
    const char *host = line ? line + strlen("\nhost: ") : "";
    return g_strndup(host, strcspn(host, "\n"));
}

/* Has Cargo start the program with us as its runner, to learn the environment and folder that it gives. */
static gboolean learn_launch(const HlTarget *target, const HlCargoUnit *unit, HlRecipe recipe,
                             char *const *environment, HlProgram *program, GError **error)
{
    gboolean is_run = unit->kind == HL_CARGO_BIN || unit->kind == HL_CARGO_EXAMPLE;
    g_autofree char *triple = triple_of(target, unit, recipe, program->path, error);
    if (!triple)
        return FALSE;
    g_auto(GStrv) variables = hl_cargo_helper_as_runner(g_strdupv((char **)environment), triple);
    g_autoptr(GStrvBuilder) command = unit_command(target, unit, recipe, is_run ? "run" : "test");
    /* As JSON, the warnings that the build has shown are not shown again. */
    hl_add_words(command, (char *[]){"--quiet", "--message-format=json", NULL});
    g_autoptr(HlSpawned) launch = hl_cargo_run(target, command, variables, "cannot start the program", error);
    g_autofree char *folder = NULL;
    if (!launch || !hl_cargo_helper_read_launch(launch->out, triple, &folder, &program->environment, error))
        return FALSE;
    /* `cargo run` stays where the user is. */
    program->folder = is_run ? NULL : g_steal_pointer(&folder);
    return TRUE;
}

static GStrv prepare_environment(const HlTarget *target, const HlCargoUnit *unit, HlRecipe recipe,
                                 GError **error)
{
    const HlCargo *cargo = target->state;
    if (recipe.inlining == HL_INLINE_AS_USUAL)
        return hl_cargo_helper_as_wrapper(g_get_environ(), cargo->rustc_flags, NULL);
    g_autofree char *profile = profile_name(target, unit, recipe);
    g_autoptr(GStrvBuilder) clean = hl_cargo_command(target, "clean");
    add_profile(clean, target, unit, recipe);
    g_auto(HlMemberFlags) members = {0};
    if (!hl_cargo_set_inlining(target, recipe, profile, clean, &members, error))
        return NULL;
    return hl_cargo_helper_as_wrapper(g_get_environ(), cargo->rustc_flags, &members);
}

static gboolean has_argument(const HlTargetRequest *request, const char *prefix)
{
    for (char *const *word = request->arguments; word && *word; word++)
        if (g_str_has_prefix(*word, prefix))
            return TRUE;
    return FALSE;
}

HlProgram *hl_cargo_build(HlTarget *target, const HlUnit *unit, HlRecipe recipe, GError **error)
{
    const HlCargoUnit *detail = unit->detail;
    const HlTargetRequest *request = &target->request;
    g_auto(GStrv) environment = prepare_environment(target, detail, recipe, error);
    g_autofree char *path = environment ? compile(target, unit, recipe, environment, error) : NULL;
    if (!path)
        return NULL;
    g_autoptr(GStrvBuilder) ours = g_strv_builder_new();
    if (request->purpose == HL_PURPOSE_RUN && unit->is_benchmark && !has_argument(request, "--bench"))
        g_strv_builder_add(ours, "--bench");
    if (request->purpose == HL_PURPOSE_RUN && unit->uses_criterion &&
        !has_argument(request, "--profile-time") && !has_argument(request, "--list") &&
        !has_argument(request, "--test"))
        hl_add_words(ours, (char *[]){"--profile-time", PROFILE_TIME, NULL});
    g_auto(GStrv) first = g_strv_builder_end(ours);
    g_autoptr(HlProgram) program =
        hl_program_new(target, path, (char *[]){(char *)detail->name, NULL}, first);
    gboolean will_run = request->purpose != HL_PURPOSE_LIST && !request->build.wants_remarks;
    if (will_run && !learn_launch(target, detail, recipe, environment, program, error))
        return NULL;
    return g_steal_pointer(&program);
}
