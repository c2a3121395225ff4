/* Raises the sampling frequency while many threads or processes are short-lived.
 *
 * The kernel starts each new thread with a full period to go, and forgets what has passed of the last period
 * when the thread ends. So each exit loses half a period on average, and a thread that lives for less than a
 * period is never sampled at all. While that loss is a notable share of the CPU time, samples come from a
 * second event with a tenth of the period. Each sample weighs as much as its period, and at any moment only
 * the samples of one of the two events count, so no time is counted twice. */
#pragma once

#include "record/perf/event_set.h"

typedef struct {
    HlEventSet *events;
    guint64 period; /* of the main event */
    /* Nanoseconds of recent CPU time: what was sampled, and what exits lose at the main event's period. */
    guint64 sampled;
    guint64 lost_to_exits;
    gboolean is_raised;
    guint64 changed_at; /* 0 if it was never raised */
} HlRate;

/* For hl_event_set_open. `fastest` is the most that the kernel allows. */
guint hl_raised_frequency(const HlSamplerOptions *options, guint fastest);

/* Borrows `events`. */
void hl_rate_init(HlRate *rate, HlEventSet *events, guint frequency);

/* Whether a sample that an event took at `time` counts. */
gboolean hl_rate_accepts(const HlRate *rate, HlEventPurpose purpose, guint64 time);

void hl_rate_note_sample(HlRate *rate, guint64 period);
void hl_rate_note_exit(HlRate *rate);

/* Call this only after a drain, so that no sample from before the previous change is left. */
void hl_rate_adjust(HlRate *rate);

/* Whether the frequency was ever raised, or was that high from the start. */
gboolean hl_rate_was_high(const HlRate *rate);

/* Tells the user if the frequency was ever raised. */
void hl_rate_report(const HlRate *rate, HlSink *sink);
