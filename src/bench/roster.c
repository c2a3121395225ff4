/* A roster is a file with a label on each line. Options that choose other programs have another folder. */
#include "bench/roster.h"

#include "base/files.h"
#include "base/spawn.h"
#include "store/folder.h"
#include "target/kind.h"
#include "target/remembered.h"

static char *folder_of(const HlTarget *target)
{
    const HlBuildOptions *build = &target->request.build;
    HlBuildOptions choice = {
        .package = build->package, .workspace = build->workspace, .manifest_path = build->manifest_path};
    memcpy((gpointer)choice.named, (gconstpointer)build->named, sizeof choice.named);
    memcpy(choice.every, build->every, sizeof choice.every);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *name = g_canonicalize_filename(target->request.name, "/");
    g_strv_builder_add(words, name);
    hl_build_options_spell(&choice, words);
    g_auto(GStrv) key = g_strv_builder_end(words);
    g_autofree char *digest = hl_digest_words(key);
    return g_build_filename(HL_STORE_FOLDER, "rosters", digest, NULL);
}

static char *path_of(const char *folder, const char *name)
{
    g_autofree char *escaped = g_uri_escape_string(name ? name : "", NULL, TRUE);
    return g_strdup_printf("%s/%s%s", folder, name ? "saved-" : "last", escaped);
}

GStrv hl_roster_read(const HlTarget *target, const char *name)
{
    g_autofree char *folder = folder_of(target);
    g_autofree char *path = path_of(folder, name);
    g_autofree char *text = NULL;
    return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : "", "\n", -1);
}

HlRoster hl_roster_of(const HlTarget *target)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < target->units->len; i++)
        g_string_append_printf(text, "%s\n", hl_at(target->units, HlUnit, i)->label);
    return (HlRoster){folder_of(target), g_string_free(text, FALSE)};
}

void hl_roster_clear(HlRoster *roster)
{
    g_clear_pointer(&roster->folder, g_free);
    g_clear_pointer(&roster->text, g_free);
}

static gboolean write_as(const HlRoster *roster, const char *name, GError **error)
{
    g_autofree char *path = path_of(roster->folder, name);
    return hl_write_file(path, roster->text, strlen(roster->text), error);
}

gboolean hl_roster_write(const HlRoster *roster, const char *name, GError **error)
{
    if (g_mkdir_with_parents(roster->folder, 0777) != 0)
        return hl_fail_errno(error, "cannot make %s", roster->folder);
    return write_as(roster, NULL, error) && (!name || write_as(roster, name, error));
}
