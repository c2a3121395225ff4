/* Loads a recording, of any format version up to ours, into a resolved Profile. Its modules serve the code
 * and source that it embeds. docs/recording-format.md describes the file. */
#pragma once

#include "profile/profile.h"

/* The warnings that it holds go to the context's sink. Code and source are read from the file on demand. */
HlProfile *hl_recording_read(const char *path, const HlContext *context, GError **error);

HlProfile *hl_recording_read_bytes(GBytes *bytes, const char *name, const HlContext *context, GError **error);

/* Only `run` is filled in. */
HlProfile *hl_recording_peek(const char *path, GError **error);
