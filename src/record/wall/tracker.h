/* A tracker measures how long each thread runs, is ready and waits, and has its waits probed. */
#pragma once

#include "process/perf_records.h"
#include "record/wall/accounts.h"

/* What a tracker works with. It borrows all of it. */
typedef struct {
    HlRecording *recording;
    HlAccounts *accounts;
    HlProber *prober;
} HlTrackerTools;

/* Each function but `start` takes the tracker's own state first. */
typedef struct {
    gpointer (*start)(const HlTrackerTools *tools);
    /* About once a millisecond, after the CPU sampler was drained of all up to `now`. Gives the last time
     * that a thread or a wait began or ended. */
    guint64 (*look)(gpointer state, guint64 now);
    /* Before a slice ends: gives the accounts what is known of states that still last. */
    void (*catch_up)(gpointer state, guint64 now);
    /* Closes all accounts. */
    void (*finish)(gpointer state, guint64 now);
    void (*free)(gpointer state);
} HlTracker;

/* Exact, from the context switches that perf events report. */
extern const HlTracker hl_switch_tracker;

/* Call this for each record of the perf sampler, once the machine has seen it. */
void hl_switch_tracker_take(gpointer state, const HlPerfLayout *layout, const HlPerfRecord *record);

/* Needs only /proc. */
extern const HlTracker hl_polling_tracker;
