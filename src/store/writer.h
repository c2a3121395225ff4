/* Writes a Profile to a recording while it grows.
 *
 * A thread of the writer's own creates the file, resolves new locations, embeds their code and source, and
 * commits about once a second. So the recorder never waits for the disk, and a killed one leaves a file that
 * opens. */
#pragma once

#include "profile/profile.h"
#include "store/folder.h"

typedef struct HlWriter HlWriter;

typedef enum {
    HL_SAMPLES_ADD,     /* they follow those written before */
    HL_SAMPLES_REPLACE, /* they are totals so far */
} HlSamplesMode;

/* Claims the destination, and keeps it once it holds a recording. The warnings in the context's sink are
 * stored too. The destination and the profile must outlive the writer. Until it has finished, only the writer
 * may use the destination, or ask the profile's modules for more than unwinding. */
HlWriter *hl_writer_new(HlDestination *destination, HlProfile *profile, gboolean embeds_source,
                        const HlContext *context);

/* Hands over what the profile has gained, and drops its samples and heap tables. FALSE once writing has
 * failed. */
gboolean hl_writer_submit(HlWriter *writer, HlSamplesMode mode);

/* Hands over the rest as HL_SAMPLES_ADD, waits until all is in the file, and frees the writer. */
gboolean hl_writer_finish(HlWriter *writer, GError **error);
