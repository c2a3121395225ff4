/* Chooses the code, other than the user's own, that a heap recording keeps. Nearly every function of a large
 * program is on some allocation's stack, and all their code would be most of the file. */
#pragma once

#include "profile/profile.h"

/* The ids (guint32) of the locations that are among the innermost frames of a notable share of some metric.
 */
GArray *hl_find_costly_locations(const HlProfile *profile);
