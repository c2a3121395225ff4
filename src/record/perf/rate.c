/* Estimates what exits lose, and switches between the two frequencies. */
#include "record/perf/rate.h"

#include "base/units.h"

#define RAISED_FREQUENCY 9973

/* Shares of the CPU time. The gap between them keeps the frequency from going back and forth. */
#define RAISE_ABOVE 0.05
#define LOWER_BELOW 0.025

/* A script's first few commands are not worth it. */
#define LEAST_EXITS 8

/* Older CPU time than about this is forgotten. */
#define MEMORY HL_NS_PER_SECOND

guint hl_raised_frequency(const HlSamplerOptions *options, guint fastest)
{
    /* The kernel throttles an event that comes close to its limit. */
    guint raised = MIN(RAISED_FREQUENCY, fastest / 2);
    gboolean is_wanted = options->may_raise_frequency && options->event->is_time;
    return is_wanted && raised >= 2 * options->frequency ? raised : 0;
}

void hl_rate_init(HlRate *rate, HlEventSet *events, guint frequency)
{
    *rate = (HlRate){events, HL_NS_PER_SECOND / frequency};
}

gboolean hl_rate_accepts(const HlRate *rate, HlEventPurpose purpose, guint64 time)
{
    gboolean was_raised = time >= rate->changed_at ? rate->is_raised : !rate->is_raised;
    return purpose == (was_raised ? HL_EVENT_RAISED : HL_EVENT_MAIN);
}

void hl_rate_note_sample(HlRate *rate, guint64 period)
{
    rate->sampled += period;
}

void hl_rate_note_exit(HlRate *rate)
{
    rate->lost_to_exits += rate->period / 2;
}

static gboolean should_be_raised(const HlRate *rate)
{
    double share = rate->is_raised ? LOWER_BELOW : RAISE_ABOVE;
    return rate->lost_to_exits >= LEAST_EXITS * (rate->period / 2) &&
           (double)rate->lost_to_exits > share * (double)rate->sampled;
}

void hl_rate_adjust(HlRate *rate)
{
    if (!rate->events->has[HL_EVENT_RAISED])
        return;
    while (rate->sampled + rate->lost_to_exits > MEMORY) {
        rate->sampled /= 2;
        rate->lost_to_exits /= 2;
    }
    if (should_be_raised(rate) == rate->is_raised)
        return;
    /* The raised event runs for all of the time in which its samples count. */
    rate->is_raised = !rate->is_raised;
    rate->changed_at = hl_now();
    hl_event_set_enable(rate->events, HL_EVENT_RAISED, rate->is_raised);
    if (rate->is_raised)
        rate->changed_at = hl_now();
}

gboolean hl_rate_was_high(const HlRate *rate)
{
    return rate->changed_at || rate->period <= HL_NS_PER_SECOND / RAISED_FREQUENCY;
}

void hl_rate_report(const HlRate *rate, HlSink *sink)
{
    if (rate->changed_at)
        hl_say(sink, HL_SAY_STATUS,
               "sampled at %u Hz while many threads or processes were short-lived (-F keeps one frequency)",
               rate->events->raised_frequency);
}
