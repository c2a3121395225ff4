/* Runs a candidate under a recorder, apart from the runs that are timed. */
#pragma once

#include "bench/runner.h"

/* Sets its result's allocations. FALSE as for a runner. */
gboolean hl_candidate_count_allocations(const HlCandidate *candidate, int interrupts,
                                        const HlContext *context, GError **error);

/* A reading of one candidate, with what that needs. All zeros is none. */
typedef struct {
    HlSink *sink;
    HlContext context;
    char *folder;
    GRegex *focus;
    HlProfile *profile;
    HlReading *reading;
} HlCandidateProfile;

/* Of CPU time. The candidate must have been timed. */
gboolean hl_candidate_profile(const HlCandidate *candidate, int interrupts, const HlContext *context,
                              HlCandidateProfile *profile, GError **error);
void hl_candidate_profile_clear(HlCandidateProfile *profile);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlCandidateProfile, hl_candidate_profile_clear)
