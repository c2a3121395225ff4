/* Records CPU time with whichever sampler the system allows. */
#pragma once

#include "record/perf/sampler.h"

typedef enum { HL_SAMPLER_PERF, HL_SAMPLER_TIMER, HL_SAMPLER_ANY } HlSamplerKind;

/* The state for hl_cpu_collector. */
typedef struct HlCpuSampler HlCpuSampler;

extern const HlCollector hl_cpu_collector;

HlCpuSampler *hl_cpu_sampler_new(HlSamplerKind kind, const HlSamplerOptions *options);
void hl_cpu_sampler_free(HlCpuSampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlCpuSampler, hl_cpu_sampler_free)

/* After `prepare`: the perf sampler, if that is the one that was chosen; else NULL. */
HlPerfSampler *hl_cpu_sampler_perf(const HlCpuSampler *sampler);
