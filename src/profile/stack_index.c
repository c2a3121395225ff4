/* Lists of siblings, and a hash table for large families. */
#include "profile/stack_index.h"

#define MOST_LISTED 4

/* A child's id is above its parent's, so 0 can end a list. */
#define END_OF_LIST 0
#define CHILDREN_ARE_HASHED HL_NO_ID

/* So that the array is not resized for each node. */
#define LINKS_AHEAD 1024

typedef struct {
    guint32 first_child;
    guint32 next_sibling;
} Links;

void hl_stack_index_clear(HlStackIndex *index)
{
    g_clear_pointer(&index->links, g_array_unref);
    hl_id_map_clear(&index->hashed);
}

static guint32 intern_hashed(HlStackIndex *index, GArray *stacks, HlStackNode node)
{
    guint32 id = hl_id_map_intern(&index->hashed, hl_id_pair(node.parent, node.location), stacks->len);
    if (id == stacks->len)
        g_array_append_val(stacks, node);
    return id;
}

static void hash_children(HlStackIndex *index, GArray *stacks, guint32 parent)
{
    Links *links = hl_at(index->links, Links, 0);
    for (guint32 child = links[parent].first_child; child != END_OF_LIST; child = links[child].next_sibling)
        hl_id_map_intern(&index->hashed, hl_id_pair(parent, hl_at(stacks, HlStackNode, child)->location),
                         child);
    links[parent].first_child = CHILDREN_ARE_HASHED;
}

guint32 hl_stack_index_intern(HlStackIndex *index, GArray *stacks, HlStackNode node)
{
    if (!index->links)
        index->links = hl_array_new(Links);
    if (index->links->len <= stacks->len)
        g_array_set_size(index->links, stacks->len + LINKS_AHEAD);
    Links *links = hl_at(index->links, Links, 0);
    if (node.parent == HL_NO_ID || links[node.parent].first_child == CHILDREN_ARE_HASHED)
        return intern_hashed(index, stacks, node);

    guint listed = 0;
    for (guint32 child = links[node.parent].first_child; child != END_OF_LIST;
         child = links[child].next_sibling) {
        if (hl_at(stacks, HlStackNode, child)->location == node.location)
            return child;
        listed++;
    }
    if (listed == MOST_LISTED) {
        hash_children(index, stacks, node.parent);
        return intern_hashed(index, stacks, node);
    }
    guint32 id = stacks->len;
    g_array_append_val(stacks, node);
    links[id].next_sibling = links[node.parent].first_child;
    links[node.parent].first_child = id;
    return id;
}
