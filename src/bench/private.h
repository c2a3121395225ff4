/* What the steps of a bench share. */
#pragma once

#include "bench/baselines.h"
#include "bench/bench.h"

/* One of the programs that run against each other. */
typedef struct {
    const HlProgram *program;
    const char *variant; /* may be NULL */
    const HlProgram *prepare;
} HlCandidateProgram;

/* What a program's results are kept with, once they are measured. */
typedef struct {
    HlProgram *program;
    char *old_path;         /* of the build that it races, or NULL */
    char *words;            /* by which `asm` finds it */
    HlBaselineStore *store; /* may be NULL */
    guint first_race;
    guint end_race;
} HlBenchBuild;

/* The words of a command, or those that have the shell run it. */
GStrv hl_bench_split(const HlBench *bench, const char *command, GError **error);

/* The program of a command; NULL with no error for a NULL one. */
HlProgram *hl_bench_resolve(const HlBench *bench, const char *command, GError **error);

/* Adds a race for each benchmark of the last program, among all that have it. With `stored`, there is one
 * program, and it is compared with the numbers of the baseline that is called `stored_name`. */
gboolean hl_bench_add_races(HlBench *bench, const HlCandidateProgram *entries, guint count,
                            const HlBaseline *stored, const char *stored_name, GError **error);

/* Add the races of several commands, or of one TARGET against its baseline. FALSE as for a runner. */
gboolean hl_bench_add_commands(HlBench *bench, GError **error);
gboolean hl_bench_add_target(HlBench *bench, GError **error);

/* Before the races: runs each whole program's two builds once. A previous build that fails leaves its race.
 */
gboolean hl_bench_compare_output(HlBench *bench, GError **error);

gboolean hl_bench_keep_builds(HlBench *bench, GError **error);
void hl_bench_build_clear(gpointer build);
