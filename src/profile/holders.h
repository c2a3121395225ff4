/* Finds the thread or the child that was waited for, and what the holder of a lock was doing meanwhile.
 * It looks at the whole profile, whatever the filters. */
#pragma once

#include "profile/waits.h"

typedef struct HlHolders HlHolders;

/* `reading` must be one of hl_reading_of_lifetimes. */
HlHolders *hl_holders_new(const HlReading *reading);
void hl_holders_free(HlHolders *holders);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlHolders, hl_holders_free)

/* Replaces `holdings` with the HlHolding that share out `value`, which is that of the wait `sample`. It stays
 * empty if nothing is known. */
void hl_holders_explain(const HlHolders *holders, guint sample, double value, GArray *holdings);
