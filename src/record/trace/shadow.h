/* Rebuilds each thread's stack of open calls from its hits, and times the calls.
 *
 * The program's own stack is never changed, so a call may end without a hit: by an exception, by longjmp, or
 * in a function that it jumped to. Each hit therefore carries the address of its frame, the CFA, and first
 * takes every deeper call off the shadow stack. A call is counted when it begins, so counts depend on none of
 * this.
 *
 * - *Depth* is the distance below the top of the thread's own stack, with wrapping. So any other stack, such
 * as a fiber's or a signal handler's, is deeper than all of the thread's own. Depths never fall along a
 * shadow stack.
 * - A call that is taken off may belong to a fiber that will go on, so it is *suspended*. A later hit in its
 *   frame puts it back with its callers. Otherwise it counts as having ended when it was taken off.
 * - A call that ends in a jump stays open as the caller of what it jumped to, and ends with that.
 *
 * A thread's *clock* is its time less the cost of probes and the agent's pauses. */
#pragma once

#include "probe/plan.h"
#include "record/agent/run.h"
#include "record/trace/contexts.h"

typedef enum { HL_TAIL_NONE, HL_TAIL_TO_UNKNOWN, HL_TAIL_TO_PROBED } HlTailCall;

typedef struct {
    guint64 depth;
    guint64 return_address;
    gint64 entered; /* by the thread's clock; while it is suspended, how long it has run */
    guint64 start;  /* in ticks */
    HlCallContext *context;
    const HlSite *site;
    HlTailCall tail;
} HlOpenCall;

/* What all threads of a recording share. */
typedef struct {
    HlContexts *contexts;
    HlLongestCalls longest;
} HlCallTally;

typedef struct {
    HlCallTally *tally;
    GArray *modules;       /* HlLoadedModule, in order */
    GHashTable *suspended; /* of any thread, as fibers move between threads */
} HlShadowProcess;

typedef struct {
    HlShadowProcess *process;
    HlOpenCall *top;
    HlOpenCall *calls; /* the first stands for the thread itself, and has the depth 0 */
    HlOpenCall *end;
    guint64 stack_top;
    guint64 time;      /* of its last timed event, in ticks; 0 before the first */
    gint64 clock;      /* this and the rest are in parts of ticks */
    gint64 owed;       /* what is to be subtracted from the time since then */
    gint64 timed_cost; /* of one hit */
    gint64 counted_cost;
} HlShadowStack;

void hl_shadow_process_init(HlShadowProcess *process, HlCallTally *tally);

/* Ends the calls that are still suspended. */
void hl_shadow_process_clear(HlShadowProcess *process);

void hl_shadow_init(HlShadowStack *stack, HlShadowProcess *process, HlCallContext *root);

/* Ends the calls that are still open at `time`. `is_cut_short` says that they would have gone on. */
void hl_shadow_clear(HlShadowStack *stack, guint64 time, gboolean is_cut_short);

/* Takes events off the run for as long as they are hits of `thread`, whose stack this is. */
void hl_shadow_take_hits(HlShadowStack *stack, HlEventRun *run, guint32 thread, const HlCatalog *catalog);

/* The thread was held up for `ticks`, until `time`. */
void hl_shadow_pause(HlShadowStack *stack, guint64 time, guint64 ticks);
