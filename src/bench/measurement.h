/* A Measurement: every round's timing of named benchmarks, and their comparisons.
 *
 * Times are nanoseconds for one run or iteration. A figure that is not known is NAN. */
#pragma once

#include "bench/stats.h"
#include "profile/diff.h"

/* The chance that any verdict of a Measurement rests on an interval that misses. */
#define HL_RISK 0.01

/* `faster` and `slower` need the whole interval beyond this. */
#define HL_LEAST_CHANGE 0.01
#define HL_LEAST_CHANGE_OF_COUNT 0.0005

typedef enum { HL_CLOCK_WALL, HL_CLOCK_CPU, HL_CLOCK_INSTRUCTIONS } HlClock;

typedef struct {
    double wall;
    double cpu;
    double system; /* the kernel's part of `cpu` */
    double rss;    /* the process's peak, in bytes */
    int status;
    double empty_loop;   /* hl_empty_loop_time() just after the round; only of a function */
    double instructions; /* only by that clock, which leaves the times unknown */
} HlTiming;

/* A function whose own instructions ran more or less often than in the baseline. */
typedef struct {
    char *name;
    double counts[HL_SIDES];
} HlCountChange;

/* One benchmark in one build, or one command. */
typedef struct HlResult {
    char *name;    /* "parse/12", or the command */
    char *title;   /* for people: the name, and any parameters that it does not show */
    char *variant; /* tells results of one name apart: "previous", "current", a runtime; or NULL */
    char *family;  /* the name without its size; NULL if it has none */
    double size;
    GPtrArray *parameters; /* of a command: name, value, name, value, ... */
    GArray *timings;       /* HlTiming. Within a race, the same index is the same round */
    gboolean is_stored;    /* the timings are from an earlier run */

    /* From hl_result_summarise; of use only if there are timings. */
    HlEstimate time; /* the median by the Measurement's clock; of counts, between the least and the most */
    double wall;
    double cpu;
    double rss;
    double instructions;
    double least;
    guint outliers;

    double growth; /* k, where the time went as size^k from the next smaller size */
    double allocations;
    double allocated;      /* bytes */
    double slack;          /* a count may differ by this much for no reason in the code */
    GArray *count_changes; /* HlCountChange, the largest first */

    char *label; /* its author's description, or NULL */
    /* Of a *reference*, which is another benchmark that was timed in this one's rounds. Else NULL. */
    const struct HlResult *reference_of;
} HlResult;

typedef enum { HL_UNCLEAR, HL_SAME, HL_FASTER, HL_SLOWER } HlVerdict;

typedef struct {
    const HlResult *baseline;
    const HlResult *candidate;
    HlEstimate ratio; /* candidate / baseline */
    HlVerdict verdict;
    guint runs_needed; /* about how many would settle an unclear one */
} HlComparison;

/* One of the user's functions whose machine code differs between two builds. */
typedef struct {
    char *name;
    char *file; /* may be NULL */
    guint32 line;
    guint instructions[HL_SIDES]; /* in its largest copy; 0 in a build that has none */
    gboolean is_edited;           /* its source text is known to differ */
    double share;            /* of the time or the instructions of the benchmark that changed most; or NAN */
    GPtrArray *also_changed; /* the names of functions that changed with it, through inlining */
} HlCodeChange;

/* Why a gate fails, in sentences. It passes if both are empty, and the Measurement has no other gaps. */
typedef struct {
    GPtrArray *regressions;
    GPtrArray *blind_spots; /* what it could not judge */
} HlGate;

typedef struct {
    HlClock clock;
    double margin;       /* of `same`, as a share */
    GPtrArray *results;  /* HlResult; those of one race stand together, the baseline first */
    GArray *comparisons; /* HlComparison */
    GArray *changes;     /* HlCodeChange; NULL if no code was compared */
    gboolean is_interrupted;
    guint failures;     /* benchmarks and variants that could not be measured */
    GPtrArray *missing; /* the names of benchmarks, or of their programs, that only the baseline has */
    HlGate *gate;       /* NULL if none was asked for */
    const HlResult *moved_by_layout; /* its time has changed, but none of the code that took it; or NULL */
    gboolean has_il_changes;         /* `changes` are of C#'s intermediate code */
    GPtrArray *references; /* HlResult: BenchmarkDotNet's `Baseline`, once for each result that has one */
    GArray *ratios;        /* HlComparison of results with their references, on which no gate looks */
} HlMeasurement;

HlMeasurement *hl_measurement_new(HlClock clock, double margin);
void hl_measurement_free(HlMeasurement *measurement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlMeasurement, hl_measurement_free)

void hl_measurement_add_gate(HlMeasurement *measurement);

/* Of a Measurement that has a gate. */
gboolean hl_measurement_passes(const HlMeasurement *measurement);

/* What it lacks, in a few words for a headline; NULL if all was measured. No gate passes unless that is so.
 */
char *hl_measurement_gaps(const HlMeasurement *measurement);

const HlMetric *hl_clock_metric(HlClock clock);

/* The Measurement owns the result. */
HlResult *hl_measurement_add(HlMeasurement *measurement, const char *name, const char *variant);

HlResult *hl_measurement_add_reference(HlMeasurement *measurement, const char *name, const HlResult *of);

void hl_result_set_label(HlResult *result, const char *label);

/* Takes a last part that is a number, as in "parse/12", for the result's size. */
void hl_result_read_size(HlResult *result);

static inline double hl_timing_by(const HlTiming *timing, HlClock clock)
{
    if (clock == HL_CLOCK_INSTRUCTIONS)
        return timing->instructions;
    return clock == HL_CLOCK_CPU ? timing->cpu : timing->wall;
}

/* Whether the counts of a summarised result are so close together that they are as good as equal. */
gboolean hl_result_repeats(const HlResult *result);

void hl_result_summarise(HlResult *result, HlClock clock);

/* Of summarised results: round by round, unless the baseline is stored. */
HlComparison hl_compare(const HlMeasurement *measurement, const HlResult *baseline, const HlResult *candidate,
                        double risk);

/* Whether they are one benchmark in one build, whatever their sizes. */
gboolean hl_results_are_kin(const HlResult *a, const HlResult *b);

void hl_measurement_set_growth(HlMeasurement *measurement);

/* NULL if the result is no candidate. */
const HlComparison *hl_measurement_comparison_of(const HlMeasurement *measurement, const HlResult *candidate);

const char *hl_verdict_name(HlVerdict verdict);
