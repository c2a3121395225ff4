/* A TARGET that is a Cargo project, or a file of one. */
#include "base/files.h"
#include "target/cargo/private.h"
#include "target/mentions.h"
#include "target/rustc.h"

static gboolean has_manifest(const char *folder)
{
    g_autofree char *manifest = g_build_filename(folder, "Cargo.toml", NULL);
    return g_file_test(manifest, G_FILE_TEST_IS_REGULAR);
}

static gboolean lies_in_project(const char *path)
{
    g_autofree char *folder = g_canonicalize_filename(path, NULL);
    for (char *slash; !has_manifest(*folder ? folder : "/"); *slash = '\0')
        if (!(slash = strrchr(folder, '/')))
            return FALSE;
    return TRUE;
}

static gboolean claims(const HlTargetRequest *request)
{
    const char *name = request->name;
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return (g_str_has_suffix(name, ".rs") || g_str_has_suffix(name, "Cargo.toml")) &&
               lies_in_project(name);
    /* A bare `tests` is more likely a program or a function than the project around that folder. */
    gboolean is_path = name[0] == '.' || strchr(name, '/');
    return g_file_test(name, G_FILE_TEST_IS_DIR) &&
           (request->build.manifest_path || (is_path ? lies_in_project(name) : has_manifest(name)));
}

static void add_path(GStrvBuilder *words, const char *option, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    hl_add_word(words, "%s=%s", option, absolute);
}

GStrvBuilder *hl_cargo_command(const HlTarget *target, const char *command)
{
    const HlCargo *cargo = target->state;
    const HlBuildOptions *options = &target->request.build;
    GStrvBuilder *words = g_strv_builder_new();
    /* Cargo names itself to its subcommands; only rustup's proxy knows +toolchain. */
    g_strv_builder_add(words, g_getenv("CARGO") && !cargo->toolchain ? g_getenv("CARGO") : "cargo");
    hl_add_words(words, (char *[]){cargo->toolchain, NULL});
    g_strv_builder_add(words, command);
    if (options->manifest_path)
        add_path(words, "--manifest-path", options->manifest_path);
    if (options->locked || options->frozen)
        g_strv_builder_add(words, "--locked");
    if (options->offline || options->frozen)
        g_strv_builder_add(words, "--offline");
    for (guint i = 0; options->configs && i < options->configs->len; i++)
        hl_add_word(words, "--config=%s", (const char *)options->configs->pdata[i]);
    return words;
}

HlSpawned *hl_cargo_run(const HlTarget *target, GStrvBuilder *command, char *const *environment,
                        const char *failure, GError **error)
{
    const HlCargo *cargo = target->state;
    const char *target_dir = target->request.build.target_dir;
    g_auto(GStrv) argv = g_strv_builder_end(command);
    g_auto(GStrv) variables = environment ? g_strdupv((char **)environment) : g_get_environ();
    if (target_dir) {
        g_autofree char *absolute = g_canonicalize_filename(target_dir, NULL);
        variables = g_environ_setenv(variables, "CARGO_TARGET_DIR", absolute, TRUE);
    }
    HlSpawn spawn = {(const char *const *)argv, variables, cargo->folder, .err = HL_STREAM_SHOW};
    /* Cargo keeps what rustc printed, and prints it again for a crate that is up to date. */
    gboolean wants_remarks = target->request.build.wants_remarks;
    if (wants_remarks)
        spawn.err = HL_STREAM_CAPTURE;
    g_autoptr(HlSpawned) spawned = hl_spawn(&spawn, target->context->sink, error);
    if (spawned && wants_remarks && spawned->status != 0)
        hl_say_all_but_remarks(target, spawned->err->str);
    else if (spawned && wants_remarks)
        g_string_append(target->remarks, spawned->err->str);
    if (!spawned)
        hl_add_fix(error, HL_ERROR_FAILED, "a Cargo project needs Rust; https://rustup.rs installs it");
    else if (spawned->status != 0)
        hl_fail(error, HL_ERROR_FAILED, "%s; Cargo's message above says why", failure);
    else
        return g_steal_pointer(&spawned);
    return NULL;
}

static gboolean open_project(HlTarget *target, GError **error)
{
    const char *name = target->request.name;
    HlCargo *cargo = target->state = g_new0(HlCargo, 1);
    cargo->owned = g_ptr_array_new_with_free_func(g_free);
    cargo->folder = g_file_test(name, G_FILE_TEST_IS_DIR) ? g_strdup(name) : g_path_get_dirname(name);
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR) && g_str_has_suffix(name, ".rs")) {
        /* Cargo's paths start from the real path of its folder. */
        g_autofree char *folder = realpath(cargo->folder, NULL);
        g_autofree char *base = g_path_get_basename(name);
        target->file = g_build_filename(folder ? folder : cargo->folder, base, NULL);
    }
    if (!(cargo->rustc_flags = hl_rustc_user_flags(&target->request.build, &cargo->toolchain, error)))
        return FALSE;
    g_autoptr(GStrvBuilder) command = hl_cargo_command(target, "metadata");
    hl_add_words(command, (char *[]){"--no-deps", "--format-version=1", NULL});
    g_autoptr(HlSpawned) answer = hl_cargo_run(target, command, NULL, "cannot read the project", error);
    if (!answer)
        return FALSE;
    cargo->metadata = json_tokener_parse(answer->out->str);
    target->root = g_strdup(hl_member_text(cargo->metadata, "workspace_root"));
    if (!*target->root)
        return hl_fail(error, HL_ERROR_FAILED, "`cargo metadata` did not describe a project");
    return hl_cargo_select(target, error);
}

static void inputs(const HlTarget *target, GPtrArray *paths)
{
    const HlCargo *cargo = target->state;
    json_object *package;
    json_object *dependency;
    hl_list_rust_files(target->root, paths);
    for (gsize i = 0; (package = hl_member_at(cargo->metadata, "packages", i)); i++) {
        for (gsize j = 0; (dependency = hl_member_at(package, "dependencies", j)); j++) {
            const char *path = hl_member_text(dependency, "path");
            if (*path && !hl_path_is_under(path, target->root))
                hl_list_rust_files(path, paths);
        }
    }
}

static void free_cargo(gpointer state)
{
    HlCargo *cargo = state;
    g_free(cargo->folder);
    g_free(cargo->toolchain);
    g_strfreev(cargo->rustc_flags);
    json_object_put(cargo->metadata);
    g_ptr_array_unref(cargo->owned);
    g_free(cargo);
}

const HlTargetKind hl_cargo_target = {claims,
                                      open_project,
                                      hl_cargo_build,
                                      inputs,
                                      free_cargo,
                                      .controls_inlining = TRUE,
                                      .has_packages = TRUE};
