/* Runs a contender under a recorder, apart from the runs that are timed. */
#pragma once

#include "bench/runner.h"

/* Sets its result's allocations. FALSE as for a runner. */
gboolean hl_contender_count_allocations(const HlContender *contender, int interrupts,
                                        const HlContext *context, GError **error);

/* A reading of one contender, with what that needs. All zeros is none. */
typedef struct {
    HlSink *sink;
    HlContext context;
    char *folder;
    GRegex *focus;
    HlProfile *profile;
    HlReading *reading;
} HlContenderProfile;

/* Of CPU time. The contender must have been timed. */
gboolean hl_contender_profile(const HlContender *contender, int interrupts, const HlContext *context,
                              HlContenderProfile *profile, GError **error);
void hl_contender_profile_clear(HlContenderProfile *profile);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlContenderProfile, hl_contender_profile_clear)
