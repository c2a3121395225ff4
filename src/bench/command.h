/* What a whole command prints, without holding it in memory. */
#pragma once

#include "bench/runner.h"

typedef struct {
    guint64 size;
    gulong checksum;
} HlOutputDigest;

/* Runs the candidate once, after its `prepare`. FALSE as for a runner. */
gboolean hl_command_digest_output(const HlCandidate *candidate, HlOutputDigest *digest, GError **error);
