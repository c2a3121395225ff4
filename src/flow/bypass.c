/* There are two signs: code of the copy that lies beside its region, and a region that the guard of an
 * earlier loop can skip. Paths are followed within one round of each loop. */
#include "flow/bypass.h"

enum { LEADS_TO_REGION = 1, FOLLOWS_REGION = 2 };

static gboolean is_back_edge(const HlControlFlow *flow, const HlEdge *edge)
{
    guint32 loop = hl_flow_block(flow, edge->to)->loop;
    return loop != HL_NO_ID && hl_flow_loop(flow, loop)->header == edge->to &&
           hl_flow_loop_holds(flow, loop, hl_flow_block(flow, edge->from)->loop);
}

static void spread_mark(const HlCopyInFlow *copy, guint8 mark, guint8 *marks)
{
    const HlControlFlow *flow = copy->flow;
    gboolean goes_forwards = mark == FOLLOWS_REGION;
    g_autoptr(GArray) found = hl_array_new(guint32);
    for (guint32 i = 0; i < flow->blocks->len; i++)
        if (copy->is_in_region[i])
            g_array_append_val(found, i);
    for (guint i = 0; i < found->len; i++) {
        const HlBasicBlock *block = hl_flow_block(flow, *hl_at(found, guint32, i));
        for (const HlEdge *edge = hl_flow_edge(flow, goes_forwards ? block->first_out : block->first_in);
             edge; edge = hl_flow_edge(flow, goes_forwards ? edge->next_out : edge->next_in)) {
            guint32 other = goes_forwards ? edge->to : edge->from;
            if (marks[other] & mark || is_back_edge(flow, edge))
                continue;
            marks[other] |= mark;
            g_array_append_val(found, other);
        }
    }
}

static gboolean has_code_beside_region(const HlCopyInFlow *copy, const guint8 *marks)
{
    const HlControlFlow *flow = copy->flow;
    for (guint32 i = 0; i < hl_flow_length(flow); i++) {
        const HlSpan *span = copy->span_of[i];
        if (!span || span->scope < copy->scope || span->scope >= copy->end)
            continue;
        guint32 index = flow->block_of[i];
        const HlBasicBlock *block = hl_flow_block(flow, index);
        if (block->is_reachable && !block->is_exceptional && !copy->is_in_region[index] && !marks[index])
            return TRUE;
    }
    return FALSE;
}

/* Whether one way from the block leads to the region, and another goes on without it. */
static gboolean can_skip_region(const HlCopyInFlow *copy, const guint8 *marks, guint32 block)
{
    HL_EACH_EDGE_OUT (edge, copy->flow, block) {
        gboolean leads_there = marks[edge->to] & LEADS_TO_REGION || copy->is_in_region[edge->to];
        gboolean ends_there = hl_flow_block(copy->flow, edge->to)->leaves == HL_LEAVES_FOR_GOOD;
        if (!leads_there && !ends_there && edge->kind != HL_EDGE_UNWIND)
            return TRUE;
    }
    return FALSE;
}

/* The last block before the region at which control decides whether to go on to `block`; or HL_NO_ID. */
static guint32 find_condition(const HlCopyInFlow *copy, const guint8 *marks, guint32 block)
{
    while (block != HL_NO_ID && (copy->is_in_region[block] || !can_skip_region(copy, marks, block)))
        block = hl_flow_block(copy->flow, block)->dominator;
    return block;
}

static const HlSpan *place_of_branch(const HlCopyInFlow *copy, guint32 block)
{
    guint32 last = hl_flow_block(copy->flow, block)->last;
    return hl_flow_instruction(copy->flow, last)->meaning.flow == HL_FLOW_BRANCH ? copy->span_of[last] : NULL;
}

/* A guard is a copy of a loop's own test, made to stand before it. In a function around the copy, only the
 * same line shows that. Any test of another inlined function may be one. */
static gboolean guards_earlier_loop(const HlCopyInFlow *copy, const guint8 *marks, guint32 guard,
                                    guint32 header)
{
    const HlControlFlow *flow = copy->flow;
    const HlSpan *place = place_of_branch(copy, guard);
    if (!place)
        return FALSE;
    gboolean is_around_copy =
        place->scope < copy->scope && hl_copy_end((HlCopy){flow->body, place->scope}) >= copy->end;
    for (guint32 i = 0; i < flow->blocks->len; i++) {
        const HlSpan *other =
            marks[i] == LEADS_TO_REGION && !copy->is_in_region[i] ? place_of_branch(copy, i) : NULL;
        if (!other || other->scope != place->scope || (is_around_copy && other->line != place->line))
            continue;
        guint32 loop = hl_flow_block(flow, i)->loop;
        if (hl_flow_dominates(flow, guard, i) &&
            !hl_flow_loop_holds(flow, loop, hl_flow_block(flow, guard)->loop) &&
            !hl_flow_loop_holds(flow, loop, hl_flow_block(flow, header)->loop))
            return TRUE;
    }
    return FALSE;
}

gboolean hl_may_be_bypassed(const HlCopyInFlow *copy)
{
    g_autofree guint8 *marks = g_new0(guint8, copy->flow->blocks->len);
    spread_mark(copy, LEADS_TO_REGION, marks);
    spread_mark(copy, FOLLOWS_REGION, marks);
    if (has_code_beside_region(copy, marks))
        return TRUE;
    for (guint i = 0; i < copy->headers->len; i++) {
        guint32 header = *hl_at(copy->headers, guint32, i);
        guint32 condition = find_condition(copy, marks, header);
        if (condition != HL_NO_ID && guards_earlier_loop(copy, marks, condition, header))
            return TRUE;
    }
    return FALSE;
}
