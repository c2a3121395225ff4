/* An activity is what a thread did during an interval, in the user's terms: it ran, it waited for a reason,
 * or it was idle, which is to wait for work.
 *
 * A recording holds only what the kernel said. Activities are worked out when it is read, from that and from
 * the names on the stack, so better rules apply to old recordings too. docs/wall.md gives the rules. */
#pragma once

#include "profile/profile.h"

/* Fills the profile's `activities`, unless that has been done. The profile must be resolved. */
void hl_profile_find_activities(HlProfile *profile);

/* Whether the profile accounts for its threads' waits. */
gboolean hl_profile_has_waits(const HlProfile *profile);

/* A sample that is no interval counts as running. */
static inline HlActivity hl_profile_activity(const HlProfile *profile, guint sample)
{
    return sample < profile->activities->len ? *hl_at(profile->activities, HlActivity, sample)
                                             : (HlActivity){0};
}

/* "sleep", "lock", "condition", "io", "poll", "thread", "child", "scheduler" or "other". */
const char *hl_wait_reason_name(HlWaitReason reason);

/* An activity as one number, for pictures: a HlWaitReason, or one of these. */
enum { HL_SHADE_RUNNING = HL_WAIT_FUTEX, HL_SHADE_IDLE, HL_SHADES };

guint hl_activity_shade(HlActivity activity);

/* "running", "idle", or the name of a reason. */
const char *hl_shade_name(guint shade);
