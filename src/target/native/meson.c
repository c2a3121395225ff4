/* Meson: the user's options are those of their `meson setup`, and the products come from its introspection.
 */
#include "base/files.h"
#include "target/native/private.h"

#define OPTIONS "meson-info/intro-buildoptions.json"
#define TARGETS "meson-info/intro-targets.json"

static const struct {
    const char *name;
    const char *compiler_variable;
    const char *flags_variable;
} languages[] = {{"c", "CC", "CFLAGS"}, {"cpp", "CXX", "CXXFLAGS"}};

static gboolean is_top(const char *text)
{
    return g_regex_match_simple("^(\xef\xbb\xbf)?\\s*project\\s*\\(", text, G_REGEX_RAW | G_REGEX_MULTILINE,
                                0);
}

/* NULL if there is no such option. */
static json_object *value_of(json_object *options, const char *name)
{
    json_object *option;
    for (gsize i = 0; (option = hl_item_at(options, i)); i++)
        if (strcmp(hl_member_text(option, "name"), name) == 0)
            return json_object_object_get(option, "value");
    return NULL;
}

static gboolean is_optimised(const char *folder)
{
    g_autoptr(HlDocument) options = hl_native_read_json(folder, OPTIONS);
    return g_strv_contains((const char *[]){"2", "3", "s", NULL},
                           hl_text_of(value_of(options, "optimization")));
}

/* A build for a sanitizer or for coverage is not what the user ships. */
static guint rate_folder(const char *folder, const char *root)
{
    g_autoptr(HlDocument) info = hl_native_read_json(folder, "meson-info/meson-info.json");
    if (!hl_is_same_file(hl_member_text(json_object_object_get(info, "directories"), "source"), root))
        return 0;
    g_autoptr(HlDocument) options = hl_native_read_json(folder, OPTIONS);
    gboolean is_plain = !strstr(json_object_to_json_string(value_of(options, "b_sanitize")), "address") &&
                        !json_object_get_boolean(value_of(options, "b_coverage"));
    return 1 + (is_plain && is_optimised(folder));
}

/* The machine files are a list in Python's syntax. */
static void add_machine_files(GStrvBuilder *words, GKeyFile *given, const char *key, const char *option)
{
    g_autofree char *list = g_key_file_get_value(given, "properties", key, NULL);
    g_autoptr(HlDocument) files = list ? json_tokener_parse(list) : NULL;
    json_object *file;
    for (gsize i = 0; (file = hl_item_at(files, i)); i++)
        hl_add_word(words, "%s=%s", option, hl_text_of(file));
}

/* Meson keeps the options that were given to it, as opposed to those that are the project's defaults. */
static void add_user_options(GStrvBuilder *words, const char *user_folder)
{
    static const char *const ours[] = {"backend", "b_sanitize", "b_coverage", "c_args", "cpp_args", NULL};
    g_autofree char *path = g_build_filename(user_folder, "meson-private/cmd_line.txt", NULL);
    g_autoptr(GKeyFile) given = g_key_file_new();
    g_key_file_load_from_file(given, path, G_KEY_FILE_NONE, NULL);
    g_auto(GStrv) names = g_key_file_get_keys(given, "options", NULL, NULL);
    gboolean keeps_level = is_optimised(user_folder);
    for (char **name = names; name && *name; name++) {
        g_autofree char *value = g_key_file_get_value(given, "options", *name, NULL);
        gboolean sets_level =
            g_strv_contains((const char *[]){"buildtype", "optimization", "debug", NULL}, *name);
        if (!g_strv_contains(ours, *name) && (keeps_level || !sets_level))
            hl_add_word(words, "-D%s=%s", *name, value);
    }
    add_machine_files(words, given, "native_file", "--native-file");
    add_machine_files(words, given, "cross_file", "--cross-file");
}

static char *join_words(json_object *list)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    json_object *word;
    for (gsize i = 0; (word = hl_item_at(list, i)); i++)
        g_strv_builder_add(builder, hl_text_of(word));
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return hl_shell_command(words);
}

/* NULL if no target is in that language. */
static json_object *compiler_of(json_object *targets, const char *language)
{
    json_object *target;
    json_object *group;
    for (gsize i = 0; (target = hl_item_at(targets, i)); i++)
        for (gsize j = 0; (group = hl_member_at(target, "target_sources", j)); j++)
            if (strcmp(hl_member_text(group, "language"), language) == 0)
                return json_object_object_get(group, "compiler");
    return NULL;
}

/* The compilers and their flags go through the environment, as Meson refuses options for a language that the
 * project lacks. */
static void add_variables(GStrvBuilder *words, const HlConfiguration *configuration)
{
    const char *user_folder = configuration->user_folder;
    g_autoptr(HlDocument) options = user_folder ? hl_native_read_json(user_folder, OPTIONS) : NULL;
    g_autoptr(HlDocument) targets = user_folder ? hl_native_read_json(user_folder, TARGETS) : NULL;
    g_autofree char *more = hl_shell_command(configuration->flags);
    for (guint i = 0; i < G_N_ELEMENTS(languages); i++) {
        g_autofree char *option = g_strconcat(languages[i].name, "_args", NULL);
        g_autofree char *compiler = join_words(compiler_of(targets, languages[i].name));
        g_autofree char *flags = user_folder ? join_words(value_of(options, option))
                                             : g_strdup(g_getenv(languages[i].flags_variable));
        if (*compiler)
            hl_add_word(words, "%s=%s", languages[i].compiler_variable, compiler);
        hl_add_word(words, "%s=%s -g %s", languages[i].flags_variable, flags ? flags : "", more);
    }
}

static gboolean configure(const HlConfiguration *configuration, GError **error)
{
    char *folder = (char *)configuration->folder;
    if (configuration->preset)
        return hl_fail(error, HL_ERROR_USAGE, "--profile names a preset of CMake, and Meson has none");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_variables(words, configuration);
    g_auto(GStrv) variables = g_strv_builder_end(words);
    hl_add_words(words, (char *[]){"meson", "setup", folder, NULL});
    if (configuration->user_folder)
        add_user_options(words, configuration->user_folder);
    g_auto(GStrv) command = g_strv_builder_end(words);
    g_autofree char *typed_variables = hl_shell_command(variables);
    g_autofree char *typed = hl_shell_command(command);
    char *description[] = {typed_variables, typed, NULL};
    /* A list of products is only as new as the last configuration. */
    char *refresh[] = {"ninja", "-C", folder, "build.ninja", NULL};
    if (hl_native_is_configured(folder, description))
        return hl_native_run(configuration, refresh, NULL, error);

    hl_say(configuration->sink, HL_SAY_STATUS, "configuring with Meson%s%s",
           configuration->user_folder ? ", with the options of " : "",
           configuration->user_folder ? hl_path_short(configuration->user_folder) : "");
    g_auto(GStrv) environment = g_get_environ();
    for (char **variable = variables; *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    hl_remove_tree(folder);
    if (!hl_native_run(configuration, command, environment, error))
        return FALSE;
    char *optimise[] = {"meson", "configure", folder, "-Dbuildtype=release", NULL};
    return (is_optimised(folder) || (hl_native_run(configuration, optimise, environment, error) &&
                                     hl_native_run(configuration, refresh, environment, error))) &&
           hl_native_mark_configured(folder, description, error);
}

static GStrv sources_of(json_object *target)
{
    g_autoptr(GStrvBuilder) sources = g_strv_builder_new();
    json_object *group;
    json_object *source;
    for (gsize i = 0; (group = hl_member_at(target, "target_sources", i)); i++)
        for (gsize j = 0; (source = hl_member_at(group, "sources", j)); j++)
            g_strv_builder_add(sources, hl_text_of(source));
    return g_strv_builder_end(sources);
}

static gboolean list_products(const HlConfiguration *configuration, GArray *products, GError **error)
{
    g_autoptr(HlDocument) targets = hl_native_read_json(configuration->folder, TARGETS);
    if (!targets)
        return hl_fail(error, HL_ERROR_FAILED, "Meson did not describe the project");
    json_object *target;
    for (gsize i = 0; (target = hl_item_at(targets, i)); i++) {
        const char *type = hl_member_text(target, "type");
        const char *path = hl_text_of(hl_member_at(target, "filename", 0));
        HlProductKind kind = strcmp(type, "executable") == 0       ? HL_PRODUCT_PROGRAM
                             : g_str_has_prefix(type, "shared ")   ? HL_PRODUCT_SHARED
                             : strcmp(type, "static library") == 0 ? HL_PRODUCT_STATIC
                                                                   : HL_PRODUCT_KINDS;
        if (kind != HL_PRODUCT_KINDS && hl_path_is_under(path, configuration->folder))
            hl_push(products, HlProduct, g_strdup(hl_member_text(target, "name")),
                    g_strdup(path + strlen(configuration->folder) + 1), g_strdup(path), kind,
                    sources_of(target), *hl_member_text(target, "subproject") != '\0');
    }
    return TRUE;
}

const HlBuildSystem hl_meson = {"Meson", "meson.build", is_top, rate_folder, configure, list_products};
