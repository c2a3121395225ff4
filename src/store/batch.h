/* What is new in a growing profile, copied so that another thread can write it out. */
#pragma once

#include "store/writer.h"

typedef struct {
    guint64 address;
    guint32 module;
    GArray *frames; /* HlFrame; NULL until resolved */
} HlNewLocation;

/* Its strings and functions are the profile's, which never move. */
typedef struct {
    HlRun run;
    gboolean is_last;
    HlSamplesMode mode;
    GPtrArray *modules;
    GArray *locations;
    GArray *stacks;
    guint first_thread;
    GArray *threads;
    GArray *samples;
    GArray *waits;
    GArray *intervals; /* one for each sample, or none */
    GPtrArray *values; /* an array of double for each metric */
    HlHeap *heap;      /* or NULL */
    HlTrace *trace;    /* or NULL */
} HlBatch;

/* How much of a profile earlier batches have taken. */
typedef struct {
    guint modules;
    guint locations;
    guint stacks;
    guint waits;
} HlTaken;

/* Moves the samples and the side tables out of `profile`. */
HlBatch *hl_batch_take(HlProfile *profile, HlTaken *taken, HlSamplesMode mode, gboolean is_last);
void hl_batch_free(HlBatch *batch);
