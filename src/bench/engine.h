/* The engine: races candidates in randomised rounds until their verdicts are clear. */
#pragma once

#include "bench/counter.h"

/* Candidates that take turns. Each after the first is compared with the first. */
typedef struct {
    GArray *candidates;     /* HlCandidate */
    const HlResult *stored; /* or all are compared with this, which does not run */
    GArray *references;     /* HlCandidate: they take turns too, each for the ratio of one candidate */
} HlRace;

typedef struct {
    guint warmup;
    guint least_runs; /* 0 for as many as a verdict needs, if `time` is 0 too */
    guint most_runs;  /* 0 for no limit */
    guint64 time;     /* for each race; 0 for the usual */
    double limit;     /* a ratio; `slower` is not clear while the interval holds it. Or 0 */
    /* `done` is a share of all the time that may be taken. May be NULL. */
    void (*progress)(gpointer data, const char *name, guint rounds, double done);
    gpointer data;
    GPtrArray *failures; /* if not NULL, a race that fails adds its message here, and the others go on */
    HlCounter *counter;  /* for the clock `instructions`; else NULL */
} HlPlan;

/* An empty array of HlRace. */
GArray *hl_races_new(void);

/* Valid until the next is added. */
HlRace *hl_races_add(GArray *races);

/* Fills in the candidates' results, and adds the comparisons. Ctrl-C is no error: it keeps all whole rounds.
 */
gboolean hl_run_races(HlMeasurement *measurement, GArray *races, const HlPlan *plan, int interrupts,
                      GError **error);
