/* Chooses among the recordings of ./.hotloupe when the user names none. */
#pragma once

#include "profile/diff.h"

/* Sets `files[HL_NEW]` to the newest of `recordings`, which are from hl_store_recordings, and `files[HL_OLD]`
 * to the one before it of the same kind and command. */
gboolean hl_store_choose_pair(GPtrArray *recordings, char **files, GError **error);
