/* Adds samples to the profile, with whole stacks even where the kernel's copy of the stack falls short.
 *
 * Snapshots (snapshots.h) cost time, so they are taken only while the program has such deep stacks. And now
 * and then a sample gets no snapshot, because the scheduler let its thread run on. Its outer callers are then
 * not guessed. Instead the sample is left out, and its weight goes to the thread's next deep sample that does
 * have a snapshot. Which samples have one depends on the scheduler and not on the stack, so this only samples
 * the deep stacks less often: the shares stay true, and every stack in the profile is one that the thread
 * really had. If no such sample comes soon, the weight goes to the one before. If that is not recent either,
 * the sample is added after all, as truncated. */
#pragma once

#include "record/perf/event_set.h"
#include "record/recorder.h"

typedef struct HlDeepStacks HlDeepStacks;

/* Borrows both. */
HlDeepStacks *hl_deep_stacks_new(HlEventSet *events, HlRecording *recording);
void hl_deep_stacks_free(HlDeepStacks *deep);

/* For a sample that is being drained from `ring`. `thread` is its id in the profile. */
void hl_deep_stacks_add_sample(HlDeepStacks *deep, const HlPerfSample *sample, guint ring, guint32 thread);

/* Whether a snapshot is now taken with each sample. */
gboolean hl_deep_stacks_are_read(const HlDeepStacks *deep);

/* Call this after each drain. */
void hl_deep_stacks_maintain(HlDeepStacks *deep);

/* Adds the samples that still wait to hand on their weight, and forgets all ids of threads and stacks. */
void hl_deep_stacks_flush(HlDeepStacks *deep);

/* At the end: says what could not be read, and how well the rest went. */
void hl_deep_stacks_report(HlDeepStacks *deep);
