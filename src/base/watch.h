/* Waiting for files to change. */
#pragma once

#include <glib.h>

/* Returns when one of `paths` has been written after `start`, which is a g_get_real_time, and all have then
 * been still for a moment. */
void hl_wait_for_change(GPtrArray *paths, gint64 start);
