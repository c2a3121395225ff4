/* The limits that recordings and imported profiles share. Messages speak of the file as "it". */
#pragma once

#include "base/limits.h"
#include "profile/profile.h"

/* `name` may be NULL. */
gboolean hl_check_name(const char *name, GError **error);

/* Its names, and the depth of its stacks. It must be resolved. */
gboolean hl_check_profile(const HlProfile *profile, GError **error);

/* For a file of `size` bytes that has passed hl_expansion_limit. Gives FALSE. */
gboolean hl_fail_expansion(guint64 size, GError **error);
