/* Dominators, by the iterative method of Cooper, Harvey and Kennedy, and the natural loops that follow from
 * them. Both go by postorder numbers, in which a dominator always comes after the blocks that it dominates.
 */
#include "flow/private.h"

typedef struct {
    HlControlFlow *flow;
    GArray *postorder; /* guint32: the reachable blocks */
    guint32 *number;   /* each one's place in that */
} Order;

/* A block on the path of a depth-first search, and the edge to try next. */
typedef struct {
    guint32 block;
    guint32 edge;
} Step;

/* Gives a flag for each block that the entry leads to. `postorder` may be NULL. */
static guint8 *search(const HlControlFlow *flow, gboolean follows_exceptions, GArray *postorder)
{
    guint8 *is_seen = g_new0(guint8, flow->blocks->len);
    g_autoptr(GArray) path = hl_array_new(Step);
    is_seen[0] = TRUE;
    hl_push(path, Step, 0, hl_flow_block(flow, 0)->first_out);
    while (path->len > 0) {
        Step *step = hl_last(path, Step);
        const HlEdge *edge = hl_flow_edge(flow, step->edge);
        if (!edge) {
            if (postorder)
                g_array_append_val(postorder, step->block);
            g_array_set_size(path, path->len - 1);
            continue;
        }
        step->edge = edge->next_out;
        if (is_seen[edge->to] || (edge->kind == HL_EDGE_UNWIND && !follows_exceptions))
            continue;
        is_seen[edge->to] = TRUE;
        hl_push(path, Step, edge->to, hl_flow_block(flow, edge->to)->first_out);
    }
    return is_seen;
}

static guint32 common_dominator(const Order *order, guint32 a, guint32 b)
{
    while (a != b) {
        if (order->number[a] < order->number[b])
            a = hl_flow_block(order->flow, a)->dominator;
        else
            b = hl_flow_block(order->flow, b)->dominator;
    }
    return a;
}

static void find_dominators(const Order *order)
{
    HlControlFlow *flow = order->flow;
    for (gboolean has_changed = TRUE; has_changed;) {
        has_changed = FALSE;
        /* The entry is the last, and is left out. */
        for (guint i = order->postorder->len - 1; i-- > 0;) {
            guint32 block = *hl_at(order->postorder, guint32, i);
            guint32 dominator = HL_NO_ID;
            HL_EACH_EDGE_IN (edge, flow, block) {
                gboolean is_placed =
                    edge->from == 0 || hl_flow_block(flow, edge->from)->dominator != HL_NO_ID;
                if (is_placed)
                    dominator =
                        dominator == HL_NO_ID ? edge->from : common_dominator(order, dominator, edge->from);
            }
            if (dominator != hl_flow_block(flow, block)->dominator)
                has_changed = TRUE;
            hl_flow_block(flow, block)->dominator = dominator;
        }
    }
}

static gboolean dominates(const Order *order, guint32 dominator, guint32 block)
{
    while (order->number[block] < order->number[dominator])
        block = hl_flow_block(order->flow, block)->dominator;
    return block == dominator;
}

static void add_predecessors(const HlControlFlow *flow, guint32 block, GArray *pending)
{
    HL_EACH_EDGE_IN (edge, flow, block)
        if (hl_flow_block(flow, edge->from)->is_reachable)
            g_array_append_val(pending, edge->from);
}

/* Walks backwards from `pending`, the blocks that jump back to the header. Inner loops exist already, and are
 * stepped over whole. */
static void add_loop(HlControlFlow *flow, guint32 header, GArray *pending)
{
    guint32 loop = flow->loops->len;
    hl_push(flow->loops, HlNaturalLoop, header, HL_NO_ID);
    hl_flow_block(flow, header)->loop = loop;
    while (pending->len > 0) {
        guint32 block = *hl_last(pending, guint32);
        g_array_set_size(pending, pending->len - 1);
        guint32 inner = hl_flow_block(flow, block)->loop;
        if (inner == HL_NO_ID) {
            hl_flow_block(flow, block)->loop = loop;
            add_predecessors(flow, block, pending);
            continue;
        }
        while (hl_flow_loop(flow, inner)->parent != HL_NO_ID)
            inner = hl_flow_loop(flow, inner)->parent;
        if (inner != loop) {
            hl_flow_loop(flow, inner)->parent = loop;
            add_predecessors(flow, hl_flow_loop(flow, inner)->header, pending);
        }
    }
}

static void find_loops(const Order *order)
{
    HlControlFlow *flow = order->flow;
    g_autoptr(GArray) latches = hl_array_new(guint32);
    for (guint i = 0; i < order->postorder->len; i++) {
        guint32 header = *hl_at(order->postorder, guint32, i);
        HL_EACH_EDGE_IN (edge, flow, header)
            if (hl_flow_block(flow, edge->from)->is_reachable && dominates(order, header, edge->from))
                g_array_append_val(latches, edge->from);
        if (latches->len > 0)
            add_loop(flow, header, latches);
    }
    for (guint32 i = flow->loops->len; i-- > 0;) {
        HlNaturalLoop *loop = hl_flow_loop(flow, i);
        loop->depth = loop->parent == HL_NO_ID ? 1 : hl_flow_loop(flow, loop->parent)->depth + 1;
    }
}

void hl_find_dominators_and_loops(HlControlFlow *flow)
{
    g_autoptr(GArray) postorder = hl_array_new(guint32);
    g_autofree guint8 *is_reachable = search(flow, TRUE, postorder);
    g_autofree guint8 *is_ordinary = search(flow, FALSE, NULL);
    g_autofree guint32 *number = g_new0(guint32, flow->blocks->len);
    for (guint32 i = 0; i < flow->blocks->len; i++) {
        hl_flow_block(flow, i)->is_reachable = is_reachable[i];
        hl_flow_block(flow, i)->is_exceptional = is_reachable[i] && !is_ordinary[i];
    }
    for (guint32 i = 0; i < postorder->len; i++)
        number[*hl_at(postorder, guint32, i)] = i;
    Order order = {flow, postorder, number};
    find_dominators(&order);
    find_loops(&order);
}

gboolean hl_flow_dominates(const HlControlFlow *flow, guint32 dominator, guint32 block)
{
    while (block != HL_NO_ID && block != dominator)
        block = hl_flow_block(flow, block)->dominator;
    return block == dominator;
}

gboolean hl_flow_loop_holds(const HlControlFlow *flow, guint32 outer, guint32 inner)
{
    while (inner < outer)
        inner = hl_flow_loop(flow, inner)->parent;
    return inner == outer;
}
