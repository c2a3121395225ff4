/* The rings into which the kernel writes records, one for each CPU, read as one stream in order of time. */
#pragma once

#include "process/perf_records.h"

/* All rings together take at most this, unless there are so many cores that each would be too small. */
#define HL_RING_BUDGET ((gsize)64 << 20)
#define HL_LARGEST_RING ((gsize)4 << 20)
#define HL_SMALLEST_RING ((gsize)256 << 10)

typedef struct HlRings HlRings;

/* `ring` counts from 0, in the order of hl_rings_add. The record lasts only for the call. */
typedef void (*HlRecordFunc)(const HlPerfRecord *record, guint ring, gpointer data);

/* The bytes that each of `cpu_count` rings should have: a power of two. */
gsize hl_ring_size(guint cpu_count);

HlRings *hl_rings_new(void);
void hl_rings_free(HlRings *rings);

/* Maps the event's ring; FALSE with errno set. The caller keeps the descriptor. */
gboolean hl_rings_add(HlRings *rings, int fd, gsize size);

guint hl_rings_count(const HlRings *rings);

/* Gives each record that was written up to now, and frees its room. */
void hl_rings_drain(HlRings *rings, const HlPerfLayout *layout, HlRecordFunc take, gpointer data);

/* Shows the records that are not drained yet, up to the time `until`, one ring after another. It may be
 * called from within hl_rings_drain. */
void hl_rings_look_ahead(HlRings *rings, const HlPerfLayout *layout, guint64 until, HlRecordFunc look,
                         gpointer data);

/* Lets another thread look at one ring's records. It holds no room, so a record that has been drained
 * meanwhile may be overwritten: its bounds can be trusted, but not its contents. */
typedef struct HlRingReader HlRingReader;

HlRingReader *hl_ring_reader_new(const HlRings *rings, guint ring);
void hl_ring_reader_free(HlRingReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlRingReader, hl_ring_reader_free)

/* Shows the records that it has not shown before, and that are not drained yet. */
void hl_ring_reader_catch_up(HlRingReader *reader, HlRecordFunc look, gpointer data);
