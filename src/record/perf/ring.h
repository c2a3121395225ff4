/* The rings into which the kernel writes records, one for each CPU, read as one stream in order of time. */
#pragma once

#include "process/perf_records.h"

/* All rings together take at most this, unless there are so many cores that each would be too small. */
#define HL_RING_BUDGET ((gsize)64 << 20)
#define HL_LARGEST_RING ((gsize)4 << 20)
#define HL_SMALLEST_RING ((gsize)256 << 10)

typedef struct HlRings HlRings;

typedef void (*HlRecordFunc)(const HlPerfRecord *record, gpointer data);

/* The bytes that each of `cpu_count` rings should have: a power of two. */
gsize hl_ring_size(guint cpu_count);

HlRings *hl_rings_new(void);
void hl_rings_free(HlRings *rings);

/* Maps the event's ring; FALSE with errno set. The caller keeps the descriptor. */
gboolean hl_rings_add(HlRings *rings, int fd, gsize size);

/* Gives each record that was written up to now. */
void hl_rings_drain(HlRings *rings, const HlPerfLayout *layout, HlRecordFunc take, gpointer data);
