/* A function's hits are at its entry and its ways out. A region's are wherever the owner changes from one
 * instruction to the next. */
#include "probe/hits.h"

#include "probe/plan.h"
#include "probe/x86.h"

enum { RANK_ENTRY, RANK_EXIT, RANK_REGION, RANK_OPTIONAL };

/* A list is its last hit, after a shorter list. */
typedef struct {
    guint32 before;
    guint32 hit;
} List;

typedef struct {
    HlHitMap *map;
    const HlProbeRequest *request;
    const HlControlFlow *flow;
    HlCallees *callees;
    const guint8 *omits_optional;
    guint8 *has_arrival;
    gboolean times_anything;
} Mapper;

static guint32 append_hit(HlHitMap *map, guint32 list, guint32 hit)
{
    guint32 id = hl_id_map_intern(&map->list_ids, hl_id_pair(list, hit), map->lists->len);
    if (id == map->lists->len)
        hl_push(map->lists, List, list, hit);
    return id;
}

static guint32 append(const Mapper *mapper, guint32 list, HlHitKind kind, guint32 scope)
{
    return append_hit(mapper->map, list, hl_hit(kind, mapper->request->site_of_scope[scope]));
}

/* Only the outermost region that is left is reported, as that ends those inside it. */
static guint32 append_change(const Mapper *mapper, guint32 list, guint32 from_scope, guint32 to_scope)
{
    const HlRegions *regions = mapper->request->regions;
    guint32 common = from_scope;
    guint32 left = 0;
    while (!hl_regions_hold(regions, common, to_scope)) {
        left = common;
        common = hl_regions_outer(regions, common);
    }
    if (left)
        list = append(mapper, list, HL_HIT_LEAVE, left);
    while (common != to_scope) {
        guint32 entered = to_scope;
        while (hl_regions_outer(regions, entered) != common)
            entered = hl_regions_outer(regions, entered);
        list = append(mapper, list, HL_HIT_ENTER, entered);
        common = entered;
    }
    return list;
}

static guint32 owner_of(const Mapper *mapper, guint32 instruction)
{
    return mapper->request->regions->owner[instruction];
}

static void add_transition(const Mapper *mapper, HlTransition transition)
{
    gboolean is_inside = transition.from != HL_NO_ID && transition.to != HL_NO_ID;
    HlFrameAddress frame;
    if (is_inside && !hl_x86_frame_at(mapper->flow->body->module,
                                      hl_flow_instruction(mapper->flow, transition.to)->address, &frame))
        transition.has_failed = TRUE;
    g_array_append_val(mapper->map->transitions, transition);
}

static guint32 add_step(const Mapper *mapper, guint32 from, guint32 to)
{
    guint32 list = append_change(mapper, 0, owner_of(mapper, from), owner_of(mapper, to));
    if (list)
        add_transition(mapper, (HlTransition){RANK_REGION, from, to});
    return list;
}

/* All arrivals at one instruction pass through one gate, so they must have the same hits. */
static void add_arrival(const Mapper *mapper, HlTransition transition, guint32 list)
{
    guint32 *arrival = &mapper->map->at[transition.to].arrival;
    transition.is_arrival = TRUE;
    if (mapper->has_arrival[transition.to] && *arrival != list) {
        transition.has_failed = TRUE;
        add_transition(mapper, transition);
    } else if (!mapper->has_arrival[transition.to] && list) {
        *arrival = list;
        add_transition(mapper, transition);
    }
    mapper->has_arrival[transition.to] = TRUE;
}

static void add_entry(const Mapper *mapper)
{
    static const HlHitKind kinds[] = {[HL_HOST_COUNTED] = HL_HIT_COUNT,
                                      [HL_HOST_TIMED] = HL_HIT_CALL,
                                      [HL_HOST_LOADER] = HL_HIT_LOADER,
                                      [HL_HOST_DIVERTED] = HL_HIT_DIVERT};
    HlHostProbes host = mapper->request->host;
    guint32 list = host == HL_HOST_UNPROBED ? 0 : append(mapper, 0, kinds[host], 0);
    add_arrival(mapper, (HlTransition){RANK_ENTRY, HL_NO_ID, 0},
                append_change(mapper, list, 0, owner_of(mapper, 0)));
}

static gboolean has_entry(GHashTable *entries, guint64 entry)
{
    return g_hash_table_contains(entries, GSIZE_TO_POINTER(entry));
}

static void add_exit(const Mapper *mapper, const HlBasicBlock *block)
{
    if (mapper->request->host != HL_HOST_TIMED && owner_of(mapper, block->last) == 0)
        return;
    HlHitKind kind = HL_HIT_RETURN;
    if (block->leaves == HL_LEAVES_BY_TAIL_CALL) {
        HlCallee callee = hl_callee_of(mapper->callees, hl_flow_instruction(mapper->flow, block->last));
        kind =
            has_entry(mapper->request->callees->probed, callee.entry) ? HL_HIT_TAIL_TO_PROBED : HL_HIT_TAIL;
    }
    mapper->map->at[block->last].jump = append(mapper, 0, kind, 0);
    add_transition(mapper, (HlTransition){RANK_EXIT, block->last, HL_NO_ID});
}

static gboolean may_return_from_elsewhere(const char *name)
{
    static const char *const names[] = {"setjmp",        "_setjmp",        "__sigsetjmp",
                                        "sigsetjmp",     "getcontext",     "swapcontext",
                                        "jump_fcontext", "ontop_fcontext", NULL};
    return name && g_strv_contains(names, name);
}

static gboolean may_end_in_tail_call(const Mapper *mapper, HlCallee callee)
{
    const HlProbedCallees *probed = mapper->request->callees;
    if (callee.entry)
        return has_entry(probed->tail_callers, callee.entry);
    if (callee.name)
        return g_hash_table_contains(probed->tail_caller_names, callee.name);
    return mapper->times_anything && g_hash_table_size(probed->tail_callers) > 0;
}

static void add_return_from_call(const Mapper *mapper, guint32 call)
{
    HlCallee callee = hl_callee_of(mapper->callees, hl_flow_instruction(mapper->flow, call));
    guint32 scope = owner_of(mapper, call);
    guint32 list = 0;
    if (mapper->omits_optional[call + 1])
        list = 0;
    else if (mapper->times_anything && may_return_from_elsewhere(callee.name))
        list = append(mapper, 0, HL_HIT_RESUME, scope);
    else if (may_end_in_tail_call(mapper, callee))
        list = append(mapper, 0, HL_HIT_RETURN_SITE, 0);
    guint32 whole = append_change(mapper, list, scope, owner_of(mapper, call + 1));
    add_arrival(mapper,
                (HlTransition){whole == list ? RANK_OPTIONAL : RANK_REGION, call, call + 1,
                               .has_optional_hit = list != 0},
                whole);
}

static void add_edge(const Mapper *mapper, const HlEdge *edge)
{
    guint32 from = hl_flow_block(mapper->flow, edge->from)->last;
    guint32 to = hl_flow_block(mapper->flow, edge->to)->first;
    switch (edge->kind) {
    case HL_EDGE_NEXT:
        if (hl_flow_instruction(mapper->flow, from)->meaning.flow == HL_FLOW_CALL)
            add_return_from_call(mapper, from);
        else
            mapper->map->at[from].next = add_step(mapper, from, to);
        break;
    case HL_EDGE_JUMP:
        mapper->map->at[from].jump = add_step(mapper, from, to);
        break;
    case HL_EDGE_TABLE:
        add_arrival(mapper, (HlTransition){RANK_REGION, from, to},
                    append_change(mapper, 0, owner_of(mapper, from), owner_of(mapper, to)));
        break;
    case HL_EDGE_UNWIND:
        if (mapper->times_anything && !mapper->omits_optional[to])
            add_arrival(mapper, (HlTransition){RANK_OPTIONAL, from, to, .has_optional_hit = TRUE},
                        append(mapper, 0, HL_HIT_CATCH, owner_of(mapper, to)));
        break;
    }
}

static void add_block(const Mapper *mapper, guint32 index)
{
    const HlBasicBlock *block = hl_flow_block(mapper->flow, index);
    if (block->leaves == HL_LEAVES_BY_RETURN || block->leaves == HL_LEAVES_BY_TAIL_CALL)
        add_exit(mapper, block);
    if (!block->is_reachable)
        return;
    for (guint32 i = block->first; i < block->last; i++)
        mapper->map->at[i].next = add_step(mapper, i, i + 1);
    HL_EACH_EDGE_OUT (edge, mapper->flow, index)
        add_edge(mapper, edge);
}

HlHitMap *hl_hit_map_new(const HlProbeRequest *request, HlCallees *callees, const guint8 *omits_optional)
{
    const HlControlFlow *flow = request->regions->flow;
    HlHitMap *map = g_new(HlHitMap, 1);
    *map = (HlHitMap){g_new0(HlHitsAt, hl_flow_length(flow)), hl_array_new(HlTransition),
                      g_array_set_size(hl_array_new(List), 1)};
    g_autofree guint8 *has_arrival = g_new0(guint8, hl_flow_length(flow));
    gboolean has_regions = memchr(request->regions->has_region, TRUE, flow->body->scopes->len) != NULL;
    Mapper mapper = {map,
                     request,
                     flow,
                     callees,
                     omits_optional,
                     has_arrival,
                     request->host == HL_HOST_TIMED || has_regions};
    add_entry(&mapper);
    for (guint32 i = 0; i < flow->blocks->len; i++)
        add_block(&mapper, i);
    hl_array_sort(map->transitions, NULL);
    return map;
}

void hl_hit_map_free(HlHitMap *map)
{
    g_free(map->at);
    g_array_unref(map->transitions);
    g_array_unref(map->lists);
    hl_id_map_clear(&map->list_ids);
    g_free(map);
}

GArray *hl_hit_map_list(const HlHitMap *map, guint32 list)
{
    GArray *hits = hl_array_new(guint32);
    for (; list; list = hl_at(map->lists, List, list)->before)
        g_array_prepend_val(hits, hl_at(map->lists, List, list)->hit);
    return hits;
}

guint32 hl_hit_map_take(HlHitMap *map, guint32 first, gboolean with_arrival, guint32 last)
{
    guint32 list = 0;
    if (with_arrival) {
        list = map->at[first].arrival;
        map->at[first].arrival = 0;
    }
    for (guint32 i = first; i < last; i++) {
        g_autoptr(GArray) hits = hl_hit_map_list(map, map->at[i].next);
        for (guint j = 0; j < hits->len; j++)
            list = append_hit(map, list, *hl_at(hits, guint32, j));
        map->at[i].next = 0;
    }
    return list;
}
