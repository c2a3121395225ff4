/* A wall profile by wait: how each thread's time divides, and what was waited for at each line of the user's
 * code. It obeys a Reading's filters, but always counts wall time, and always has the idle waits. */
#pragma once

#include "profile/activity.h"
#include "profile/sites.h"

/* The four add up to the threads' lifetimes. */
typedef struct {
    double running;
    double ready;
    double blocked; /* and not idle */
    double idle;
} HlTimeShares;

static inline double hl_time_shares_sum(const HlTimeShares *shares)
{
    return shares->running + shares->ready + shares->blocked + shares->idle;
}

typedef struct {
    guint32 thread;
    HlTimeShares time;
} HlThreadTime;

/* What another thread was doing while it was waited for. */
typedef struct {
    double value;   /* the part of the wait that this explains; 0 if nothing is known */
    guint32 thread; /* that did the most of it */
    guint32 stack;  /* likewise; HL_NO_ID if only the thread is known */
    HlSitePlace place;
    HlActivity activity;
    gboolean is_inferred; /* the lock does not name its owner, but was freed as this thread woke */
} HlHolding;

typedef struct {
    HlSitePlace place;
    HlActivity activity;
    double value;
    const char *object; /* the one that was waited for the longest, or NULL */
    guint objects;
    guint threads;
    HlHolding holding; /* the one that explains the most */
} HlWaitRow;

typedef struct {
    HlReading *reading; /* of wall time, with idle waits and every inlined frame */
    HlTimeShares time;
    GArray *threads; /* HlThreadTime, in the profile's order; only those that have any */
    GArray *rows;    /* HlWaitRow, longest first */
} HlWaits;

/* NULL unless the profile has waits. */
HlWaits *hl_waits_new(const HlReading *reading);
void hl_waits_free(HlWaits *waits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlWaits, hl_waits_free)

/* A Reading like `reading` of all of the threads' time: of wall time if there is such a metric, with the idle
 * waits. */
HlReading *hl_reading_of_lifetimes(const HlReading *reading, HlFrameMode frames);

/* The nearest line of the user's code, on a stack that a Reading with every inlined frame has. Where there
 * are no lines, it passes over functions such as `WaitLatch`, through which a program may make all of its
 * waits. */
HlSitePlace hl_wait_site(const HlReading *reading, guint32 stack);
