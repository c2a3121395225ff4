/* A static library or an .rlib, as one module whose bodies belong to its members. */
#pragma once

#include "module/module.h"

gboolean hl_is_archive(GBytes *bytes);

HlModule *hl_archive_module_new(GBytes *bytes, gint64 modified, const char *path, const HlContext *context,
                                GError **error);
