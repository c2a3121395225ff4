/* Snapshots: copies of a sampled thread's whole stack, taken before the thread runs on.
 *
 * The kernel copies at most 64 KiB of stack with a sample. The rest must be read from the process, but a
 * later read proves nothing: within microseconds a thread can return from its outer frames, and build the
 * same inner frames again under other callers. So the thread has to stand still from the sample until the
 * copy is done.
 *
 * It is not stopped for that, by ptrace or by a signal, but merely preempted. We keep a thread of our own on
 * each CPU, which the kernel wakes from the sample's own interrupt. The scheduler nearly always lets it run
 * at once, before the sampled thread is back in user space. Nothing is taken on trust, though. The kernel's
 * records of context switches must show both of these, or there is no snapshot:
 *
 * - The sampled thread left its CPU right after the sample.
 * - It was not back on any CPU before the copy was complete. */
#pragma once

#include "record/perf/event_set.h"

typedef struct HlSnapshots HlSnapshots;

/* Starts taking a snapshot for each sample. Borrows `events`, which must have HL_EVENT_SWITCHES. */
HlSnapshots *hl_snapshots_start(HlEventSet *events);
void hl_snapshots_stop(HlSnapshots *snapshots);

/* The snapshot of a sample that is being drained from `ring`, or NULL. It may wait a few milliseconds. The
 * copies last until hl_snapshots_release. */
const HlStackCopies *hl_snapshots_find(HlSnapshots *snapshots, guint ring, const HlPerfSample *sample);

/* For a snapshot that was just found, and was too short: lets later ones be longer, if they can be. */
void hl_snapshots_extend(HlSnapshots *snapshots, guint ring);

/* Call this for every sample that has been drained, whether its snapshot was needed or not. */
void hl_snapshots_release(HlSnapshots *snapshots, guint ring, const HlPerfSample *sample);

/* A process whose memory the system would not let us read, or 0. */
guint32 hl_snapshots_refused_pid(HlSnapshots *snapshots);
