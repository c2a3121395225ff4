/* A run of `bench`, from what the user asked for to a Measurement and its verdict.
 *
 * The steps are, in order: prepare, measure, examine, check the gate, finish, clean up. A function that gives
 * FALSE with no error was interrupted by Ctrl-C. */
#pragma once

#include "bench/engine.h"
#include "bench/recorded.h"
#include "bench/roster.h"

/* What the user asked for. All pointers are borrowed. */
typedef struct {
    char *const *operands; /* commands, or TARGET; then the program's arguments. Ends with NULL */
    guint command_count;   /* how many come before those arguments */
    HlBuildOptions build_options;
    HlPlan plan;
    HlClock clock;
    double margin; /* as in HlMeasurement */
    const GRegex *filter;
    const char *runner;
    const char *shell;
    const char *save;
    const char *baseline;
    const char *against;
    const char *build;
    const char *setup;
    const char *cleanup;
    GPtrArray *prepares;
    GPtrArray *names;
    GArray *parameters; /* HlParameter; see parameters.h */
    const char *input;
    const char *output;
    double allocation_limit; /* a ratio, or 0 */
    gboolean allows_missing;
    gboolean may_fail;
    gboolean keeps_nothing; /* no baseline is read or written */
    gboolean counts_allocations;
    gboolean diffs_profiles;
} HlBenchRequest;

typedef struct {
    const HlBenchRequest *request;
    const HlContext *context;
    int interrupts; /* -1 until hl_bench_measure */
    HlMeasurement *measurement;
    GArray *races;       /* HlRace */
    GArray *builds;      /* HlBenchBuild; see private.h */
    gboolean has_failed; /* some part did, with a warning, and the rest went on */
    HlRoster roster;     /* of a project; else zeros */
    HlCounter *counter;  /* NULL unless instructions are counted */
    gboolean needs_cleanup;
} HlBench;

HlBench *hl_bench_new(const HlBenchRequest *request, const HlContext *context);
void hl_bench_free(HlBench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlBench, hl_bench_free)

/* Builds the programs, and adds at least one race. */
gboolean hl_bench_prepare(HlBench *bench, GError **error);

/* The name of the benchmark that a race is about. */
const char *hl_bench_race_name(const HlBench *bench, guint race);

/* From here on Ctrl-C does not end the process, but shows in hl_is_interrupted. */
gboolean hl_bench_measure(HlBench *bench, GError **error);

/* Counts allocations if that was asked for, compares the builds' code, and warns of benchmarks that do no
 * work. */
void hl_bench_examine(HlBench *bench);

/* Where the time moved, between the two candidates whose times differ most surely. All zeros is none. */
typedef struct {
    const char *name;
    HlCandidateProfile profiles[HL_SIDES];
    HlDiff *diff;
} HlProfileDiff;

/* FALSE, with a warning, if there is none. */
gboolean hl_bench_diff_profiles(HlBench *bench, HlProfileDiff *diff);
void hl_profile_diff_clear(HlProfileDiff *diff);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlProfileDiff, hl_profile_diff_clear)

/* Fills in the Measurement's gate, if it has one. */
void hl_bench_check_gate(HlBench *bench);

/* Keeps the builds for the next run, unless the measuring was interrupted. Gives whether a next run will be
 * the first with a baseline. */
gboolean hl_bench_finish(HlBench *bench);

/* Runs --cleanup if the measuring has begun, however that ended. A further Ctrl-C stops it. */
void hl_bench_clean_up(HlBench *bench);

/* Where several hold, the last counts. */
typedef enum {
    HL_BENCH_PASSED,
    HL_BENCH_INCOMPLETE, /* a step failed, or the Measurement has gaps */
    HL_BENCH_REGRESSED,  /* past the gate's limit */
    HL_BENCH_INTERRUPTED,
} HlBenchOutcome;

/* The verdict, after the last step that was taken. */
HlBenchOutcome hl_bench_outcome(const HlBench *bench);

/* For a step after the measuring, whose failure must not cost the results. Clears `*cause`, which may be
 * NULL. */
void hl_bench_note_failure(HlBench *bench, GError **cause, const char *step);
