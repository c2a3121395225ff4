/* An empty loop takes about one cycle for each iteration, and the smallest real benchmarks take two. But the
 * empty loop takes two as well while the core's other hardware thread is busy. That changes from moment to
 * moment and from core to core, so a benchmark must not be compared with an empty loop that ran elsewhere.
 *
 * The yardstick is therefore the cycle itself, timed with a chain of dependent additions, which the other
 * hardware thread hardly slows. A benchmark is empty if its fastest round is nearer to one cycle than to two.
 * One that is only a little slower may be empty and have been slowed in every round. It is timed again,
 * between two empty loops on the same core. */
#include "bench/empty.h"

#include "base/units.h"
#include "bench/cores.h"

#include <math.h>

#define ITERATIONS 20000
#define TRIES 3
#define ADDITIONS_PER_ITERATION 8

/* In multiples of an empty loop's time on an idle core. */
#define SURELY_EMPTY 1.5
#define SURELY_NOT_EMPTY 3.0

#define RETRIALS 9
#define RETRIALS_THAT_MUST_MATCH 7
#define MATCHING_RATIO 1.25

/* The alignment keeps the loop within one cache line, whatever code the linker puts before it. */
__attribute__((noinline, aligned(64))) static void run_empty_loop(void)
{
    for (guint left = ITERATIONS; left > 0; left--)
        __asm__ volatile("");
}

/* The addend is hidden, because some processors add a constant in no time. */
static void run_dependent_additions(void)
{
    guint64 sum = 0;
    guint64 addend = 1;
    __asm__ volatile("" : "+r"(addend));
    for (guint left = ITERATIONS / ADDITIONS_PER_ITERATION; left > 0; left--) {
#pragma GCC unroll 8
        for (guint i = 0; i < ADDITIONS_PER_ITERATION; i++) {
            sum += addend;
            __asm__ volatile("" : "+r"(sum));
        }
    }
}

static double time_per_iteration(void (*run)(void))
{
    guint64 fastest = G_MAXUINT64;
    for (guint i = 0; i < TRIES; i++) {
        guint64 began = hl_now();
        run();
        guint64 took = hl_now() - began;
        fastest = MIN(fastest, took);
    }
    return (double)fastest / ITERATIONS;
}

double hl_empty_loop_time(void)
{
    return fmin(time_per_iteration(run_empty_loop), time_per_iteration(run_dependent_additions));
}

static gboolean matches_empty_loop(HlCandidate *candidate, double idle_time)
{
    guint matches = 0;
    for (guint trial = 0; trial < RETRIALS; trial++) {
        HlTiming timing;
        if (!hl_candidate_prepare(candidate, candidate->interrupts, NULL))
            return FALSE;
        double before = time_per_iteration(run_empty_loop);
        if (!candidate->runner->slice(candidate, &timing, NULL))
            return FALSE;
        double after = time_per_iteration(run_empty_loop);
        if (timing.wall <= SURELY_EMPTY * idle_time)
            return TRUE;
        if (timing.wall <= MATCHING_RATIO * fmin(before, after))
            matches++;
    }
    return matches >= RETRIALS_THAT_MUST_MATCH;
}

/* The benchmark's process inherits our affinity. */
static gboolean matches_on_one_core(HlCandidate *candidate, double idle_time)
{
    cpu_set_t allowed;
    if (!hl_pin_to_our_core(0, &allowed))
        return FALSE;
    gboolean matches = matches_empty_loop(candidate, idle_time);
    if (candidate->runner->rest)
        candidate->runner->rest(candidate);
    hl_unpin(0, &allowed);
    return matches;
}

gboolean hl_benchmark_is_empty(HlCandidate *candidate)
{
    GArray *timings = candidate->result->timings;
    double fastest = INFINITY;
    double idle_time = INFINITY;
    for (guint i = 0; i < timings->len; i++) {
        fastest = fmin(fastest, hl_at(timings, HlTiming, i)->wall);
        idle_time = fmin(idle_time, hl_at(timings, HlTiming, i)->empty_loop);
    }
    if (fastest <= SURELY_EMPTY * idle_time)
        return TRUE;
    /* A single round is a dry run, in which the user expects nothing to be run again. */
    gboolean is_uncertain = fastest < SURELY_NOT_EMPTY * idle_time && timings->len > 1;
    return is_uncertain && matches_on_one_core(candidate, idle_time);
}
