/* Finds how a CMake or Meson project compiles a file, in its compile_commands.json. */
#include "base/files.h"
#include "target/members.h"
#include "target/source/private.h"

#include <sys/stat.h>
#include <unistd.h>

#define DATABASE "compile_commands.json"
#define MAX_DATABASE_SIZE ((guint64)1000 * 1000 * 1000)

/* As in out/build/release. */
#define BUILD_FOLDER_DEPTH 3

typedef struct {
    const char *file;
    HlSink *sink;
    GStrv command;
    char *folder;
    char *database;
    gboolean is_optimised;
    gint64 modified;
} Search;

static gboolean is_same_file(const char *path, const char *folder, const char *file)
{
    if (strcmp(hl_path_base(path), hl_path_base(file)) != 0)
        return FALSE;
    g_autofree char *absolute = g_canonicalize_filename(path, g_path_is_absolute(folder) ? folder : NULL);
    return hl_is_same_file(absolute, file);
}

static GStrv words_of(json_object *entry)
{
    GStrv words = NULL;
    if (!hl_member_at(entry, "arguments", 0))
        return g_shell_parse_argv(hl_member_text(entry, "command"), NULL, &words, NULL) ? words : NULL;
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    json_object *word;
    for (gsize i = 0; (word = hl_member_at(entry, "arguments", i)); i++)
        g_strv_builder_add(arguments, hl_text_of(word));
    return g_strv_builder_end(arguments);
}

/* Leaves out the input, and all that would write into the project's build folder. */
static GStrv flags_of(char *const *words, const char *folder, const char *file)
{
    static const char *const with_value[] = {"-o", "-MF", "-MT", "-MQ", "-MJ", NULL};
    static const char *const alone[] = {"-c", "--", "-MD", "-MMD", "-MP", "ccache", "sccache", NULL};
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (; *words; words++) {
        if (g_strv_contains(with_value, *words))
            words += words[1] != NULL;
        else if (!g_strv_contains(alone, hl_path_base(*words)) && !g_str_has_prefix(*words, "-Wp,-M") &&
                 !g_str_has_prefix(*words, "-MF") && !g_str_has_prefix(*words, "-o") &&
                 !g_str_has_prefix(*words, "-save-temps") && !is_same_file(*words, folder, file))
            g_strv_builder_add(kept, *words);
    }
    return g_strv_builder_end(kept);
}

gboolean hl_flags_optimise(char *const *words)
{
    gboolean optimises = FALSE;
    for (; *words; words++)
        if (g_str_has_prefix(*words, "-O"))
            optimises = strcmp(*words, "-O0") != 0;
    return optimises;
}

static json_object *read_database(const Search *search, const char *path, gint64 *modified)
{
    /* It names a program that we will run, so one that a stranger left in /tmp does not count. */
    struct stat status;
    struct stat source;
    if (stat(path, &status) != 0 || stat(search->file, &source) != 0 ||
        (status.st_uid != geteuid() && status.st_uid != source.st_uid))
        return NULL;
    g_autoptr(GBytes) bytes = hl_map_file(path, MAX_DATABASE_SIZE, modified, NULL);
    gsize size = 0;
    const char *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    g_autofree char *text = g_strndup(data ? data : "", size);
    json_object *entries = json_tokener_parse(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0));
    if (!json_object_is_type(entries, json_type_array))
        hl_warn(search->sink, "compile-commands",
                "%s is not a JSON list of commands, so its flags are not used", path);
    return entries;
}

/* Of several builds, an optimised one is best, and then the newest. */
static void search_database(Search *search, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, DATABASE, NULL);
    gint64 modified = 0;
    g_autoptr(HlDocument) entries = read_database(search, path, &modified);
    json_object *entry;
    for (gsize i = 0; (entry = hl_item_at(entries, i)); i++) {
        g_autofree char *directory = g_canonicalize_filename(hl_member_text(entry, "directory"), folder);
        g_auto(GStrv) words =
            is_same_file(hl_member_text(entry, "file"), directory, search->file) ? words_of(entry) : NULL;
        g_auto(GStrv) command = words ? flags_of(words, directory, search->file) : NULL;
        if (!command || !*command)
            continue;
        int order = HL_COMPARE(hl_flags_optimise(command), search->is_optimised);
        if (search->command && (order ? order < 0 : modified <= search->modified))
            continue;
        g_strfreev(search->command);
        g_free(search->folder);
        g_free(search->database);
        search->is_optimised = hl_flags_optimise(command);
        search->command = g_steal_pointer(&command);
        search->folder = g_steal_pointer(&directory);
        search->database = g_strdup(path);
        search->modified = modified;
    }
}

static gboolean has_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void search_below(Search *search, const char *folder, guint depth)
{
    search_database(search, folder);
    g_autoptr(GDir) entries = depth > 0 ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        gboolean holds_builds = g_str_has_prefix(name, "build") || strcmp(name, "out") == 0;
        search_below(search, path, holds_builds ? depth - 1 : 0);
    }
}

GStrv hl_project_command(const char *file, const char *compiled_in, HlSink *sink, char **folder)
{
    Search search = {file, sink};
    g_autofree char *place = g_strdup(file);
    if (compiled_in)
        search_database(&search, compiled_in);
    for (char *slash; !search.command && (slash = strrchr(place, '/'));) {
        *slash = '\0';
        gboolean is_project = has_file(place, "CMakeLists.txt") || has_file(place, "meson.build");
        g_autofree char *usual = g_strconcat(place, "/build", NULL);
        search_below(&search, *place ? place : "/", is_project ? BUILD_FOLDER_DEPTH : 0);
        if (!is_project)
            search_database(&search, usual);
    }
    g_autofree char *database = search.database;
    if (database && !compiled_in)
        hl_say(sink, HL_SAY_STATUS, "building with the flags in %s", hl_path_short(database));
    *folder = search.folder;
    return search.command;
}
