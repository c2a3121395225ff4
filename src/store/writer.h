/* Writes a Profile to a recording while it grows.
 *
 * A thread of the writer's own resolves new locations, embeds their code and source, and commits about once
 * a second, so the recorder never waits and a killed one leaves a file that opens. */
#pragma once

#include "profile/profile.h"

typedef struct HlWriter HlWriter;

typedef enum {
    HL_SAMPLES_ADD,     /* they follow those written before */
    HL_SAMPLES_REPLACE, /* they are totals so far */
} HlSamplesMode;

/* `path` must be absent or empty. The warnings in the context's sink are stored too. The profile must
 * outlive the writer; from here on, only the writer may ask its modules for more than unwinding. */
HlWriter *hl_writer_new(const char *path, HlProfile *profile, gboolean embeds_source,
                        const HlContext *context, GError **error);

/* Hands over what the profile has gained, and drops its samples and heap tables. FALSE once writing has
 * failed. */
gboolean hl_writer_submit(HlWriter *writer, HlSamplesMode mode);

/* Hands over the rest as HL_SAMPLES_ADD, waits until all is in the file, and frees the writer. */
gboolean hl_writer_finish(HlWriter *writer, GError **error);
