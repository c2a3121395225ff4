/* What the steps of a bench share. */
#pragma once

#include "bench/baselines.h"
#include "bench/bench.h"

/* One of the programs that run against each other. */
typedef struct {
    const HlProgram *program;
    const char *variant; /* may be NULL */
    const HlProgram *prepare;
    const HlBaseline *baseline; /* whose build it is, or NULL */
    gboolean is_benchmark;      /* its project says so */
} HlCandidateProgram;

/* What a program's results are kept with, once they are measured. */
typedef struct {
    HlProgram *program;
    HlBaseline *baseline;   /* may be NULL */
    char *words;            /* by which `asm` finds it */
    HlBaselineStore *store; /* may be NULL */
    guint first_race;
    guint end_race;
    GHashTable *loads[HL_SIDES]; /* see loads.h */
    char *variant;               /* the runtime of a C# program; else NULL */
    gboolean races_variants;     /* all candidates of its races are this build, each on another runtime */
} HlBenchBuild;

static inline gboolean hl_build_is_raced(const HlBenchBuild *build)
{
    return build->baseline && build->baseline->program;
}

/* The program of a command; NULL with no error for a NULL one. */
HlProgram *hl_bench_resolve(const HlBench *bench, const char *command, GError **error);

/* Adds a race for each benchmark of the last program, among all that have it. With `stored`, there is one
 * program, and it is compared with the numbers of the baseline that is called `stored_name`. */
gboolean hl_bench_add_races(HlBench *bench, const HlCandidateProgram *entries, guint count,
                            const HlBaseline *stored, const char *stored_name, GError **error);

/* Add the races of several commands, or of one TARGET against its baseline. FALSE as for a runner. */
gboolean hl_bench_add_commands(HlBench *bench, GError **error);
gboolean hl_bench_add_target(HlBench *bench, GError **error);

/* Before the races: runs each build apart from the timing, to see what it loads and prints. An old build that
 * runs new code leaves its races, and so does a previous one that fails. */
gboolean hl_bench_check_sides(HlBench *bench, GError **error);

/* Gives the two candidates whose times differ most surely. FALSE if nothing was raced. */
gboolean hl_bench_choose_pair(const HlBench *bench, const HlCandidate **pair);

/* After the races: compares the code of two builds, and ranks the changes. */
void hl_bench_find_causes(HlBench *bench);

gboolean hl_bench_has_gate(const HlBench *bench);

/* Warns, and keeps any gate from passing. The first line must say what was not seen. */
void hl_bench_note_blind_spot(HlBench *bench, const char *kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

gboolean hl_bench_keep_builds(HlBench *bench, GError **error);
void hl_bench_build_clear(gpointer build);
