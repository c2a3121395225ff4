/* The CPU sampler on perf events: the kernel interrupts the program at a steady rate, and copies its
 * registers and the top of its stack into a ring that we read. See perf_event_open(2). */
#pragma once

#include "process/perf_records.h"
#include "record/perf/events.h"
#include "record/recorder.h"

#define HL_DEFAULT_FREQUENCY 997
#define HL_DEFAULT_STACK_SIZE 32768
#define HL_LARGEST_STACK_SIZE 65528

/* The state for hl_perf_collector. */
typedef struct HlPerfSampler HlPerfSampler;

extern const HlCollector hl_perf_collector;

HlPerfSampler *hl_perf_sampler_new(const HlSamplerOptions *options);
void hl_perf_sampler_free(HlPerfSampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlPerfSampler, hl_perf_sampler_free)

typedef void (*HlPerfWatchFunc)(gpointer data, const HlPerfLayout *layout, const HlPerfRecord *record);

/* Before `attach`: asks for records of context switches. `watch` is shown every record but the samples, in
 * order of time and after the machine has seen it. */
void hl_perf_sampler_watch_switches(HlPerfSampler *sampler, HlPerfWatchFunc watch, gpointer data);

/* After `attach`: whether the system gives such records. */
gboolean hl_perf_sampler_has_switches(const HlPerfSampler *sampler);

/* Whether the frequency was, or rose to, one that suits short-lived threads and processes. */
gboolean hl_perf_sampler_was_fast(const HlPerfSampler *sampler);

guint64 hl_perf_sampler_ended_processes(const HlPerfSampler *sampler);
