/* The CPU sampler that needs no permission: timers inside the program. */
#pragma once

#include "record/recorder.h"

/* The state for hl_timer_collector, which can only record a dynamic program that it starts. */
typedef struct HlTimerSampler HlTimerSampler;

extern const HlCollector hl_timer_collector;

/* It samples no faster than the kernel ticks. */
HlTimerSampler *hl_timer_sampler_new(guint frequency);
void hl_timer_sampler_free(HlTimerSampler *sampler);
