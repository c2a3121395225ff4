/* The table of settings, and their values. */
#include "base/settings.h"

#include "base/error.h"
#include "base/spelling.h"

const HlSetting hl_known_settings[] = {
    {"annotate.disassemblers", "zydis,llvm,capstone,objdump", HL_SETTING_TEXT,
     "the disassemblers to try, in order"},
    {"annotate.disassembler_style", "intel", HL_SETTING_SYNTAX, "the syntax of x86 listings: intel or att"},
    {"annotate.hide_src_code", "false", HL_SETTING_FLAG, "list assembly without its source"},
    {"annotate.objdump", "", HL_SETTING_TEXT, "the objdump to use"},
    {"debug.dirs", "", HL_SETTING_LIST, "more folders with debug files"},
    {"dotnet.monos", "", HL_SETTING_LIST, "more paths of Mono executables"},
    {"dotnet.roots", "", HL_SETTING_LIST, "more folders in which .NET is installed"},
    {"explain.llvm_mca", "", HL_SETTING_TEXT, "the llvm-mca to use; the default is the newest on PATH"},
    {"kernel.kcore", "", HL_SETTING_TEXT,
     "a core file with the kernel's code, to read instead of /proc/kcore"},
    {"kernel.vmlinux", "", HL_SETTING_TEXT, "the running kernel's ELF file"},
    {"own.exclude", "", HL_SETTING_LIST, "source that is not your own"},
    {"own.include", "", HL_SETTING_LIST, "source that is your own"},
    {"source.map", "", HL_SETTING_LIST, "where source has moved, as OLD=NEW"},
    {"store.keep", "20", HL_SETTING_COUNT, "how many recordings ./.hotloupe keeps"},
    {NULL},
};

struct HlSettings {
    char *values[G_N_ELEMENTS(hl_known_settings)];
    char *origins[G_N_ELEMENTS(hl_known_settings)];
};

static const char *const words_for_true[] = {"true", "yes", "on", "1", NULL};
static const char *const words_for_false[] = {"false", "no", "off", "0", NULL};

const HlSetting *hl_setting_find(const char *key, GError **error)
{
    for (const HlSetting *setting = hl_known_settings; setting->key; setting++)
        if (g_ascii_strcasecmp(setting->key, key) == 0)
            return setting;
    HlNearest nearest = {key};
    for (const HlSetting *setting = hl_known_settings; setting->key; setting++) {
        hl_nearest_offer(&nearest, setting->key, setting->key);
        hl_nearest_offer(&nearest, setting->key, strchr(setting->key, '.') + 1);
    }
    hl_fail(error, HL_ERROR_USAGE, "there is no setting '%s'", key);
    hl_nearest_suggest(&nearest, "", error);
    hl_add_fix(error, HL_ERROR_USAGE, "`hotloupe config` lists them");
    return NULL;
}

static gsize index_of(const char *key)
{
    const HlSetting *setting = hl_setting_find(key, NULL);
    g_assert(setting);
    return (gsize)(setting - hl_known_settings);
}

HlSettings *hl_settings_new(void)
{
    return g_new0(HlSettings, 1);
}

void hl_settings_free(HlSettings *settings)
{
    for (guint i = 0; i < G_N_ELEMENTS(hl_known_settings); i++) {
        g_free(settings->values[i]);
        g_free(settings->origins[i]);
    }
    g_free(settings);
}

/* What the value should have been, or NULL if it will do. */
static const char *fault_of(const HlSetting *setting, const char *value)
{
    if (setting->kind == HL_SETTING_COUNT && !g_ascii_string_to_unsigned(value, 10, 1, G_MAXINT, NULL, NULL))
        return "a whole number from 1 up";
    if (setting->kind == HL_SETTING_FLAG && !g_strv_contains(words_for_true, value) &&
        !g_strv_contains(words_for_false, value))
        return "true or false";
    if (setting->kind == HL_SETTING_SYNTAX && strcmp(value, "intel") != 0 && strcmp(value, "att") != 0)
        return "intel or att";
    return strcmp(setting->key, "source.map") == 0 && *value && !strchr(value + 1, '=') ? "OLD=NEW" : NULL;
}

gboolean hl_settings_set(HlSettings *settings, const char *key, const char *value, const char *origin,
                         GError **error)
{
    const HlSetting *setting = hl_setting_find(key, error);
    if (!setting)
        return FALSE;
    g_autofree char *clean = setting->kind >= HL_SETTING_FLAG ? g_ascii_strdown(value, -1) : g_strdup(value);
    const char *fault = fault_of(setting, clean);
    if (fault)
        return hl_fail(error, HL_ERROR_USAGE, "%s must be %s, not '%s'", setting->key, fault, value);
    gsize index = index_of(key);
    g_free(settings->values[index]);
    g_free(settings->origins[index]);
    settings->values[index] = g_steal_pointer(&clean);
    settings->origins[index] = g_strdup(origin);
    return TRUE;
}

gboolean hl_settings_override(HlSettings *settings, const char *key, const char *value, GError **error)
{
    gboolean is_list = hl_known_settings[index_of(key)].kind == HL_SETTING_LIST;
    g_autofree char *joined = g_strconcat(value, is_list ? "," : NULL, hl_settings_get(settings, key), NULL);
    return hl_settings_set(settings, key, value, NULL, error) &&
           hl_settings_set(settings, key, joined, NULL, error);
}

const char *hl_settings_get(const HlSettings *settings, const char *key)
{
    gsize index = index_of(key);
    return settings->values[index] ? settings->values[index] : hl_known_settings[index].fallback;
}

guint hl_settings_get_count(const HlSettings *settings, const char *key)
{
    return (guint)g_ascii_strtoull(hl_settings_get(settings, key), NULL, 10);
}

gboolean hl_settings_get_flag(const HlSettings *settings, const char *key)
{
    return g_strv_contains(words_for_true, hl_settings_get(settings, key));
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

const char *hl_settings_origin(const HlSettings *settings, const char *key)
{
    return settings->origins[index_of(key)];
}
