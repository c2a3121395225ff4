/* Runs CMake and Meson, and reads what they write. */
#include "base/files.h"
#include "target/native/private.h"

#define STAMP "hotloupe-configuration"

HlDocument *hl_native_read_json(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return json_object_from_file(path);
}

gboolean hl_native_run(const HlConfiguration *configuration, char *const *command, char *const *environment,
                       GError **error)
{
    HlSpawn spawn = {(const char *const *)command, environment, configuration->root};
    g_autoptr(HlSpawned) spawned = hl_spawn(&spawn, configuration->sink, error);
    if (!spawned) {
        hl_add_fix(error, HL_ERROR_FAILED, "this project needs it: sudo apt install %s", command[0]);
        return FALSE;
    }
    if (spawned->status == 0)
        return TRUE;
    hl_say(configuration->sink, HL_SAY_STATUS, "%s says:\n%s%s", command[0], spawned->out->str,
           spawned->err->str);
    return hl_fail(
        error, HL_ERROR_FAILED,
        "cannot configure the project; the message above says why\nif it needs options, configure a build "
        "folder with them once, and hotloupe will use the same");
}

static GStrv join_command(char *const *first, char *const *goals)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    hl_add_words(words, first);
    hl_add_words(words, goals);
    return g_strv_builder_end(words);
}

static gboolean is_up_to_date(const char *folder, char *const *goals)
{
    g_auto(GStrv) command = join_command((char *[]){"ninja", "-n", NULL}, goals);
    g_autoptr(HlSpawned) plan =
        hl_spawn(&(HlSpawn){(const char *const *)command, .folder = folder}, NULL, NULL);
    return plan && plan->status == 0 && strstr(plan->out->str, "no work to do");
}

int hl_native_make(const char *folder, char *const *goals, HlSink *sink, GError **error)
{
    g_autofree char *manifest = g_build_filename(folder, "build.ninja", NULL);
    gboolean has_ninja = g_file_test(manifest, G_FILE_TEST_EXISTS);
    if (has_ninja && is_up_to_date(folder, goals))
        return 0;
    g_autofree char *jobs = g_strdup_printf("-j%u", g_get_num_processors());
    g_auto(GStrv) command = join_command((char *[]){has_ninja ? "ninja" : "make", jobs, NULL}, goals);
    HlSpawn spawn = {(const char *const *)command, .folder = folder, .out = HL_STREAM_SHOW,
                     .err = HL_STREAM_SHOW};
    g_autoptr(HlSpawned) built = hl_spawn(&spawn, sink, error);
    return built ? built->status : -1;
}

gboolean hl_native_is_configured(const char *folder, char *const *words)
{
    g_autofree char *path = g_build_filename(folder, STAMP, NULL);
    g_autofree char *wanted = hl_shell_command(words);
    g_autofree char *found = NULL;
    return g_file_get_contents(path, &found, NULL, NULL) && strcmp(found, wanted) == 0;
}

gboolean hl_native_mark_configured(const char *folder, char *const *words, GError **error)
{
    g_autofree char *path = g_build_filename(folder, STAMP, NULL);
    g_autofree char *text = hl_shell_command(words);
    return hl_write_file(path, text, strlen(text), error);
}
