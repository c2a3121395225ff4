/* Merges a Reading's paths by function, and lays the result out in order. */
#include "profile/tree.h"

typedef struct {
    HlTreeNode node;
    guint32 parent;
    guint32 sibling; /* here and below: 0 for none */
    guint32 child;
    guint32 eldest; /* the first child, which is not in the map: most nodes have no other */
    guint32 recent; /* the child that was last passed through */
    guint32 size;   /* nodes in its subtree */
    guint32 position;
    guint32 key;
} Draft;

/* The costliest first, and of equals the one that came first. */
static int compare_drafts(const void *a, const void *b)
{
    const Draft *left = *(Draft *const *)a;
    const Draft *right = *(Draft *const *)b;
    int order = HL_COMPARE(right->node.total, left->node.total);
    return order ? order : HL_COMPARE(left, right);
}

static GArray *lay_out(GArray *all)
{
    Draft *drafts = hl_at(all, Draft, 0);
    for (guint32 i = all->len; i-- > 1;)
        drafts[drafts[i].parent].size += drafts[i].size;
    GArray *nodes = g_array_set_size(hl_array_new(HlTreeNode), all->len);
    g_autofree Draft **children = g_new(Draft *, all->len);
    for (Draft *draft = drafts; draft < drafts + all->len; draft++) {
        draft->node.end = draft->position + draft->size;
        *hl_at(nodes, HlTreeNode, draft->position) = draft->node;
        guint32 count = 0;
        for (guint32 child = draft->child; child; child = drafts[child].sibling)
            children[count++] = &drafts[child];
        qsort((void *)children, count, sizeof(Draft *), compare_drafts);
        for (guint32 i = 0; i < count; i++)
            children[i]->position =
                i ? children[i - 1]->position + children[i - 1]->size : draft->position + 1;
    }
    return nodes;
}

/* Successive stacks mostly take the same way, which saves the look-up. Calls with one `key` share a node. */
static guint32 child_of(GArray *drafts, HlIdMap *ids, guint32 id, const HlPathNode *call, guint32 key)
{
    Draft *parent = hl_at(drafts, Draft, id);
    if (parent->recent && hl_at(drafts, Draft, parent->recent)->key == key)
        return parent->recent;
    guint32 child = parent->eldest;
    if (!child)
        child = parent->eldest = drafts->len;
    else if (hl_at(drafts, Draft, child)->key != key)
        child = hl_id_map_intern(ids, hl_id_pair(id, key), drafts->len);
    parent->recent = child;
    if (child == drafts->len) {
        Draft fresh = {{call->function, parent->node.depth + 1, 0, TRUE, call->file, call->line},
                       id,
                       parent->child,
                       .size = 1,
                       .key = key};
        parent->child = child;
        g_array_append_val(drafts, fresh);
    }
    return child;
}

/* How many of the innermost calls to leave out, or HL_NO_ID to leave out the stack. */
static guint32 first_call(GArray *calls, guint32 function)
{
    guint32 first = function == HL_NO_ID ? 0 : calls->len - 1;
    while (function != HL_NO_ID && first != HL_NO_ID && hl_at(calls, HlPathNode, first)->function != function)
        first--;
    return first;
}

typedef enum { DOWNWARDS, UPWARDS, UPWARDS_BY_SITE } Direction;

static GArray *build(const HlReading *reading, Direction direction, guint32 from_function)
{
    g_autoptr(GArray) drafts = hl_array_new(Draft);
    g_autoptr(GArray) calls = hl_array_new(HlPathNode);
    g_auto(HlIdMap) children = {0};
    g_auto(HlIdMap) sites = {0};
    guint32 site_count = 0;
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
            const HlPathNode *call =
                hl_at(calls, HlPathNode, direction == DOWNWARDS ? calls->len - 1 - j : j);
            guint32 key = call->function;
            if (direction == UPWARDS_BY_SITE) {
                gboolean is_site = j > first && hl_profile_is_own(reading->profile, call->function);
                key = hl_id_map_intern(&sites, hl_id_pair(call->function, is_site ? call->line : 0),
                                       site_count);
                site_count += key == site_count;
            }
            at = child_of(drafts, &children, at, call, key);
            HlTreeNode *node = &hl_at(drafts, Draft, at)->node;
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
    return build(reading, DOWNWARDS, HL_NO_ID);
}

GArray *hl_tree_bottom_up(const HlReading *reading)
{
    return build(reading, UPWARDS, HL_NO_ID);
}

GArray *hl_tree_of_callers(const HlReading *reading, guint32 function)
{
    return build(reading, UPWARDS, function);
}

GArray *hl_tree_of_call_sites(const HlReading *reading, guint32 function)
{
    return build(reading, UPWARDS_BY_SITE, function);
}
