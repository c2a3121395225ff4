/* Keeps a key file for each program, named after a digest of the program's path. */
#include "target/remembered.h"

#include "base/cache.h"
#include "base/files.h"
#include "base/spawn.h"
#include "target/kind.h"

#include <stdlib.h>
#include <unistd.h>

#define GROUP "target"

typedef enum { FLAG, TEXT, LIST } FieldType;

/* A member of HlBuildOptions, and the option that sets it. */
typedef struct {
    const char *option;
    FieldType type;
    gsize offset;
} Field;

#define AT(member) offsetof(HlBuildOptions, member)

static const Field fields[] = {
    {"--package", TEXT, AT(package)},
    {"--workspace", FLAG, AT(workspace)},
    {"--bin", TEXT, AT(named[HL_CARGO_BIN])},
    {"--bench", TEXT, AT(named[HL_CARGO_BENCH])},
    {"--example", TEXT, AT(named[HL_CARGO_EXAMPLE])},
    {"--test", TEXT, AT(named[HL_CARGO_TEST])},
    {"--lib", FLAG, AT(every[HL_CARGO_LIB])},
    {"--bins", FLAG, AT(every[HL_CARGO_BIN])},
    {"--benches", FLAG, AT(every[HL_CARGO_BENCH])},
    {"--examples", FLAG, AT(every[HL_CARGO_EXAMPLE])},
    {"--tests", FLAG, AT(every[HL_CARGO_TEST])},
    {"--features", LIST, AT(features)},
    {"--all-features", FLAG, AT(all_features)},
    {"--no-default-features", FLAG, AT(no_default_features)},
    {"--profile", TEXT, AT(profile)},
    {"--release", FLAG, AT(release)},
    {"--manifest-path", TEXT, AT(manifest_path)},
    {"--target-dir", TEXT, AT(target_dir)},
    {"--config", LIST, AT(configs)},
    {"--locked", FLAG, AT(locked)},
    {"--offline", FLAG, AT(offline)},
    {"--frozen", FLAG, AT(frozen)},
    {"--target", TEXT, AT(triple)},
    {"--target-cpu", TEXT, AT(cpu)},
    {"--runtime", TEXT, AT(runtime)},
    {"--cflags", TEXT, AT(flags)},
};

static const char *const build_variables[] = {
    "CC", "CXX", "RUSTC", "RUSTFLAGS", "RUSTUP_TOOLCHAIN", "CARGO_TARGET_DIR", NULL};

void hl_build_options_spell(const HlBuildOptions *options, GStrvBuilder *words)
{
    for (const Field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        gconstpointer member = (const char *)options + field->offset;
        if (field->type == FLAG && *(const gboolean *)member)
            g_strv_builder_add(words, field->option);
        if (field->type == TEXT && *(const char *const *)member)
            hl_add_word(words, "%s=%s", field->option, *(const char *const *)member);
        const GPtrArray *list = field->type == LIST ? *(GPtrArray *const *)member : NULL;
        for (guint i = 0; list && i < list->len; i++)
            hl_add_word(words, "%s=%s", field->option, (const char *)list->pdata[i]);
    }
}

/* The reverse of hl_build_options_spell, for one word. */
static void read_option(HlRememberedTarget *target, const char *word)
{
    gsize length = strcspn(word, "=");
    char *value = g_string_chunk_insert(target->strings, word[length] ? word + length + 1 : "");
    for (const Field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        if (strlen(field->option) != length || strncmp(field->option, word, length) != 0)
            continue;
        gpointer member = (char *)&target->request.build + field->offset;
        if (field->type == FLAG)
            *(gboolean *)member = TRUE;
        else if (field->type == TEXT)
            *(const char **)member = value;
        else
            g_ptr_array_add(*(GPtrArray **)member, value);
    }
}

static char *entry_for(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *digest = hl_digest_words((char *[]){real ? real : (char *)path, NULL});
    return hl_cache_entry("targets", digest);
}

static void set_list(GKeyFile *file, const char *key, GStrvBuilder *builder)
{
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_key_file_set_string_list(file, GROUP, key, (const char *const *)words, g_strv_length(words));
}

void hl_target_remember(const HlTargetRequest *request, const char *path)
{
    if (!hl_target_is_built(request->name) && !hl_build_options_name_cargo(&request->build))
        return;
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autofree char *folder = g_get_current_dir();
    g_key_file_set_string(file, GROUP, "name", request->name);
    g_key_file_set_string(file, GROUP, "folder", folder);

    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    hl_build_options_spell(&request->build, options);
    set_list(file, "options", options);

    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    for (const char *const *name = build_variables; *name; name++)
        if (g_getenv(*name))
            hl_add_word(variables, "%s=%s", *name, g_getenv(*name));
    set_list(file, "variables", variables);

    g_autofree char *entry = entry_for(path);
    g_autofree char *category = g_path_get_dirname(entry);
    if (g_mkdir_with_parents(category, 0700) == 0)
        g_key_file_save_to_file(file, entry, NULL);
}

HlRememberedTarget *hl_target_recall(const char *path)
{
    g_autofree char *entry = entry_for(path);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_file(file, entry, G_KEY_FILE_NONE, NULL))
        return NULL;
    g_autofree char *name = g_key_file_get_string(file, GROUP, "name", NULL);
    g_autofree char *folder = g_key_file_get_string(file, GROUP, "folder", NULL);
    g_auto(GStrv) options = g_key_file_get_string_list(file, GROUP, "options", NULL, NULL);
    g_auto(GStrv) variables = g_key_file_get_string_list(file, GROUP, "variables", NULL, NULL);
    if (!name || !folder || !options || !variables)
        return NULL;
    HlRememberedTarget *target = g_new0(HlRememberedTarget, 1);
    target->strings = g_string_chunk_new(256);
    target->folder = g_string_chunk_insert(target->strings, folder);
    target->variables = g_steal_pointer(&variables);
    target->request.name = g_string_chunk_insert(target->strings, name);
    target->request.purpose = HL_PURPOSE_RUN;
    target->request.build.features = g_ptr_array_new();
    target->request.build.configs = g_ptr_array_new();
    for (char **word = options; *word; word++)
        read_option(target, *word);
    return target;
}

void hl_remembered_target_free(HlRememberedTarget *target)
{
    g_ptr_array_unref(target->request.build.features);
    g_ptr_array_unref(target->request.build.configs);
    g_strfreev(target->variables);
    g_string_chunk_free(target->strings);
    g_free(target);
}

gboolean hl_remembered_target_enter(const HlRememberedTarget *target, GError **error)
{
    if (chdir(target->folder) != 0)
        return hl_fail_errno(error, "cannot enter %s, where the program was built", target->folder);
    for (const char *const *name = build_variables; *name; name++) {
        const char *value = g_environ_getenv(target->variables, *name);
        if (value)
            g_setenv(*name, value, TRUE);
        else
            g_unsetenv(*name);
    }
    return TRUE;
}
