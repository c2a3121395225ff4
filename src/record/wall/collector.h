/* Records all of each thread's life: running, ready but not scheduled, or waiting. */
#pragma once

#include "record/cpu.h"

/* Half that of `cpu`, which leaves room for the cost of timing the waits. It is not raised for short-lived
 * threads, as their samples would crowd the records of context switches out of the rings. */
#define HL_DEFAULT_WALL_FREQUENCY 499

/* The state for hl_wall_collector. */
typedef struct HlWallCollector HlWallCollector;

extern const HlCollector hl_wall_collector;

/* The arguments choose the CPU sampler, which gives running time its stacks. */
HlWallCollector *hl_wall_collector_new(HlSamplerKind kind, const HlSamplerOptions *options);
void hl_wall_collector_free(HlWallCollector *wall);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlWallCollector, hl_wall_collector_free)
