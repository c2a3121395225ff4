/* Makes the plan (plan.h) for one ELF module of x86-64, a body at a time.
 *
 * Where a probe cannot be shown to be safe, none is placed. The body's request is then cut down to what can
 * be had: a region is dropped, or the function is only counted, or it is not probed at all. */
#pragma once

#include "flow/regions.h"

/* What is wanted of the physical function. */
typedef enum {
    HL_HOST_UNPROBED,
    HL_HOST_COUNTED,
    HL_HOST_TIMED,
    HL_HOST_LOADER, /* it is the function by which the dynamic loader tells debuggers of changes */
    HL_HOST_DIVERTED,
} HlHostProbes;

/* What is known of the functions that a body calls. */
typedef struct {
    GHashTable *probed;            /* the entries of those in its module that will have probes */
    GHashTable *tail_callers;      /* the entries of those among them that may end in a tail call */
    GHashTable *tail_caller_names; /* likewise in other modules */
} HlProbedCallees;

typedef struct {
    HlRegions *regions; /* each of which gets probes on its edges */
    HlHostProbes host;
    const guint32 *site_of_scope; /* for scope 0, and for each that has a region */
    const HlProbedCallees *callees;
    const char *refusal; /* is set if `host` had to be lowered: why, as a clause about the function */
} HlProbeRequest;

typedef struct HlPlanner HlPlanner;

/* Borrows `module`. */
HlPlanner *hl_planner_new(HlModule *module, GError **error);
void hl_planner_free(HlPlanner *planner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlPlanner, hl_planner_free)

/* For making the control flow of the module's bodies. */
HlCallees *hl_planner_callees(HlPlanner *planner);

/* The bodies (HlBody) that may call one of the tail callers. The caller unrefs them. */
GPtrArray *hl_planner_find_callers(HlPlanner *planner, const HlProbedCallees *callees);

void hl_planner_probe(HlPlanner *planner, HlProbeRequest *request);

/* NULL if no probe was placed. */
GBytes *hl_planner_finish(HlPlanner *planner);
