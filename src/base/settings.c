/* The table of settings, and the reading of their file. */
#include "base/settings.h"

#include "base/error.h"

#include <ini.h>

typedef struct {
    const char *key;
    const char *fallback;
    gboolean is_count;
} Setting;

static const Setting known[] = {
    {"annotate.disassemblers", "zydis,llvm,capstone,objdump", FALSE},
    {"annotate.objdump", "", FALSE},
    {"debug.dirs", "", FALSE},
    {"own.exclude", "", FALSE},
    {"own.include", "", FALSE},
    {"store.keep", "20", TRUE},
};

struct HlSettings {
    char *values[G_N_ELEMENTS(known)];
};

typedef struct {
    HlSettings *settings;
    HlSink *sink;
    const char *path;
} Loading;

static int index_of(const char *key)
{
    for (guint i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_ascii_strcasecmp(known[i].key, key) == 0)
            return (int)i;
    return -1;
}

HlSettings *hl_settings_new(void)
{
    return g_new0(HlSettings, 1);
}

void hl_settings_free(HlSettings *settings)
{
    for (guint i = 0; i < G_N_ELEMENTS(known); i++)
        g_free(settings->values[i]);
    g_free(settings);
}

gboolean hl_settings_set(HlSettings *settings, const char *key, const char *value, GError **error)
{
    int index = index_of(key);
    if (index < 0)
        return hl_fail(error, HL_ERROR_USAGE, "there is no setting '%s'", key);
    if (known[index].is_count && !g_ascii_string_to_unsigned(value, 10, 1, G_MAXINT, NULL, NULL))
        return hl_fail(error, HL_ERROR_USAGE, "%s must be a whole number from 1 up, not '%s'", key, value);
    g_free(settings->values[index]);
    settings->values[index] = g_strdup(value);
    return TRUE;
}

static int load_entry(void *data, const char *section, const char *name, const char *value)
{
    const Loading *loading = data;
    g_autofree char *key = *section ? g_strconcat(section, ".", name, NULL) : g_strdup(name);
    g_autoptr(GError) error = NULL;
    if (!hl_settings_set(loading->settings, key, value, &error))
        hl_warn(loading->sink, "settings", "%s: %s; that line is ignored", loading->path, error->message);
    return TRUE;
}

gboolean hl_settings_load(HlSettings *settings, HlSink *sink, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_user_config_dir(), "hotloupe", "config", NULL);
    Loading loading = {settings, sink, path};
    int bad_line = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? ini_parse(path, load_entry, &loading) : 0;
    if (bad_line < 0)
        return hl_fail_errno(error, "cannot read %s", path);
    if (bad_line > 0)
        return hl_fail(error, HL_ERROR_FAILED, "%s:%d: expected '[section]' or 'name = value'", path,
                       bad_line);
    return TRUE;
}

const char *hl_settings_get(const HlSettings *settings, const char *key)
{
    int index = index_of(key);
    g_assert(index >= 0);
    return settings->values[index] ? settings->values[index] : known[index].fallback;
}

guint hl_settings_get_count(const HlSettings *settings, const char *key)
{
    return (guint)g_ascii_strtoull(hl_settings_get(settings, key), NULL, 10);
}

GStrv hl_settings_get_list(const HlSettings *settings, const char *key)
{
    g_auto(GStrv) items = g_strsplit(hl_settings_get(settings, key), ",", -1);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (char **item = items; *item; item++)
        if (*g_strstrip(*item))
            g_strv_builder_add(list, *item);
    return g_strv_builder_end(list);
}
