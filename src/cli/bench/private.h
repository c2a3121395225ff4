/* What the parts of `bench` share. */
#pragma once

#include "bench/baselines.h"
#include "bench/engine.h"
#include "cli/options.h"
#include "ui/exports/timings.h"

/* A value of -L or -P. */
typedef struct {
    char *name;
    GPtrArray *values;
} HlParameter;

/* One of the programs that run against each other. */
typedef struct {
    const HlProgram *program;
    const char *variant; /* may be NULL */
    const HlProgram *prepare;
} HlEntrant;

/* What a program's results are kept with, once they are measured. */
typedef struct {
    HlProgram *program;
    char *old_path; /* of the build that it races, or NULL */
    char *words;    /* by which `asm` finds it */
    HlShelf *shelf; /* may be NULL */
    guint first_race;
    guint end_race;
} HlBenchBuild;

typedef struct {
    HlCli *cli;
    HlPlan plan;
    const char *filter;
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
    GArray *parameters; /* HlParameter */
    gboolean may_fail;
    gboolean only_lists;
    gboolean is_dry;
    gboolean counts_allocations;
    gboolean diffs_profiles;
    double slower_percent; /* negative for none */
    const char *exports[HL_TIMINGS_FORMATS];

    GRegex *pattern;
    int interrupts;
    gboolean has_failures; /* some races failed, and the others went on */
    HlMeasurement *measurement;
    GArray *races;  /* HlRace */
    GArray *builds; /* HlBenchBuild */
} HlBench;

/* Takes -L and -P, which have several values each, out of the command line's words. */
gboolean hl_bench_take_parameters(HlBench *bench, GError **error);

/* The words of a command, or those that have the shell run it. */
GStrv hl_bench_split(const HlBench *bench, const char *command, GError **error);

/* The program of a command; NULL with no error for a NULL one. */
HlProgram *hl_bench_resolve(const HlBench *bench, const char *command, GError **error);

/* Adds a race for each benchmark of the last entrant, among all that have it. With `stored`, there is one
 * entrant, and it is compared with the numbers of the baseline that is called `stored_name`. */
gboolean hl_bench_enter(HlBench *bench, const HlEntrant *entrants, guint count, const HlBaseline *stored,
                        const char *stored_name, GError **error);

/* Add the races of several commands, or of one TARGET against its baseline. FALSE as for a runner. */
gboolean hl_bench_enter_commands(HlBench *bench, guint count, GError **error);
gboolean hl_bench_enter_target(HlBench *bench, guint count, GError **error);

gboolean hl_bench_enter_managed(HlBench *bench, HlTarget *target, GError **error);

/* Before the races: runs each whole program's two builds once. A previous build that fails leaves its race.
 */
gboolean hl_bench_compare_output(HlBench *bench, GError **error);

/* After the races: counts allocations, compares code and profiles, and shows it all. */
void hl_bench_explain(HlBench *bench);

gboolean hl_bench_keep_builds(HlBench *bench, GError **error);
void hl_bench_build_clear(gpointer build);
