/* What a function is to the user: pictures colour by it. */
#pragma once

#include "profile/profile.h"

typedef enum { HL_ROLE_OWN, HL_ROLE_LIBRARY, HL_ROLE_ALLOCATOR, HL_ROLE_KERNEL, HL_ROLES } HlRole;

HlRole hl_profile_role(const HlProfile *profile, guint32 function);

/* "own", "library", "allocator" or "kernel". */
const char *hl_role_name(HlRole role);
