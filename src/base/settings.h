/* The user's settings: $XDG_CONFIG_HOME/hotloupe/config, under what flags set. */
#pragma once

#include "base/sink.h"

typedef struct HlSettings HlSettings;

/* Only the defaults. */
HlSettings *hl_settings_new(void);
void hl_settings_free(HlSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSettings, hl_settings_free)

/* Reads the user's file, if there is one. */
gboolean hl_settings_load(HlSettings *settings, HlSink *sink, GError **error);

/* Fails if the key is unknown or the value does not suit it. */
gboolean hl_settings_set(HlSettings *settings, const char *key, const char *value, GError **error);

/* `key` must be a known one. Never NULL. */
const char *hl_settings_get(const HlSettings *settings, const char *key);
guint hl_settings_get_count(const HlSettings *settings, const char *key);

/* The comma-separated items, trimmed, without empty ones. */
GStrv hl_settings_get_list(const HlSettings *settings, const char *key);
