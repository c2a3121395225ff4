/* A hash table with chains. Slots are reused, so its size follows what is live, not what has been. */
#include "record/heap/blocks.h"

#define FIRST_CAPACITY 256
#define CHAINS_PER_SLOT 2

void hl_blocks_clear(HlBlocks *blocks)
{
    g_free(blocks->chains);
    g_free(blocks->next);
    g_free(blocks->slots);
    *blocks = (HlBlocks){0};
}

/* Blocks of one page get neighbouring chains: programs use them together, and cache misses are the cost here.
 */
static guint32 *chain_of(const HlBlocks *blocks, guint64 address)
{
    guint64 page = (address >> 12) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> 32;
    return &blocks->chains[(page + (address >> 5 & 127)) & ((gsize)CHAINS_PER_SLOT * blocks->capacity - 1)];
}

static void link_slot(HlBlocks *blocks, guint32 slot)
{
    guint32 *chain = chain_of(blocks, blocks->slots[slot].address);
    blocks->next[slot] = *chain;
    *chain = slot + 1;
}

static void grow(HlBlocks *blocks)
{
    blocks->capacity = MAX(FIRST_CAPACITY, 2 * blocks->capacity);
    blocks->slots = g_renew(HlBlock, blocks->slots, blocks->capacity);
    blocks->next = g_renew(guint32, blocks->next, blocks->capacity);
    blocks->chains = g_renew(guint32, blocks->chains, (gsize)CHAINS_PER_SLOT * blocks->capacity);
    memset(blocks->chains, 0, sizeof(guint32) * CHAINS_PER_SLOT * blocks->capacity);
    for (guint32 slot = 0; slot < blocks->used; slot++)
        link_slot(blocks, slot);
}

HlBlock hl_blocks_put(HlBlocks *blocks, const HlBlock *block)
{
    HlBlock old = hl_blocks_take(blocks, block->address);
    if (!blocks->vacant && blocks->used == blocks->capacity)
        grow(blocks);
    guint32 slot = blocks->vacant ? blocks->vacant - 1 : blocks->used++;
    if (blocks->vacant)
        blocks->vacant = blocks->next[slot];
    blocks->slots[slot] = *block;
    link_slot(blocks, slot);
    return old;
}

HlBlock hl_blocks_take(HlBlocks *blocks, guint64 address)
{
    if (blocks->capacity == 0)
        return (HlBlock){0};
    for (guint32 *link = chain_of(blocks, address); *link; link = &blocks->next[*link - 1]) {
        guint32 slot = *link - 1;
        if (blocks->slots[slot].address != address)
            continue;
        HlBlock taken = blocks->slots[slot];
        blocks->slots[slot].address = 0;
        *link = blocks->next[slot];
        blocks->next[slot] = blocks->vacant;
        blocks->vacant = slot + 1;
        return taken;
    }
    return (HlBlock){0};
}
