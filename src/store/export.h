/* Writes a profile that was read from elsewhere as a recording. */
#pragma once

#include "profile/profile.h"

/* Takes the samples out of `profile`, and replaces `path` only once all is written. `context` is the one with
 * which the profile was read; it stops withholding local source, as the writer must read that for its
 * checksum. */
gboolean hl_recording_export(HlProfile *profile, const char *path, gboolean embeds_source, HlContext *context,
                             GError **error);
