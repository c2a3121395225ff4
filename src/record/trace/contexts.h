/* The tree of calling contexts, and the time and calls of each.
 *
 * A *context* is a site, reached through one chain of calls in one thread. It has a stack in the profile.
 * Memory grows with the number of contexts and not with that of calls, and these rules bound it:
 * - A recursive call goes back to an earlier context of the same site, if the same functions are on the way
 * to both. So each function's total time is what it would be without that rule.
 * - Past HL_MOST_CONTEXTS, a new context loses its callers.
 * - A context's figures are kept for slices of time, which grow longer with the run. */
#pragma once

#include "record/agent/clock.h"
#include "record/agent/events.h"
#include "record/trace/catalog.h"

#define HL_MOST_CONTEXTS 400000

/* Times are counted in fractions of the agent's ticks, as a probe's cost is. */
#define HL_TICK_PARTS HL_HITS_MEASURED

/* Where a process has loaded a module. */
typedef struct {
    HlRange code;
    guint64 bias;
    HlCatalogModule *module;
} HlLoadedModule;

typedef struct HlCallContext HlCallContext;

struct HlCallContext {
    /* Of the slice that is open. Times are in the agent's ticks. */
    gint64 self; /* in parts of ticks; it may be negative after the cost of probes is subtracted */
    guint64 calls;
    guint64 slice_start;
    guint64 slice_end;

    HlSite *site; /* NULL for a thread's root */
    HlCallContext *parent;
    guint32 id;
    guint32 thread;
    guint32 callers;        /* the stack below it, or HL_NO_ID */
    guint32 stack;          /* `callers`, and the site */
    guint32 function_count; /* different functions on the way to it, with its own */
};

/* How a call came about. */
typedef enum {
    HL_REACHED_BY_CALL,
    HL_REACHED_BY_JUMP,     /* its parent has ended in a tail call */
    HL_REACHED_BY_INLINING, /* it lies in its parent's code */
} HlReached;

typedef struct {
    const HlCallContext *parent;
    const HlSite *site;
    guint64 return_address; /* or the HlReached, if that is not by a call */
    HlCallContext *context;
} HlKnownContext;

#define HL_KNOWN_CONTEXT_BITS 14

typedef struct {
    HlProfile *profile;
    const HlAgentClock *clock;
    GPtrArray *all; /* HlCallContext, by id */
    HlIdMap edge_ids;
    HlIdMap children;
    GArray *slices;
    guint64 slice_length; /* in ticks */
    gboolean is_full;
    HlKnownContext known[1 << HL_KNOWN_CONTEXT_BITS]; /* a cache */
} HlContexts;

HlContexts *hl_contexts_new(HlProfile *profile, const HlAgentClock *clock);
void hl_contexts_free(HlContexts *contexts);

HlCallContext *hl_contexts_add_root(HlContexts *contexts, guint32 thread);

/* The slow part of hl_contexts_child. `modules` are the process's HlLoadedModule, in order. */
HlCallContext *hl_contexts_find(HlContexts *contexts, HlCallContext *parent, HlSite *site,
                                guint64 return_address, GArray *modules);

static inline HlCallContext *hl_contexts_child(HlContexts *contexts, HlCallContext *parent, HlSite *site,
                                               guint64 return_address, GArray *modules)
{
    guint64 mixed = ((guint64)parent + ((guint64)site << 16) + (return_address << 4)) * 0x9e3779b97f4a7c15ULL;
    HlKnownContext *known = &contexts->known[mixed >> (64 - HL_KNOWN_CONTEXT_BITS)];
    if (G_UNLIKELY(known->parent != parent || known->site != site || known->return_address != return_address))
        *known = (HlKnownContext){parent, site, return_address,
                                  hl_contexts_find(contexts, parent, site, return_address, modules)};
    return known->context;
}

/* After addresses have changed their meaning. */
void hl_contexts_forget_addresses(HlContexts *contexts);

/* The slow part of hl_context_touch. */
void hl_context_open_slice(HlContexts *contexts, HlCallContext *context, guint64 start);

/* Before figures are added that are of the time from `start` to `end`. */
static inline void hl_context_touch(HlContexts *contexts, HlCallContext *context, guint64 start, guint64 end)
{
    if (G_UNLIKELY(end - context->slice_start > contexts->slice_length))
        hl_context_open_slice(contexts, context, start);
    context->slice_end = end;
}

/* Adds a sample to the profile for each slice. Gives the number of calls. */
guint64 hl_contexts_report(HlContexts *contexts);
