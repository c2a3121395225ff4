/* The user's settings: flags, over $XDG_CONFIG_HOME/hotloupe/config, over ~/.perfconfig, over the defaults.
 */
#pragma once

#include "base/sink.h"

typedef enum {
    HL_SETTING_TEXT,
    HL_SETTING_LIST,
    HL_SETTING_COUNT,
    HL_SETTING_FLAG,
    HL_SETTING_SYNTAX
} HlSettingKind;

typedef struct {
    const char *key;
    const char *fallback;
    HlSettingKind kind;
    const char *meaning;
} HlSetting;

/* Ends with a NULL key. Those in the section `annotate` are perf's too. */
extern const HlSetting hl_known_settings[];

typedef struct HlSettings HlSettings;

/* Only the defaults. */
HlSettings *hl_settings_new(void);
void hl_settings_free(HlSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSettings, hl_settings_free)

/* In any letter case. */
const HlSetting *hl_setting_find(const char *key, GError **error);

/* Fails if the key is unknown or the value does not suit it. `origin` is the file that says so, or NULL. */
gboolean hl_settings_set(HlSettings *settings, const char *key, const char *value, const char *origin,
                         GError **error);

/* For a flag: a list gets `value` in front of what it has, and any other setting is replaced. */
gboolean hl_settings_override(HlSettings *settings, const char *key, const char *value, GError **error);

/* `key` must be a known one. Never NULL. */
const char *hl_settings_get(const HlSettings *settings, const char *key);
guint hl_settings_get_count(const HlSettings *settings, const char *key);
gboolean hl_settings_get_flag(const HlSettings *settings, const char *key);

/* The comma-separated items, trimmed, without empty ones. */
GStrv hl_settings_get_list(const HlSettings *settings, const char *key);

/* The file that set it, or NULL. */
const char *hl_settings_origin(const HlSettings *settings, const char *key);
