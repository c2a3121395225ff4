/* Tells rustc what not to inline in the members of a workspace.
 *
 * The flags reach rustc through our wrapper, because a flag that Cargo knows of may change the very linkage
 * names that the flags hold. So Cargo cannot tell when they change. The file that holds them stays in the
 * profile's folder, and when it would change, the members are cleaned. Dependencies get no such flags, and
 * are built only once. */
#include "base/files.h"
#include "target/cargo/private.h"
#include "target/rustc.h"

static GStrv member_folders(const HlCargo *cargo)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    json_object *package;
    for (gsize i = 0; (package = hl_member_at(cargo->metadata, "packages", i)); i++) {
        g_autofree char *folder = g_path_get_dirname(hl_member_text(package, "manifest_path"));
        g_strv_builder_add(folders, folder);
    }
    return g_strv_builder_end(folders);
}

static gboolean clean_members(const HlTarget *target, GStrvBuilder *clean, GError **error)
{
    const HlCargo *cargo = target->state;
    json_object *package;
    for (gsize i = 0; (package = hl_member_at(cargo->metadata, "packages", i)); i++)
        hl_add_word(clean, "--package=%s", hl_member_text(package, "name"));
    g_strv_builder_add(clean, "--quiet");
    g_autoptr(HlSpawned) cleaned =
        hl_cargo_run(target, clean, NULL, "cannot remove the last build for --no-inline", error);
    return cleaned != NULL;
}

static gboolean update_flag_file(const HlTarget *target, const char *path, const char *flags,
                                 GStrvBuilder *clean, GError **error)
{
    g_autofree char *old_flags = NULL;
    gboolean was_built = g_file_get_contents(path, &old_flags, NULL, NULL);
    if (was_built && strcmp(old_flags, flags) == 0)
        return TRUE;
    if (was_built && !clean_members(target, clean, error))
        return FALSE;
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return hl_fail_errno(error, "cannot make %s", folder);
    return hl_write_file(path, flags, strlen(flags), error);
}

gboolean hl_cargo_set_inlining(const HlTarget *target, HlRecipe recipe, const char *profile,
                               GStrvBuilder *clean, HlMemberFlags *members, GError **error)
{
    const HlCargo *cargo = target->state;
    const char *top = hl_member_text(cargo->metadata, "target_directory");
    g_autofree char *path = g_build_filename(top, profile, "inlining.args", NULL);
    g_autofree char *flags = hl_rustc_inlining_flags(recipe);
    if (!update_flag_file(target, path, flags, clean, error))
        return FALSE;
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    hl_rustc_add_inlining(arguments, path);
    members->flags = g_strv_builder_end(arguments);
    members->folders = member_folders(cargo);
    return TRUE;
}
