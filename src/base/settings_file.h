/* The files that hold settings. */
#pragma once

#include "base/settings.h"

char *hl_settings_path(void);

/* Reads ~/.perfconfig and then our own file, where they exist. A line that makes no sense gets a warning. */
gboolean hl_settings_load(HlSettings *settings, HlSink *sink, GError **error);

/* Changes one setting in our own file, or with NULL removes it. All other lines stay as they are. */
gboolean hl_settings_store(const HlSetting *setting, const char *value, GError **error);
