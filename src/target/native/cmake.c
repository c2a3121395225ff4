/* CMake: the user's options are the entries of their cache, and the products come from the file API. */
#include "base/files.h"
#include "base/spelling.h"
#include "target/native/private.h"

#define API ".cmake/api/v1"
#define INCLUDED "hotloupe.cmake"

/* A line of CMakeCache.txt is NAME:TYPE=VALUE. */
typedef struct {
    const char *name;
    const char *type;
    const char *value;
} Entry;

typedef struct {
    char *text;
    GArray *entries;
} Cache;

static void clear_cache(Cache *cache)
{
    g_free(cache->text);
    g_array_unref(cache->entries);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cache, clear_cache)

/* Empty if `folder` is NULL or has no cache. */
static Cache read_cache(const char *folder)
{
    Cache cache = {.entries = hl_array_new(Entry)};
    g_autofree char *path = folder ? g_build_filename(folder, "CMakeCache.txt", NULL) : NULL;
    if (path)
        g_file_get_contents(path, &cache.text, NULL, NULL);
    for (char *rest = cache.text, *line; (line = strsep(&rest, "\r\n"));) {
        char *head = strsep(&line, "=");
        char *colon = strrchr(head, ':');
        if (!line || !colon || strchr("#/\"", head[0]))
            continue;
        *colon = '\0';
        hl_push(cache.entries, Entry, head, colon + 1, line);
    }
    return cache;
}

/* "" if there is no such entry. */
static const char *value_of(const Cache *cache, const char *name)
{
    for (guint i = 0; i < cache->entries->len; i++)
        if (strcmp(hl_at(cache->entries, Entry, i)->name, name) == 0)
            return hl_at(cache->entries, Entry, i)->value;
    return "";
}

static gboolean is_optimised(const Cache *cache)
{
    g_autofree char *type = g_ascii_strdown(value_of(cache, "CMAKE_BUILD_TYPE"), -1);
    return g_strv_contains((const char *[]){"release", "relwithdebinfo", "minsizerel", NULL}, type);
}

static gboolean is_top(const char *text)
{
    return g_regex_match_simple("^(\xef\xbb\xbf)?\\s*cmake_minimum_required\\s*\\(", text,
                                G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0) &&
           g_regex_match_simple("^\\s*project\\s*\\(", text,
                                G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0);
}

static guint rate_folder(const char *folder, const char *root)
{
    g_auto(Cache) cache = read_cache(folder);
    return hl_is_same_file(value_of(&cache, "CMAKE_HOME_DIRECTORY"), root) ? 1 + is_optimised(&cache) : 0;
}

/* Not what CMake works out for itself, nor what would make our build write into the user's folder. */
static gboolean is_option(const Entry *entry)
{
    static const char *const ours[] = {"CMAKE_MAKE_PROGRAM",    "CMAKE_CONFIGURATION_TYPES",
                                       "CMAKE_PROJECT_INCLUDE", "CMAKE_*_OUTPUT_DIRECTORY*",
                                       "*_OUTPUT_PATH",         "*_BINARY_DIR",
                                       "FETCHCONTENT_BASE_DIR", "CMAKE_EXPORT_COMPILE_COMMANDS",
                                       "CMAKE_BUILD_TYPE"};
    for (guint i = 0; i < G_N_ELEMENTS(ours); i++)
        if (hl_wildcard_matches(ours[i], entry->name))
            return FALSE;
    return strcmp(entry->type, "INTERNAL") != 0 && strcmp(entry->type, "STATIC") != 0;
}

/* What FetchContent has downloaded for the user's build serves ours too. */
static void add_option(GStrvBuilder *words, const Entry *entry, const Cache *cache)
{
    static const char fetched[] = "FETCHCONTENT_SOURCE_DIR_";
    g_autofree char *source = NULL;
    if (g_str_has_prefix(entry->name, fetched) && !*entry->value) {
        g_autofree char *name = g_ascii_strdown(entry->name + strlen(fetched), -1);
        source = g_strdup_printf("%s/%s-src", value_of(cache, "FETCHCONTENT_BASE_DIR"), name);
    }
    const char *value = source && g_file_test(source, G_FILE_TEST_IS_DIR) ? source : entry->value;
    if (strcmp(entry->type, "UNINITIALIZED") == 0)
        hl_add_word(words, "-D%s=%s", entry->name, value);
    else
        hl_add_word(words, "-D%s:%s=%s", entry->name, entry->type, value);
}

/* The first preset that is named for a release, or else the first; or NULL. CMake lists each as `  "NAME" -
 * ...`. */
static char *choose_preset(const HlConfiguration *configuration)
{
    g_autofree char *shared = g_build_filename(configuration->root, "CMakePresets.json", NULL);
    g_autofree char *personal = g_build_filename(configuration->root, "CMakeUserPresets.json", NULL);
    if (!g_file_test(shared, G_FILE_TEST_EXISTS) && !g_file_test(personal, G_FILE_TEST_EXISTS))
        return NULL;
    HlSpawn spawn = {(const char *const[]){"cmake", "--list-presets", NULL}, .folder = configuration->root};
    g_autoptr(HlSpawned) listed = hl_spawn(&spawn, configuration->sink, NULL);
    char *first = NULL;
    for (char *rest = listed ? listed->out->str : NULL, *line; (line = strsep(&rest, "\n"));) {
        if (!g_str_has_prefix(line, "  \""))
            continue;
        char *name = g_strdelimit(line + strlen("  \""), "\"", '\0');
        if (strcasestr(name, "rel"))
            return g_strdup(name);
        first = first ? first : name;
    }
    return g_strdup(first);
}

/* CMake reads this after each project(). So the user's own flags stay as they are, wherever they come from.
 */
static char *make_included_file(const HlConfiguration *configuration, const Cache *user)
{
    GString *text = g_string_new(NULL);
    if (*value_of(user, "CMAKE_PROJECT_INCLUDE"))
        g_string_append_printf(text, "include([==[%s]==])\n", value_of(user, "CMAKE_PROJECT_INCLUDE"));
    g_autofree char *flags = hl_shell_command(configuration->flags);
    g_string_append_printf(text,
                           "if(NOT HOTLOUPE_HAS_FLAGS)\n  set(HOTLOUPE_HAS_FLAGS ON)\n"
                           "  foreach(language C CXX)\n"
                           "    string(TOUPPER \"CMAKE_${language}_FLAGS_${CMAKE_BUILD_TYPE}\" variable)\n"
                           "    string(APPEND ${variable} [==[ %s]==])\n"
                           "  endforeach()\n"
                           "  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-g>)\nendif()\n",
                           flags);
    return g_string_free(text, FALSE);
}

static GStrv make_command(const HlConfiguration *configuration, const Cache *user, const char *preset)
{
    g_autofree char *ninja = g_find_program_in_path("ninja");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    hl_add_words(words,
                 (char *[]){"cmake", "-S", (char *)configuration->root, "-B", (char *)configuration->folder,
                            "-G", ninja ? "Ninja" : "Unix Makefiles", "--no-warn-unused-cli", NULL});
    if (preset)
        hl_add_word(words, "--preset=%s", preset);
    for (guint i = 0; i < user->entries->len; i++)
        if (is_option(hl_at(user->entries, Entry, i)))
            add_option(words, hl_at(user->entries, Entry, i), user);
    if (!preset)
        hl_add_word(words, "-DCMAKE_BUILD_TYPE=%s",
                    is_optimised(user) ? value_of(user, "CMAKE_BUILD_TYPE") : "Release");
    hl_add_word(words, "-DCMAKE_PROJECT_INCLUDE=%s/" INCLUDED, configuration->folder);
    g_strv_builder_add(words, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
    return g_strv_builder_end(words);
}

static gboolean write_own_file(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    return (g_mkdir_with_parents(parent, 0777) == 0 || hl_fail_errno(error, "cannot make %s", parent)) &&
           hl_write_file(path, text, strlen(text), error);
}

static gboolean configure(const HlConfiguration *configuration, GError **error)
{
    const char *folder = configuration->folder;
    g_auto(Cache) user = read_cache(configuration->user_folder);
    g_autofree char *preset = configuration->preset        ? g_strdup(configuration->preset)
                              : configuration->user_folder ? NULL
                                                           : choose_preset(configuration);
    g_auto(GStrv) command = make_command(configuration, &user, preset);
    g_autofree char *included = make_included_file(configuration, &user);
    g_autoptr(GString) stamp = g_string_new(included);
    for (const char *const *name = (const char *[]){"CMakePresets.json", "CMakeUserPresets.json", NULL};
         preset && *name; name++) {
        g_autofree char *path = g_build_filename(configuration->root, *name, NULL);
        hl_append_file_stamp(stamp, path);
    }
    g_autofree char *typed = hl_shell_command(command);
    char *description[] = {typed, stamp->str, NULL};
    /* A list of products is only as new as the last configuration. */
    if (hl_native_is_configured(folder, description))
        return hl_native_run(
            configuration,
            (char *[]){"cmake", "--build", (char *)folder, "--target",
                       strcmp(command[6], "Ninja") == 0 ? "build.ninja" : "cmake_check_build_system", NULL},
            NULL, error);

    hl_say(configuration->sink, HL_SAY_STATUS, "configuring with CMake%s%s",
           preset                       ? ", with the preset "
           : configuration->user_folder ? ", with the options of "
                                        : "",
           preset                       ? preset
           : configuration->user_folder ? hl_path_short(configuration->user_folder)
                                        : "");
    hl_remove_tree(folder);
    if (!write_own_file(folder, INCLUDED, included, error) ||
        !write_own_file(folder, API "/query/codemodel-v2", "", error) ||
        !hl_native_run(configuration, command, NULL, error))
        return FALSE;
    g_auto(Cache) made = read_cache(folder);
    char *optimise[] = {"cmake", "-DCMAKE_BUILD_TYPE=Release", (char *)folder, NULL};
    return (is_optimised(&made) || hl_native_run(configuration, optimise, NULL, error)) &&
           hl_native_mark_configured(folder, description, error);
}

static void add_product(const HlConfiguration *configuration, json_object *target, GArray *products)
{
    const char *type = hl_member_text(target, "type");
    const char *artifact = hl_member_text(hl_member_at(target, "artifacts", 0), "path");
    HlProductKind kind = strcmp(type, "EXECUTABLE") == 0       ? HL_PRODUCT_PROGRAM
                         : strcmp(type, "STATIC_LIBRARY") == 0 ? HL_PRODUCT_STATIC
                                                               : HL_PRODUCT_SHARED;
    if (!*artifact || strcmp(type, "OBJECT_LIBRARY") == 0)
        return;
    g_autoptr(GStrvBuilder) sources = g_strv_builder_new();
    json_object *source;
    for (gsize i = 0; (source = hl_member_at(target, "sources", i)); i++) {
        g_autofree char *path = g_canonicalize_filename(hl_member_text(source, "path"), configuration->root);
        g_strv_builder_add(sources, path);
    }
    /* A path is absolute only if it lies outside the project. */
    const char *home = hl_member_text(json_object_object_get(target, "paths"), "source");
    const char *name = hl_member_text(target, "name");
    hl_push(products, HlProduct, g_strdup(name), g_strdup(name),
            g_canonicalize_filename(artifact, configuration->folder), kind, g_strv_builder_end(sources),
            g_path_is_absolute(home) || strstr(home, "_deps/"));
}

/* Of several indexes, the one with the greatest name is the newest. */
static HlDocument *read_code_model(const char *replies)
{
    g_autoptr(GDir) entries = g_dir_open(replies, 0, NULL);
    g_autofree char *newest = NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (g_str_has_prefix(name, "index-") && g_strcmp0(name, newest) > 0) {
            g_free(newest);
            newest = g_strdup(name);
        }
    }
    g_autoptr(HlDocument) index = newest ? hl_native_read_json(replies, newest) : NULL;
    json_object *reply = json_object_object_get(json_object_object_get(index, "reply"), "codemodel-v2");
    return reply ? hl_native_read_json(replies, hl_member_text(reply, "jsonFile")) : NULL;
}

static gboolean list_products(const HlConfiguration *configuration, GArray *products, GError **error)
{
    g_autofree char *replies = g_build_filename(configuration->folder, API "/reply", NULL);
    g_autoptr(HlDocument) model = read_code_model(replies);
    if (!model)
        return hl_fail(error, HL_ERROR_FAILED,
                       "CMake did not describe the project\nhotloupe needs CMake 3.15 or later");
    json_object *reference;
    for (gsize i = 0; (reference = hl_member_at(hl_member_at(model, "configurations", 0), "targets", i));
         i++) {
        g_autoptr(HlDocument) target = hl_native_read_json(replies, hl_member_text(reference, "jsonFile"));
        add_product(configuration, target, products);
    }
    return TRUE;
}

const HlBuildSystem hl_cmake = {"CMake", "CMakeLists.txt", is_top, rate_folder, configure, list_products};
