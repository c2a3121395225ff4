/* Merges a Reading's paths by function, and lays the result out in order. */
#include "profile/tree.h"

typedef struct {
    HlTreeNode node;
    guint32 parent;
    guint32 size; /* nodes in its subtree */
    guint32 position;
    guint32 next_child_position;
} Draft;

static int compare_drafts(gconstpointer a, gconstpointer b, gpointer drafts)
{
    const HlTreeNode *left = &hl_at((GArray *)drafts, Draft, *(const guint32 *)a)->node;
    const HlTreeNode *right = &hl_at((GArray *)drafts, Draft, *(const guint32 *)b)->node;
    int order = HL_COMPARE(left->depth, right->depth);
    return order ? order : HL_COMPARE(right->total, left->total);
}

static GArray *lay_out(GArray *drafts)
{
    g_autoptr(GArray) order = hl_array_new(guint32);
    for (guint32 i = drafts->len; i-- > 1;)
        hl_at(drafts, Draft, hl_at(drafts, Draft, i)->parent)->size += hl_at(drafts, Draft, i)->size;
    for (guint32 i = 0; i < drafts->len; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, compare_drafts, drafts);
    GArray *nodes = g_array_set_size(hl_array_new(HlTreeNode), drafts->len);
    for (guint i = 0; i < order->len; i++) {
        Draft *draft = hl_at(drafts, Draft, *hl_at(order, guint32, i));
        if (i > 0) {
            Draft *parent = hl_at(drafts, Draft, draft->parent);
            draft->position = parent->next_child_position;
            parent->next_child_position += draft->size;
        }
        draft->next_child_position = draft->position + 1;
        draft->node.end = draft->position + draft->size;
        *hl_at(nodes, HlTreeNode, draft->position) = draft->node;
    }
    return nodes;
}

/* How many of the innermost calls to leave out, or HL_NO_ID to leave out the stack. */
static guint32 first_call(GArray *calls, guint32 function)
{
    guint32 first = function == HL_NO_ID ? 0 : calls->len - 1;
    while (function != HL_NO_ID && first != HL_NO_ID && hl_at(calls, HlPathNode, first)->function != function)
        first--;
    return first;
}

static GArray *build(const HlReading *reading, gboolean upwards, guint32 from_function)
{
    g_autoptr(GArray) drafts = hl_array_new(Draft);
    g_autoptr(GArray) calls = hl_array_new(HlPathNode);
    g_auto(HlIdMap) children = {0};
    hl_push(drafts, Draft, .node.function = HL_NO_ID, .size = 1);
    for (guint i = 0; i < reading->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(reading->leaves, HlLeaf, i);
        hl_reading_calls(reading, leaf->path, calls);
        guint32 first = first_call(calls, from_function);
        if (first == HL_NO_ID)
            continue;
        guint32 at = 0;
        hl_at(drafts, Draft, at)->node.total += leaf->value;
        for (guint32 j = first; j < calls->len; j++) {
            const HlPathNode *call = hl_at(calls, HlPathNode, upwards ? j : calls->len - 1 - j);
            guint32 child = hl_id_map_intern(&children, hl_id_pair(at, call->function), drafts->len);
            if (child == drafts->len)
                hl_push(drafts, Draft, {call->function, j - first + 1, 0, TRUE, call->file, call->line}, at,
                        1);
            HlTreeNode *node = &hl_at(drafts, Draft, at = child)->node;
            node->total += leaf->value;
            node->is_inlined &= call->is_inlined;
            if (node->file != call->file || node->line != call->line)
                node->line = 0;
        }
        hl_at(drafts, Draft, at)->node.self += leaf->value;
    }
    return lay_out(drafts);
}

GArray *hl_tree_top_down(const HlReading *reading)
{
    return build(reading, FALSE, HL_NO_ID);
}

GArray *hl_tree_bottom_up(const HlReading *reading)
{
    return build(reading, TRUE, HL_NO_ID);
}

GArray *hl_tree_of_callers(const HlReading *reading, guint32 function)
{
    return build(reading, TRUE, function);
}
