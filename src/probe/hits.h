/* Says which hits are to be reported on each way from one instruction of a body to another. */
#pragma once

#include "probe/planner.h"

/* Each member is a list of hits. Equal lists have the same id, and the empty one has 0. */
typedef struct {
    /* When control arrives here in a way that no stub can take over: at the function's entry, from a call
     * that returns, through a jump table, or with an exception. */
    guint32 arrival;
    guint32 next; /* when it goes on to the next instruction */
    guint32 jump; /* when it jumps from here, or returns */
} HlHitsAt;

/* A way that has hits. `from` or `to` is HL_NO_ID outside the body. */
typedef struct {
    guint64 rank; /* what matters most comes first */
    guint32 from;
    guint32 to;
    gboolean is_arrival;
    gboolean has_optional_hit; /* one that only makes times more exact */
    gboolean has_failed;       /* its hits cannot be reported */
} HlTransition;

typedef struct {
    HlHitsAt *at;        /* for each instruction */
    GArray *transitions; /* HlTransition, by rank */
    GArray *lists;
    HlIdMap list_ids;
} HlHitMap;

/* `omits_optional` has a flag for each instruction at which arrivals do without their optional hit. */
HlHitMap *hl_hit_map_new(const HlProbeRequest *request, HlCallees *callees, const guint8 *omits_optional);
void hl_hit_map_free(HlHitMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlHitMap, hl_hit_map_free)

/* The hits (guint32) of a list, in order. The caller unrefs them. */
GArray *hl_hit_map_list(const HlHitMap *map, guint32 list);

/* Removes the hits between two instructions of a block, and gives them as one list. */
guint32 hl_hit_map_take(HlHitMap *map, guint32 first, gboolean with_arrival, guint32 last);
